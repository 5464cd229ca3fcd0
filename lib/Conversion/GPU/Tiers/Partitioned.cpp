//===- Partitioned.cpp - Sort into buckets, then count --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block has the counters of one bucket, which is called resident.
//
//   clear the outputs; grid barrier
//   for each tile of the block's part:
//     count the keys of the resident bucket
//     sort the others by bucket, and store them in scratch memory
//     if one bucket took most of two tiles in a row: make it resident
//     if scratch memory is full, or the input is at its end:
//       add up each bucket's keys; grid barrier
//       take an equal share of the buckets, or of one bucket's tiles
//       count their keys, and add the counters to the outputs; grid barrier
//   add the resident counters, and the rows' heads and tails, to the outputs
//
// So data that has a hot bin, or is in order, is hardly moved at all. If there
// are too many buckets, each pass over the input takes some of them.
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Partitioned.h"
#include "GPU/Combiner/TileSort.h"
#include "GPU/Tiers/Common/KeySpace.h"
#include "GPU/Tiers/Common/TierEmitter.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;
using Model = PartitionedModel;

namespace {
class Partitioner {
public:
  /// A block barrier must follow.
  Partitioner(Kernel &kernel, const KeySpace &space, const Model::Shape &shape);

  /// Every thread calls each of these. They end with a barrier.
  void sortTile(ArrayRef<Expr> keys, Expr turn) const;
  /// `turns` is the number of tiles that each block has sorted.
  void countRound(Expr turns) const;
  void makeResident(Expr bucket) const;

  /// The first key after the last bucket.
  Expr getDroppedKey() const { return buckets << shift; }

  const Expr buckets, shift, tilesPerRound;
  /// What has been taken from the keys of this pass.
  Expr firstKey;

private:
  void flush(Expr bucket, bool isSwizzled) const;
  void countTiles(Expr bucket, Expr firstClass, Expr classes, Expr turns) const;
  void countRuns(Expr start, Expr end) const;

  Kernel &kernel;
  Emitter &e;
  const KeySpace &space;
  Type i32, index;
  Expr thread, binMask;
  TileSortShape sortShape;
  TileSort sort;
  /// The sort's words end with a counter for each key of a bucket, and a spare.
  Array words;
  int64_t firstCounter, spareCounter;
  /// The bucket that should be resident.
  Array leader;

  /// In scratch memory. The sorted tiles of a round, in vectors.
  Array sortedKeys;
  /// For each tile, an i16 for where each bucket starts, and one for its end.
  Array starts;
  /// The keys that each bucket has had in all rounds so far.
  Array totals;

  Variable resident;
  /// For the thread that owns a bucket: whether that took most of the last
  /// tile, and its keys in this round.
  Variable wasLeading, sorted;
  /// For the bucket with the thread's number: its keys before this round.
  Variable counted;
};
} // namespace

/// A swizzle of one key, or of a pair. Sorted keys are ordered by lane, so on
/// regular data a warp's would otherwise all fall in one bank.
static Expr swizzle(Expr keys) { return keys ^ (keys >> 7 & 0x1f001f); }

Partitioner::Partitioner(Kernel &kernel, const KeySpace &space,
                         const Model::Shape &shape)
    : buckets(kernel.computeOnHost(shape.buckets)),
      shift(kernel.computeOnHost(shape.shift)),
      tilesPerRound(kernel.computeOnHost(shape.tilesPerRound)), kernel(kernel),
      e(kernel.e), space(space), i32(e.getI32Type()), index(e.getIndexType()),
      thread(kernel.thread.to(i32)), binMask((e.i32(1) << shift) - 1),
      sortShape(Model::getSort(kernel.workload, kernel.variant)),
      sort(kernel, sortShape, buckets, /*callerWords=*/binMask + 1),
      words(sort.words), firstCounter(sortShape.getFirstCallerWord()),
      spareCounter(firstCounter + *kernel.variant.get(field::kSlice)),
      leader(kernel.shared.view({"leader"})),
      sortedKeys(kernel.scratch.view({"keys"})),
      starts(kernel.scratch.view({"starts"})),
      totals(kernel.scratch.view({"totals"})),
      resident(e.variable(e.i32(kNoBin))),
      wasLeading(e.variable(e.boolean(false))), sorted(e.variable(e.i32(0))),
      counted(e.variable(e.i32(0))) {
  e.when(thread == 0, [&] { leader.store(e.i32(0), kNoBin); });
  kernel.forEachInGrid(buckets.to(index), [&](Expr i) { totals.store(i, 0); });
}

