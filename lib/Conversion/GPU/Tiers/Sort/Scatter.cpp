//===- Scatter.cpp - The kernel that moves a sort's samples ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A block takes one tile:
//
//   a warp ranks its samples among those with the same digit
//   scan the warps' counts, for each sample's place in the tile
//   move the tile to shared memory, and write its runs
//
// A warp vote on each bit of the digit gives stable ranks, but those votes are
// half of the kernel's instructions. A shared-memory atomic is cheaper, and is
// stable if the lanes that add to one word are served in lane order. An H200
// does that, but no GPU promises it. So a block checks the order as it writes,
// and moves the tile again by votes if it is wrong.
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Sort/Pass.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

using Shape = RadixSortShape;

static constexpr int64_t kThreads = Shape::kThreads, kWarps = Shape::kWarps,
                         kDigits = Shape::kDigits;
/// Atomics are slower than votes if more lanes than this have their neighbour's
/// digit.
static constexpr int64_t kMostCollisions = 4;

/// All its numbers are i32. A thread stands for the digit of its own number.
class RadixSort::Scatter {
public:
  Scatter(const RadixSort &sort, const Pass &pass, int64_t items, Kernel &block)
      : sort(sort), pass(pass), items(items), block(block), e(block.e),
        i32(e.getI32Type()), outputs(sort.outputs),
        mayRankByAtomics(!isAlone() && items > Shape::kSmallTileItems),
        thread(block.thread.to(i32)), warp(thread / kWarpSize),
        lane(block.getLane()), half(warp % 2 * 16),
        isDigit(thread < pass.digits),
        pairs(block.shared.view({"warp counts"})),
        shifts(block.shared.view({"shifts"})),
        stagedKeys(block.shared.view({"keys"})),
        stagedPayloads(block.shared.view({"payloads"})) {}

  void emit();

private:
  /// The samples that have the thread's digit: all, and those of earlier tiles.
  struct Tally {
    Expr total, earlier;
  };

  bool isAlone() const { return !Value(pass.table); }
  /// Few samples are quicker written as they are.
  bool isStaged() const { return items > 1; }
  BlockScan::Sums scan(Expr value) const {
    return BlockScan(block,
                     block.shared.viewAs({"sums"}, value.getType()))(value);
  }
  /// The pin makes each use recompute the digit. Keeping one beside each key
  /// and its rank would spill registers.
  Expr getDigit(Expr key) const { return pass.getDigit(e.emit<PinOp>(key)); }
  Expr countEarlierLanes(Expr lanes) const {
    return e.emit<math::CtPopOp>(lanes & ((e.i32(1) << lane) - 1));
  }

  Expr addToCount(Expr digit, Expr amount) const;
  Expr rankByVotes(Expr key) const;
  SmallVector<Expr> rankByAtomics(ArrayRef<Expr> keys, Expr frequent) const;
  SmallVector<Expr> rank(ArrayRef<Expr> keys, Expr mustVote) const;
  Tally readTable() const;
  Expr countAlone() const;
  void pad() const;
  void writeTotals(Expr total, Expr padded, BlockScan::Sums sums) const;
  Expr placeWarps(Tally tally) const;
  Expr writeRuns(Expr count) const;
  Expr sortTile(Expr number, Tally tally, Expr mustVote) const;

  const RadixSort &sort;
  const Pass &pass;
  int64_t items;
  Kernel &block;
  Emitter &e;
  Type i32;
  const Sorting *outputs;
  /// Small tiles always vote: their time is latency, and checking the order
  /// would add to it.
  bool mayRankByAtomics;
  /// Two warps share each word of `pairs`. `half` is where this one's bits are.
  Expr thread, warp, lane, half, isDigit;
  /// For each warp, 16 bits for each digit.
  Array pairs;
  /// For each digit: from a place in the tile to one in the output.
  Array shifts;
  Array stagedKeys, stagedPayloads;
};

//===----------------------------------------------------------------------===//
// Ranking in a warp
//===----------------------------------------------------------------------===//

