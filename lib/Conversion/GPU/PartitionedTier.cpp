//===- PartitionedTier.cpp - Sort into buckets, then count ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block has the counters of one *resident* bucket. It counts the keys of that
// bucket as it reads them, and sorts the others of each tile by bucket into
// scratch memory. A bucket that keeps taking most of a tile becomes resident,
// so data with a hot bin or in order is hardly moved at all. After a round, the
// blocks share out the buckets by their sizes, and count what was sorted.
//
//===----------------------------------------------------------------------===//

#include "GPU/KeySpace.h"
#include "GPU/Merging.h"
#include "GPU/Scan.h"
#include "GPU/Tiers.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

/// Blocks that share a bucket each take some residues of the tiles' numbers.
static constexpr int64_t kResidues = 256;
static constexpr int64_t kVectorsInFlight = 4, kMovesInFlight = 4,
                         kFlushesInFlight = 4;
/// The keys that take as long to count as a bucket's run in one tile, and as
/// one of its counters, take to visit.
static constexpr int64_t kRunWork = 24, kCounterWork = 2;

namespace {
class Partitioner {
public:
  /// A block barrier must follow.
  Partitioner(Kernel &kernel, const KeySpace &space);

  /// Every thread calls each of these. They end with a barrier.
  void sortTile(ArrayRef<Expr> keys, Expr turn) const;
  /// `turns` is the number of tiles that each block has sorted.
  void countRound(Expr turns) const;
  void makeResident(Expr bucket) const;

  /// The first key after the last bucket.
  Expr getDroppedKey() const { return partition.buckets << partition.shift; }

private:
  void moveKeys(ArrayRef<Expr> packed) const;
  Expr placeCursors(Expr tile) const;
  void flush(Expr bucket, bool isTwisted) const;
  void countShare(Expr bucket, Expr first, Expr residues, Expr turns) const;
  void countRuns(Expr start, Expr end) const;
  void increment(Expr word) const;

  Kernel &kernel;
  Emitter &e;
  const KeySpace &space;
  const Partition &partition;
  Type i32, index;
  Expr thread, binMask;

  /// The tile in its new order, as pairs of keys and as keys. A spare key for
  /// each thread follows it.
  Array sortedPairs, sortedKeys;
  /// A few cursors for each bucket, one past the tile for each lane, the
  /// resident bucket's counters, and a spare one.
  Array words;
  /// The same, in the groups that a thread sums.
  Array cursors;
  int64_t firstSpareCursor, firstCounter, spareCounter;
  Expr replicas;
  /// The bucket that should be resident.
  Array leader;
  BlockScan scan;

  Variable resident;
  /// For the first thread of a bucket: whether that took most of the last tile,
  /// and its keys in this round.
  Variable wasLeading, sorted;
  /// For the bucket with the thread's number: its keys before this round.
  Variable counted;
};
} // namespace

/// A word of padding after every 32 spreads the cursors of regular data over
/// the banks.
static Expr pad(Expr place) { return place + place / 64 * 2; }

/// Sorted keys come by lane, and those of one lane of regular data would all
/// fall in one bank. This spreads them; it takes one key, or a pair.
static Expr twist(Expr keys) { return keys ^ (keys >> 7 & 0x1f001f); }

Partitioner::Partitioner(Kernel &kernel, const KeySpace &space)
    : kernel(kernel), e(kernel.e), space(space),
      partition(*kernel.grid.partition), i32(e.getI32Type()),
      index(e.getIndexType()), thread(kernel.thread.to(i32)),
      binMask((e.i32(1) << partition.shift) - 1),
      sortedPairs(kernel.allocateShared(
          i32, pad(e.index(partition.tileKeys + kernel.grid.threads)) / 2)),
      sortedKeys(kernel.viewAs(
          sortedPairs, e.getI16Type(),
          pad(e.index(partition.tileKeys + kernel.grid.threads)))),
      firstSpareCursor(kernel.grid.threads * kCursorsPerThread),
      firstCounter(firstSpareCursor + kWarpSize),
      spareCounter(firstCounter + *kernel.variant.slice),
      replicas(e.i32(firstSpareCursor) / partition.buckets),
      leader(kernel.allocateShared(i32, e.index(1))), scan(kernel),
      resident(e.variable(e.i32(kNoBin))),
      wasLeading(e.variable(e.boolean(false))), sorted(e.variable(e.i32(0))),
      counted(e.variable(e.i32(0))) {
  cursors =
      kernel.allocateShared(VectorType::get(kCursorsPerThread, i32),
                            e.index(spareCounter / kCursorsPerThread + 1));
  words = kernel.viewAs(cursors, i32, e.index(spareCounter + 1));
  kernel.forEachInBlock(binMask + 1 + firstCounter, [&](Expr i) {
    Expr isSpare = i - firstSpareCursor < kWarpSize;
    words.store(
        i, isSpare.select(e.i32(partition.tileKeys + kernel.grid.threads), 0));
  });
  e.when(thread == 0, [&] { leader.store(e.i32(0), kNoBin); });
  kernel.forEachInGrid(partition.buckets.to(index),
                       [&](Expr i) { partition.totals.store(i, 0); });
}