/// Moves the counters to the outputs. A block barrier must follow.
void Partitioner::flush(Expr bucket, bool isSwizzled) const {
  kernel.syncBlock();
  e.loop(thread, binMask + 1, Model::kFlushesInFlight * kernel.grid.threads,
         [&](Expr first) {
           SmallVector<std::pair<Expr, Expr>> counts;
           for (int64_t i : llvm::seq(Model::kFlushesInFlight)) {
             Expr bin = first + i * kernel.grid.threads,
                  word = (isSwizzled ? swizzle(bin) : bin) + firstCounter;
             Variable count = e.variable(e.i32(0));
             e.when(bin <= binMask, [&] {
               count.set(words.load(word));
               words.store(word, 0);
             });
             counts.emplace_back(bucket << shift | bin, count.get());
           }
           for (const std::pair<Expr, Expr> &count : counts)
             e.when(count.second != 0,
                    [&] { space.add(firstKey + count.first, count.second); });
         });
}

void Partitioner::makeResident(Expr bucket) const {
  e.when(bucket != resident.get(), [&] {
    e.when(resident.get() != kNoBin,
           [&] { flush(resident.get(), /*isSwizzled=*/false); });
    resident.set(bucket);
  });
  kernel.syncBlock();
}

void Partitioner::sortTile(ArrayRef<Expr> keys, Expr turn) const {
  // While no bucket is resident, this is too far from every key.
  Expr firstResident = (resident.get() == kNoBin)
                           .select(e.i32(INT32_MIN), resident.get() << shift);
  SmallVector<TileSort::Item> items;
  for (Expr key : keys) {
    Expr cursor = sort.getCursor(key >> shift), bin = key - firstResident;
    items.push_back(
        sort.count((bin <= binMask).select(bin + firstCounter, cursor), key));
  }

  kernel.syncBlock();
  Expr tile = kernel.block.to(i32) * tilesPerRound + turn;
  TileSort::Placement run = sort.place();
  Expr total = run.total, row = tile * (buckets + 1);
  e.when(sort.ownsBucket(), [&] {
    starts.store(row + run.bucket, run.start.to(e.getI16Type()));
    sorted.set(sorted.get() + run.size);
    Expr isLeading = run.size > sortShape.keys / 2;
    e.when(isLeading & wasLeading.get(),
           [&] { leader.store(e.i32(0), run.bucket); });
    wasLeading.set(isLeading);
  });
  e.when(thread == 0,
         [&] { starts.store(row + buckets, total.to(e.getI16Type())); });

  e.when(total != 0, [&] {
    sort.move(items);
    kernel.forEachInBlock(total.ceilDiv(kKeysPerVector), [&](Expr i) {
      Expr vector = sort.loadKeys(i);
      sortedKeys.store(tile * (sortShape.keys / kKeysPerVector) + i, vector);
    });
    sort.reset();
  });
  makeResident(leader.load(e.i32(0)));
}

/// Counts 32 runs, each the keys of the bucket in one tile; a lane passes where
/// one starts and ends. The warp numbers the vectors of all the runs in one
/// sequence and deals those out, so short and long runs keep every lane busy.
void Partitioner::countRuns(Expr start, Expr end) const {
  Expr firstVector = start / kKeysPerVector;
  Expr vectors =
      (start != end).select(end.ceilDiv(kKeysPerVector) - firstVector, 0);
  Expr upTo = scanWarp(kernel, vectors),
       total = readLane(kernel, upTo, e.i32(kWarpSize - 1));
  Expr base = firstVector - (upTo - vectors);

  e.loop(0, total, kWarpSize * Model::kVectorsInFlight, [&](Expr first) {
    SmallVector<std::pair<Expr, Expr>> loaded;
    for (int64_t i : llvm::seq(Model::kVectorsInFlight)) {
      Expr wanted = first + i * kWarpSize + kernel.getLane(),
           number = wanted.min(total - 1);
      // Bisect for the lane whose run has that vector.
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
      loaded.emplace_back(sortedKeys.load(vector),
                          (wanted < total).select(inRun, 0));
    }
    for (const std::pair<Expr, Expr> &load : loaded) {
      Expr vector = load.first, inRun = load.second;
      e.when(inRun != 0, [&] {
        for (int64_t i : llvm::seq(kKeysPerVector)) {
          Expr pair = swizzle(e.emit<vector::ExtractOp>(vector, i / 2) &
                              binMask * 0x10001);
          Expr bin = pair >> i % 2 * 16 & 0xffff;
          Expr word =
              ((inRun & 1 << i) != 0).select(bin + firstCounter, spareCounter);
          AtomicAddOp::create(e, Scope::Block, e.i32(1), words, word.to(index));
        }
      });
    }
  });
}