/// Returns the old word, which also has the other warp's count.
Expr RadixSort::Scatter::addToCount(Expr digit, Expr amount) const {
  return e.emit<AtomicFetchAddOp>(
      i32, Scope::Block, amount << half, pairs,
      (warp / 2 * kDigits + digit).to(e.getIndexType()));
}

Expr RadixSort::Scatter::rankByVotes(Expr key) const {
  Expr isKept = key != kNoKey, digit = getDigit(key);
  Expr peers = e.emit<WarpMatchBitsOp>(digit, Shape::kDigitBits) &
               block.ballot(isKept),
       leader = peers.max(1).bitWidth() - 1, before = countEarlierLanes(peers);
  Expr old = e.valueIf(
      isKept & (lane == leader), [&] { return addToCount(digit, before + 1); },
      e.i32(0));
  return e.emit<PinOp>((readLane(block, old, leader) >> half) + before);
}

/// Atomics on one word take turns, so the `frequent` digit is counted by votes.
SmallVector<Expr> RadixSort::Scatter::rankByAtomics(ArrayRef<Expr> keys,
                                                    Expr frequent) const {
  Expr seen = e.i32(0);
  SmallVector<Expr> words;
  for (Expr key : keys) {
    Expr isKept = key != kNoKey, digit = getDigit(key),
         peers = block.ballot(isKept & (digit == frequent));
    words.push_back(e.valueIf(
        isKept & (digit != frequent),
        [&] { return addToCount(digit, e.i32(1)); },
        (seen + countEarlierLanes(peers)) << half));
    seen = seen + e.emit<math::CtPopOp>(peers);
  }
  e.when(lane == 0, [&] { addToCount(frequent, seen); });
  return llvm::map_to_vector(words, [&](Expr word) { return word >> half; });
}

/// For each key, the low half of the result is the number of the warp's earlier
/// keys that have its digit.
SmallVector<Expr> RadixSort::Scatter::rank(ArrayRef<Expr> keys,
                                           Expr mustVote) const {
  auto voteOnAll = [&] {
    return llvm::map_to_vector(keys,
                               [&](Expr key) { return rankByVotes(key); });
  };
  if (!mayRankByAtomics)
    return voteOnAll();
  Expr frequent = readLane(block, pass.getDigit(keys.front()), e.i32(0)),
       last = pass.getDigit(keys.back()),
       collides = readLane(block, last, (lane + 1) % kWarpSize) == last;
  Expr collisions =
      e.emit<math::CtPopOp>(block.ballot(collides & (last != frequent)));
  SmallVector<Variable> ranks = e.variables(SmallVector<Expr>(items, e.i32(0)));
  e.when(
      mustVote | (collisions > kMostCollisions),
      [&] { setValues(ranks, voteOnAll()); },
      [&] { setValues(ranks, rankByAtomics(keys, frequent)); });
  return getValues(ranks);
}

//===----------------------------------------------------------------------===//
// Where each digit goes
//===----------------------------------------------------------------------===//

RadixSort::Scatter::Tally RadixSort::Scatter::readTable() const {
  Variable total = e.variable(e.i32(0)), earlier = e.variable(e.i32(0));
  Expr row = thread.to(e.getIndexType()) * pass.tiles;
  auto sumTiles = [&] {
    for (int64_t number : llvm::seq(Shape::kFewTiles)) {
      Expr tile = e.index(number),
           count = pass.table.load(row + tile.min(pass.tiles - 1));
      total.set(total.get() + (tile < pass.tiles).select(count, 0));
      earlier.set(earlier.get() + (tile < block.block).select(count, 0));
    }
  };
  e.when(isDigit, [&] {
    e.when(pass.tiles <= Shape::kFewTiles, sumTiles, [&] {
      total.set(pass.totals.load(thread));
      earlier.set(pass.table.load(row + block.block.min(pass.tiles - 1)));
    });
  });
  return {total.get(), earlier.get()};
}