void Partitioner::increment(Expr word) const {
  AtomicAddOp::create(e, Scope::Block, e.i32(1), words, word.to(index));
}

/// Moves the counters to the outputs. A block barrier must follow.
void Partitioner::flush(Expr bucket, bool isTwisted) const {
  kernel.syncBlock();
  e.loop(thread, binMask + 1, kFlushesInFlight * kernel.grid.threads,
         [&](Expr first) {
           SmallVector<std::pair<Expr, Expr>> counts;
           for (int64_t i : llvm::seq(kFlushesInFlight)) {
             Expr bin = first + i * kernel.grid.threads,
                  word = (isTwisted ? twist(bin) : bin) + firstCounter;
             Variable count = e.variable(e.i32(0));
             e.when(bin <= binMask, [&] {
               count.set(words.load(word));
               words.store(word, 0);
             });
             counts.emplace_back(bucket << partition.shift | bin, count.get());
           }
           for (const std::pair<Expr, Expr> &count : counts)
             e.when(count.second != 0,
                    [&] { space.add(count.first, count.second); });
         });
}

void Partitioner::makeResident(Expr bucket) const {
  e.when(bucket != resident.get(), [&] {
    e.when(resident.get() != kNoBin,
           [&] { flush(resident.get(), /*isTwisted=*/false); });
    resident.set(bucket);
  });
  kernel.syncBlock();
}

//===----------------------------------------------------------------------===//
// Sorting
//===----------------------------------------------------------------------===//

/// Each key has the word that counted it in its high half. One that needs no
/// moving goes to the thread's spare place, which costs less than a branch.
void Partitioner::moveKeys(ArrayRef<Expr> packed) const {
  SmallVector<Expr> places;
  for (Expr key : packed) {
    Expr cursor = (key >> 16).min(kernel.getLane() + firstSpareCursor);
    places.push_back(e.emit<AtomicFetchAddOp>(i32, Scope::Block, e.i32(1),
                                              words, cursor.to(index)));
  }
  for (auto [key, place] : llvm::zip(packed, places)) {
    Expr padded = pad(place.min(thread + partition.tileKeys));
    sortedKeys.store(padded, key.to(e.getI16Type()));
  }
}

/// Turns the number of keys at each cursor into the place of the first, and
/// returns the number of all.
Expr Partitioner::placeCursors(Expr tile) const {
  Expr counts = cursors.load(thread);
  SmallVector<Expr> before{e.i32(0)};
  for (int64_t i : llvm::seq(kCursorsPerThread))
    before.push_back(before.back() + e.emit<vector::ExtractOp>(counts, i));
  Expr own = before.pop_back_val();
  BlockScan::Sums sums = scan(own);
  cursors.store(thread, e.emit<vector::FromElementsOp>(
                            counts.getType(),
                            llvm::map_to_vector(before, [&](Expr sum) -> Value {
                              return sums.before + sum;
                            })));

  // The threads of a bucket are in one warp.
  Expr sharers = replicas / kCursorsPerThread, bucket = thread / sharers;
  Expr size =
      readLane(kernel, sums.before + own, kernel.getLane() | (sharers - 1)) -
      sums.before;
  Expr row = tile * (partition.buckets + 1);
  e.when((thread & (sharers - 1)) == 0, [&] {
    partition.starts.store(row + bucket, sums.before.to(e.getI16Type()));
    sorted.set(sorted.get() + size);
    Expr isLeading = size > partition.tileKeys / 2;
    e.when(isLeading & wasLeading.get(),
           [&] { leader.store(e.i32(0), bucket); });
    wasLeading.set(isLeading);
  });
  e.when(thread == 0, [&] {
    partition.starts.store(row + partition.buckets,
                           sums.total.to(e.getI16Type()));
  });
  return sums.total;
}