/// Counts a bucket's keys in some classes of the round's tiles.
void Partitioner::countTiles(Expr bucket, Expr firstClass, Expr classes,
                             Expr turns) const {
  int64_t warps = kernel.grid.threads / kWarpSize;
  Expr tiles = kernel.grid.blocks.to(i32) * turns;
  Expr count = tiles.ceilDiv(Model::kTileClasses) * classes;
  auto findRun = [&](Expr ofWarp) -> SmallVector<Expr> {
    // Neighbouring tiles are often alike, so they go to different warps.
    Expr i = ofWarp + kernel.getLane() * warps;
    Expr number = i / classes * Model::kTileClasses + firstClass + i % classes;
    Expr isTile = number < tiles;
    number = number.min(tiles - 1);
    Expr tile = number / turns * tilesPerRound + number % turns;
    Expr entry = tile * (buckets + 1) + bucket;
    return {tile * sortShape.keys, starts.load(entry),
            starts.load(entry + isTile.to(i32))};
  };
  SmallVector<Variable> next = e.variables(findRun(thread / kWarpSize));
  e.loop(thread / kWarpSize, count, kernel.grid.threads, [&](Expr ofWarp) {
    SmallVector<Expr> run = getValues(next);
    setValues(next, findRun(ofWarp + kernel.grid.threads));
    Expr start = run[0] + run[1].to(i32);
    countRuns(start, run[0] + run[2].to(i32));
  });
  flush(bucket, /*isSwizzled=*/true);
  kernel.syncBlock();
}

void Partitioner::countRound(Expr turns) const {
  e.when(sorted.get() != 0, [&] {
    Expr bucket = sort.getOwnBucket();
    AtomicAddOp::create(e, Scope::Device, sorted.get(), totals,
                        bucket.to(index));
  });
  sorted.set(0);
  kernel.syncGrid();

  Expr blocks = kernel.grid.blocks.to(i32);
  Expr soFar =
      (thread < buckets).select(totals.load(thread.min(buckets - 1)), 0);
  Expr keys = soFar - counted.get();
  counted.set(soFar);
  Expr overhead =
      binMask * Model::kCounterCost + blocks * turns * Model::kRunCost;
  Expr work = (keys != 0).select(keys + overhead, 0);
  BlockScan::Sums sums = sort.scan(work);
  // The cursors are not in use, so they hold where each bucket's work ends.
  words.store(thread, sums.before + work);
  kernel.syncBlock();

  // Each block takes an equal stretch of the work, and bisects for its bucket.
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
        auto toClass = [&](Expr place) {
          return ((place - start).to(index) * Model::kTileClasses /
                  (end - start).max(1).to(index))
              .to(i32);
        };
        Expr first = toClass(done.get()),
             classes = toClass(end.min(to)) - first;
        e.when(classes != 0, [&] {
          makeResident(e.i32(kNoBin));
          countTiles(bucket.get(), first, classes, turns);
        });
        done.set(end);
        bucket.set(bucket.get() + 1);
      });

  kernel.syncGrid();
  words.store(thread, 0);
  makeResident(leader.load(e.i32(0)));
}

static void emitBody(Kernel &kernel) {
  Emitter &e = kernel.e;
  // Registers hold only one tile. Other SMs keep memory busy meanwhile.
  Reader reader(kernel.threadGroup, /*runsAhead=*/false);
  KeySpace space(kernel);
  Partitioner partitioner(kernel, space,
                          Model::getShape(kernel.workload, kernel.variant));
  kernel.setUpBinner(reader);
  if (kernel.host.overwrite)
    kernel.clearOutputs();
  kernel.syncGrid();

  auto countPass = [&](Expr firstKey) {
    Reader ofPass(kernel.threadGroup, /*runsAhead=*/false);
    partitioner.firstKey = firstKey;
    Variable turn = e.variable(e.i32(0));
    ofPass.forEachBatch([&](ArrayRef<Tile> tiles, Expr isLast) {
      Expr dropped = partitioner.getDroppedKey();
      SmallVector<Expr> keys;
      for (const Tile &tile : tiles)
        for (Expr key : space.getKeys(tile, firstKey + dropped))
          keys.push_back(
              firstKey.getConstant() ? key : (key - firstKey).min(dropped));
      partitioner.sortTile(keys, turn.get());
      turn.set(turn.get() + 1);
      e.when(isLast | (turn.get() == partitioner.tilesPerRound), [&] {
        partitioner.countRound(turn.get());
        turn.set(0);
      });
    });
    partitioner.makeResident(e.i32(kNoBin));
  };
  int64_t perPass = Model::getKeysPerPass(kernel.variant);
  if (kernel.workload.bins.value_or(
          kernel.variant.maxBins.value_or(kMaxBins)) <= perPass)
    countPass(e.i32(0));
  else
    e.loop(0, kernel.host.keys.to(e.getI32Type()), perPass, countPass);

  reader.forEachHeadOrTail([&](const Tile &tile) {
    for (Expr key : space.getKeys(tile, e.i32(kNoBin))) {
      State one(kernel.getTotals(0).size(), e.i32(1));
      Update merged =
          kernel.mergeInWarp({0, key, key != kNoBin, one, 0, e.i32(-1)});
      e.when(merged.keep, [&] { space.add(key, merged.state.front()); });
    }
  });
}

static LaunchNeeds getNeeds(const Call &call) {
  int64_t most = Model::kMostPasses * Model::getKeysPerPass(call.variant);
  return {{requireAtMost(call.host.keys, most, "bins")},
          /*growsWithBins=*/true};
}

template <>
TierEmitter histo::getEmitter<Tier::Partitioned>() {
  return {emitBody, getNeeds};
}