/// The samples that have the thread's digit, if there is one tile.
Expr RadixSort::Scatter::countAlone() const {
  SmallVector<Expr> keys = readSeveral(
      e, i32, block.thread, kThreads, items, sort.samples, e.boolean(false),
      [&](Expr sample) { return sort.readKey(block, pass, sample); });
  pairs.store(thread, 0);
  block.syncBlock();
  for (Expr key : keys)
    e.when(key != kNoKey, [&] {
      AtomicAddOp::create(e, Scope::Block, e.i32(1), pairs,
                          key.to(e.getIndexType()));
    });
  block.syncBlock();
  return pairs.load(thread);
}

/// The padding can be far longer than the samples. So other blocks work out the
/// bins' places again, and fill it while the samples are sorted.
void RadixSort::Scatter::pad() const {
  Expr total = isAlone() ? countAlone() : readTable().total,
       align = outputs->align.to(i32), padded = total.roundUp(align),
       none = e.i32(-1);
  BlockScan::Sums sums = scan(padded);
  Array ends = shifts, fullEnds = pairs;
  ends.store(thread, sums.before + padded);
  fullEnds.store(thread, sums.before + total);
  block.syncBlock();

  Type index = e.getIndexType();
  Expr own = (block.block - pass.tiles) * kThreads + block.thread,
       threads = pass.padders * kThreads;
  if (const std::optional<RowMajor> &order = outputs->order) {
    e.loop(own.to(i32) / kWarpSize, pass.digits, threads.to(i32) / kWarpSize,
           [&](Expr digit) {
             e.loop(fullEnds.load(digit).to(index) + lane.to(index),
                    ends.load(digit).to(index), kWarpSize,
                    [&](Expr place) { order->store(place, none); });
           });
    e.loop(sums.total.to(index) + own, order->columns, threads,
           [&](Expr place) { order->store(place, none); });
  }
  if (const std::optional<RowMajor> &tileBins = outputs->tileBins)
    e.loop(own, tileBins->columns, threads, [&](Expr tile) {
      Expr bin = e.bisect(0, pass.digits, [&](Expr digit) {
        return ends.load(digit).to(index) <= tile * outputs->align;
      });
      tileBins->store(tile, (bin < pass.digits).select(bin, none));
    });
}

/// `sums` are those of the `padded` totals.
void RadixSort::Scatter::writeTotals(Expr total, Expr padded,
                                     BlockScan::Sums sums) const {
  Expr isFirstBlock = block.block == 0;
  if (!pass.source && !isAlone())
    e.when(isFirstBlock & (thread == 0),
           [&] { pass.sorted.kept.store(e.index(0), sums.total); });
  if (!outputs)
    return;
  e.when(pass.isOnly & isFirstBlock & isDigit, [&] {
    storeIfWanted(outputs->counts, thread, total);
    storeIfWanted(outputs->offsets, thread + 1, sums.before + padded);
    e.when(thread == 0,
           [&] { storeIfWanted(outputs->offsets, thread, thread); });
  });
  if (outputs->order)
    e.when(pass.isFinal & (pass.padders == 0), [&] {
      Expr first = block.block * kThreads + block.thread;
      e.loop(sums.total.to(first.getType()) + first, outputs->order->columns,
             pass.tiles * kThreads,
             [&](Expr place) { outputs->order->store(place, e.i32(-1)); });
    });
}

/// Turns each warp's counts into the places of its first samples, and returns
/// the tile's samples.
Expr RadixSort::Scatter::placeWarps(Tally tally) const {
  SmallVector<Expr> before;
  Expr count = e.i32(0);
  for (int64_t pair : llvm::seq(kWarps / 2)) {
    Expr both = pairs.load(thread + pair * kDigits),
         second = count + (both & 0xffff);
    before.push_back(second << 16 | count);
    count = second + (both >> 16);
  }
  if (isAlone())
    tally = {count, e.i32(0)};
  Expr padded =
      outputs
          ? tally.total.roundUp(pass.isOnly.select(outputs->align.to(i32), 1))
          : tally.total;

  // One scan gives the digits' places in the output and in the tile.
  BlockScan::Sums both = scan(isStaged() ? count.to(e.getI64Type()) << 32 |
                                               padded.to(e.getI64Type())
                                         : padded);
  auto getHigh = [&](Expr sum) {
    return isStaged() ? (sum >> 32).to(i32) : e.i32(0);
  };
  Expr start = getHigh(both.before);
  // The product adds the start to both halves of a word.
  e.when(isDigit, [&] {
    for (auto [pair, sums] : llvm::enumerate(before))
      pairs.store(thread + pair * kDigits, sums + start * 0x10001);
  });
  shifts.store(thread, both.before.to(i32) + tally.earlier - start);
  writeTotals(tally.total, padded, {both.before.to(i32), both.total.to(i32)});
  return getHigh(both.total);
}