void Partitioner::sortTile(ArrayRef<Expr> keys, Expr turn) const {
  // Before there is a resident bucket, no key is near enough to this one.
  Expr firstResident =
      (resident.get() == kNoBin)
          .select(e.i32(INT32_MIN), resident.get() << partition.shift);
  SmallVector<Expr> packed;
  for (Expr key : keys) {
    Expr cursor =
        (key >> partition.shift) * replicas + (thread & (replicas - 1));
    Expr bin = key - firstResident,
         word = (bin <= binMask).select(bin + firstCounter, cursor);
    increment(word);
    packed.push_back(e.emit<PinOp>((key & 0xffff) | word << 16));
  }
  kernel.syncBlock();
  Expr tile = kernel.block.to(i32) * partition.tilesPerRound + turn;
  Expr total = placeCursors(tile);

  e.when(total != 0, [&] {
    kernel.syncBlock();
    for (size_t first = 0; first < packed.size(); first += kMovesInFlight)
      moveKeys(ArrayRef(packed).drop_front(first).take_front(kMovesInFlight));
    kernel.syncBlock();
    Type vectorType = partition.keys.getElementType();
    kernel.forEachInBlock(total.ceilDiv(kKeysPerVector), [&](Expr i) {
      SmallVector<Value> pairs;
      for (int64_t pair : llvm::seq(kKeysPerVector / 2))
        pairs.push_back(
            sortedPairs.load(i * (kKeysPerVector / 2) + i / 8 + pair));
      partition.keys.store(tile * (partition.tileKeys / kKeysPerVector) + i,
                           e.emit<vector::FromElementsOp>(vectorType, pairs));
    });
    cursors.store(thread, e.emit<vector::BroadcastOp>(cursors.getElementType(),
                                                      e.i32(0)));
  });
  makeResident(leader.load(e.i32(0)));
}

//===----------------------------------------------------------------------===//
// Counting
//===----------------------------------------------------------------------===//

/// Each lane brings the places of a run of keys. The warp takes the vectors of
/// all the runs in turn, however their lengths differ.
void Partitioner::countRuns(Expr start, Expr end) const {
  Expr firstVector = start / kKeysPerVector;
  Expr vectors =
      (start != end).select(end.ceilDiv(kKeysPerVector) - firstVector, 0);
  Expr upTo = scanWarp(kernel, vectors),
       total = readLane(kernel, upTo, e.i32(kWarpSize - 1));
  Expr base = firstVector - (upTo - vectors);

  e.loop(0, total, kWarpSize * kVectorsInFlight, [&](Expr first) {
    SmallVector<std::pair<Expr, Expr>> loaded;
    for (int64_t i : llvm::seq(kVectorsInFlight)) {
      Expr wanted = first + i * kWarpSize + kernel.getLane(),
           number = wanted.min(total - 1);
      Expr run = e.i32(0);
      for (int64_t step = kWarpSize / 2; step > 0; step /= 2)
        run = (readLane(kernel, upTo, run + (step - 1)) <= number)
                  .select(run + step, run);
      Expr vector = readLane(kernel, base, run) + number,
           place = vector * kKeysPerVector;

      // The ends of a run share their vectors with other buckets.
      auto getBitsBelow = [&](Expr limit) {
        limit = readLane(kernel, limit, run);
        return (e.i32(1) << (limit.max(place) - place).min(kKeysPerVector)) - 1;
      };
      Expr inRun = getBitsBelow(end);
      inRun = inRun ^ getBitsBelow(start);
      loaded.emplace_back(partition.keys.load(vector),
                          (wanted < total).select(inRun, 0));
    }
    for (const std::pair<Expr, Expr> &load : loaded) {
      Expr vector = load.first, inRun = load.second;
      e.when(inRun != 0, [&] {
        for (int64_t i : llvm::seq(kKeysPerVector)) {
          Expr pair = twist(e.emit<vector::ExtractOp>(vector, i / 2) &
                            binMask * 0x10001);
          Expr bin = pair >> i % 2 * 16 & 0xffff;
          increment(
              ((inRun & 1 << i) != 0).select(bin + firstCounter, spareCounter));
        }
      });
    }
  });
}