//===----------------------------------------------------------------------===//
// Moving the tile
//===----------------------------------------------------------------------===//

/// Returns whether the thread saw two samples in the wrong order.
Expr RadixSort::Scatter::writeRuns(Expr count) const {
  // The tile must now be in the order of all the digits so far, and then of any
  // indices.
  Expr sortedBits = ((pass.mask + 1) << pass.shift) - 1;
  auto getOrder = [&](Expr inTile) {
    Expr bits = (stagedKeys.load(inTile) & sortedBits).to(e.getI64Type());
    return sort.readItem
               ? bits
               : bits << 32 | stagedPayloads.load(inTile).to(bits.getType());
  };
  Variable isWrong = e.variable(e.boolean(false));
  auto forEachPlace =
      [&](function_ref<void(Expr place, Expr key, Expr payload)> write) {
        loopInBatches(
            e, thread, count, kThreads, Shape::kWritesInFlight,
            [&](Expr inTile) {
              if (mayRankByAtomics && (pass.source || !sort.readItem))
                isWrong.set(isWrong.get() |
                            (getOrder(inTile) < getOrder(inTile.max(1) - 1)));
              return std::pair(stagedKeys.load(inTile),
                               stagedPayloads.load(inTile));
            },
            [&](std::pair<Expr, Expr> item, Expr inTile) {
              write(shifts.load(pass.getDigit(item.first)) + inTile, item.first,
                    item.second);
            });
      };
  auto toScratch = [&] {
    forEachPlace([&](Expr place, Expr key, Expr payload) {
      pass.sorted.bins.store(place, key);
      pass.sorted.payloads.store(place, payload);
    });
  };
  auto toOutputs = [&] {
    forEachPlace([&](Expr place, Expr key, Expr index) {
      storeIfWanted(outputs->order, place, index);
      if (pass.source &&
          (outputs->counts || outputs->offsets || outputs->tileBins))
        pass.sorted.bins.store(place, key);
    });
  };
  e.when(pass.isFinal, toOutputs, toScratch);
  return isWrong.get();
}

/// Returns what `writeRuns` does.
Expr RadixSort::Scatter::sortTile(Expr number, Tally tally,
                                  Expr mustVote) const {
  Expr tile = number * (items * kThreads), end = sort.countSamples(pass);
  // A warp has neighbouring samples, so that its ranks are in their order.
  Expr first = tile + (warp * (items * kWarpSize) + lane).to(tile.getType());
  auto readAll = [&](Type type, function_ref<Expr(Expr sample)> read) {
    return readSeveral(
        e, type, first, kWarpSize, items, end,
        isAlone() ? e.boolean(false) : tile + items * kThreads <= end, read);
  };
  SmallVector<Expr> keys = readAll(
      i32, [&](Expr sample) { return sort.readKey(block, pass, sample); });
  for (int64_t pair : llvm::seq(kWarps / 2))
    pairs.store(thread + pair * kDigits, 0);
  block.syncBlock();
  SmallVector<Expr> ranks = rank(keys, mustVote);
  block.syncBlock();
  Expr count = placeWarps(tally);
  block.syncBlock();

  SmallVector<Expr> places, payloads;
  for (auto [key, ranked] : llvm::zip(keys, ranks)) {
    Expr digit = getDigit(key),
         inTile = ((pairs.load(warp / 2 * kDigits + digit) >> half) + ranked) &
                  0xffff;
    // A sample that is dropped goes to the thread's spare place, which costs
    // less than a branch.
    inTile = (key != kNoKey).select(inTile, thread + items * kThreads);
    places.push_back(e.emit<PinOp>(outputs && (outputs->position || !isStaged())
                                       ? digit << 16 | inTile
                                       : inTile));
    if (isStaged())
      stagedKeys.store(inTile, key);
  }
  if (pass.source || sort.readItem)
    payloads = readAll(sort.shape.payload, [&](Expr sample) {
      return pass.source ? pass.source->payloads.load(sample)
                         : sort.readItem(block, sample).payload;
    });
  else
    for (int64_t item : llvm::seq(items))
      payloads.push_back(first.to(i32) + item * kWarpSize);

  auto forEachKept = [&](function_ref<void(Expr index, Expr place)> write,
                         function_ref<void(Expr index)> drop) {
    for (int64_t item : llvm::seq(items)) {
      Expr inTile = places[item] & 0xffff;
      e.when(
          inTile < items * kThreads,
          [&] {
            write(payloads[item], shifts.load(places[item] >> 16) + inTile);
          },
          [&] { drop(payloads[item]); });
    }
  };
  if (outputs && outputs->position)
    e.when(pass.source ? pass.isFinal : e.boolean(true), [&] {
      forEachKept(
          [&](Expr index, Expr place) {
            e.when(pass.isFinal,
                   [&] { outputs->position->store(index, place); });
          },
          [&](Expr index) {
            e.when(index < end.to(i32),
                   [&] { outputs->position->store(index, e.i32(-1)); });
          });
    });
  if (!isStaged()) {
    forEachKept(
        [&](Expr index, Expr place) {
          storeIfWanted(outputs->order, place, index);
        },
        [](Expr) {});
    return e.boolean(false);
  }
  for (auto [place, payload] : llvm::zip(places, payloads))
    stagedPayloads.store(place & 0xffff, payload);
  block.syncBlock();
  return writeRuns(count);
}

void RadixSort::Scatter::emit() {
  auto sortStably = [&] {
    Tally tally = isAlone() ? Tally() : readTable();
    if (!mayRankByAtomics) {
      sortTile(isAlone() ? e.index(0) : block.block, tally,
               /*mustVote=*/e.boolean(true));
      return;
    }
    // The tile is a variable, or else all its addresses would be hoisted out of
    // the loop, and spill.
    Variable tile = e.variable(block.block),
             mustVote = e.variable(e.boolean(false));
    e.loopWhile([&] { return tile.get() < pass.tiles; },
                [&] {
                  Expr isWrong = holdsForAnyInBlock(
                      block, sortTile(tile.get(), tally, mustVote.get()),
                      block.shared.view({"of warps"}));
                  mustVote.set(isWrong & !mustVote.get());
                  tile.set(tile.get() +
                           (!mustVote.get()).select(pass.tiles, 0));
                });
  };
  auto onlyCount = [&] {
    if (!pass.source && !outputs)
      e.when(block.block == 0, [&] {
        Expr total = readTable().total;
        writeTotals(total, total, scan(total));
      });
  };
  block.shared.viewAll();
  e.when(
      pass.padders.getConstant() == 0 ? e.boolean(true)
                                      : block.block < pass.tiles,
      [&] { e.when(sort.mustSort(), sortStably, onlyCount); }, [&] { pad(); });
}

void RadixSort::scatter(const Pass &pass, int64_t items) {
  bool isAlone = !Value(pass.table);
  launcher.launch(
      {isAlone ? "sort_block" : "scatter_digits",
       {kThreads, pass.tiles + pass.padders},
       shape.getScatterShared(items),
       isAlone   ? 1
       : outputs ? *launcher.variant.blocksPerSM
                 : Shape::kBlocksPerSM,
       /*readsInput=*/!pass.source},
      [&](Kernel &kernel) { Scatter(*this, pass, items, kernel).emit(); });
}