/// Counts a bucket's keys in the tiles that have some residues.
void Partitioner::countShare(Expr bucket, Expr first, Expr residues,
                             Expr turns) const {
  int64_t warps = kernel.grid.threads / kWarpSize;
  Expr tiles = kernel.grid.blocks.to(i32) * turns;
  Expr count = tiles.ceilDiv(kResidues) * residues;
  auto findRun = [&](Expr ofWarp) -> SmallVector<Expr> {
    // Neighbouring tiles are often alike, so they go to different warps.
    Expr i = ofWarp + kernel.getLane() * warps;
    Expr number = i / residues * kResidues + first + i % residues;
    Expr isTile = number < tiles;
    number = number.min(tiles - 1);
    Expr tile = number / turns * partition.tilesPerRound + number % turns;
    Expr entry = tile * (partition.buckets + 1) + bucket;
    return {tile * partition.tileKeys, partition.starts.load(entry),
            partition.starts.load(entry + isTile.to(i32))};
  };
  SmallVector<Variable> next = e.variables(findRun(thread / kWarpSize));
  e.loop(thread / kWarpSize, count, kernel.grid.threads, [&](Expr ofWarp) {
    SmallVector<Expr> run = getValues(next);
    setValues(next, findRun(ofWarp + kernel.grid.threads));
    Expr start = run[0] + run[1].to(i32);
    countRuns(start, run[0] + run[2].to(i32));
  });
  flush(bucket, /*isTwisted=*/true);
  kernel.syncBlock();
}

void Partitioner::countRound(Expr turns) const {
  e.when(sorted.get() != 0, [&] {
    Expr bucket = thread / (replicas / kCursorsPerThread);
    AtomicAddOp::create(e, Scope::Device, sorted.get(), partition.totals,
                        bucket.to(index));
  });
  sorted.set(0);
  kernel.syncGrid();

  Expr blocks = kernel.grid.blocks.to(i32);
  Expr soFar =
      (thread < partition.buckets)
          .select(partition.totals.load(thread.min(partition.buckets - 1)), 0);
  Expr keys = soFar - counted.get();
  counted.set(soFar);
  Expr overhead = binMask * kCounterWork + blocks * turns * kRunWork;
  Expr work = (keys != 0).select(keys + overhead, 0);
  BlockScan::Sums sums = scan(work);
  // The cursors are not in use, so they hold where each bucket's work ends.
  words.store(thread, sums.before + work);
  kernel.syncBlock();

  Expr share = sums.total.ceilDiv(blocks);
  Expr from = kernel.block.to(i32) * share, to = (from + share).min(sums.total);
  Variable done = e.variable(from), bucket = e.variable(e.i32(0));
  for (int64_t step = kernel.grid.threads / 2; step > 0; step /= 2)
    bucket.set((words.load(bucket.get() + (step - 1)) <= from)
                   .select(bucket.get() + step, bucket.get()));
  e.loopWhile(
      [&] { return done.get() < to; },
      [&] {
        Expr end = words.load(bucket.get());
        Expr start =
            (bucket.get() != 0).select(words.load(bucket.get().max(1) - 1), 0);
        auto toResidue = [&](Expr place) {
          return ((place - start).to(index) * kResidues /
                  (end - start).max(1).to(index))
              .to(i32);
        };
        Expr first = toResidue(done.get()),
             residues = toResidue(end.min(to)) - first;
        e.when(residues != 0, [&] {
          makeResident(e.i32(kNoBin));
          countShare(bucket.get(), first, residues, turns);
        });
        done.set(end);
        bucket.set(bucket.get() + 1);
      });

  kernel.syncGrid();
  words.store(thread, 0);
  makeResident(leader.load(e.i32(0)));
}

void histo::emitPartitionedTier(Kernel &kernel) {
  Emitter &e = kernel.e;
  // Registers hold only one tile. Other SMs keep memory busy meanwhile.
  Reader reader(kernel, /*runsAhead=*/false);
  KeySpace space(kernel);
  Partitioner partitioner(kernel, space);
  kernel.setUpBinner(reader);
  if (kernel.histogram.overwrite)
    kernel.clearOutputs();
  kernel.syncGrid();

  Variable turn = e.variable(e.i32(0));
  reader.forEachBatch([&](ArrayRef<Tile> tiles, Expr isLast) {
    SmallVector<Expr> keys;
    for (const Tile &tile : tiles)
      llvm::append_range(keys,
                         space.getKeys(tile, partitioner.getDroppedKey()));
    partitioner.sortTile(keys, turn.get());
    turn.set(turn.get() + 1);
    e.when(isLast | (turn.get() == kernel.grid.partition->tilesPerRound), [&] {
      partitioner.countRound(turn.get());
      turn.set(0);
    });
  });
  partitioner.makeResident(e.i32(kNoBin));

  reader.forEachStraggler([&](const Tile &tile) {
    for (Expr key : space.getKeys(tile, e.i32(kNoBin))) {
      State one(kernel.getTotals(0).size(), e.i32(1));
      Update merged =
          mergeInWarp(kernel, {0, key, key != kNoBin, one, 0, e.i32(-1)});
      e.when(merged.keep, [&] { space.add(key, merged.state.front()); });
    }
  });
}
