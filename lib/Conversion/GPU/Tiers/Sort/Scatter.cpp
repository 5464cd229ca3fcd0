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
// does that, but no GPU promises it. So a block checks the order as it writes.
// If that is wrong, it mends the tile in shared memory, and writes it again.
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
                         kDropped = Shape::kDropped,
                         kCounters = Shape::kCounters;
/// Atomics on one word take turns, whereas a match is fast on few digits. It is
/// the faster if more lanes than this have their neighbour's digit.
static constexpr int64_t kMostCollisions = 12;

/// All its numbers are i32. A thread stands for the digit of its own number.
class RadixSort::Scatter {
public:
  Scatter(const RadixSort &sort, const Pass &whole, int64_t items,
          Kernel &block)
      : sort(sort), pass(sort.forBlock(whole, block.block)), items(items),
        block(block), e(block.e), i32(e.getI32Type()), outputs(sort.outputs),
        mayRankByAtomics(!isAlone() && items > Shape::kSmallTileItems),
        thread(block.thread.to(i32)), warp(thread / kWarpSize),
        lane(block.getLane()), half(warp % 2 * 16),
        isDigit(thread < pass.digits),
        pairs(block.shared.view({"warp counts"})),
        shifts(block.shared.view({"shifts"})),
        staged{block.shared.view({"keys"}),
               sort.shape.payload ? block.shared.view({"payloads"}) : Array(),
               {}} {}

  void emit();

private:
  /// The samples that have the thread's digit: all, and those of earlier tiles.
  struct Tally {
    Expr total, earlier;
  };

  bool isAlone() const { return !Value(pass.table); }
  /// Few samples are quicker written as they are.
  bool isStaged() const { return items > 1; }
  /// A later pass must keep the order that the earlier ones made. The first has
  /// an order to keep only if the payloads are the samples' indices.
  bool checksOrder() const {
    return mayRankByAtomics && (pass.source || !sort.readItem);
  }
  BlockScan::Sums scan(Expr value) const {
    return BlockScan(block,
                     block.shared.viewAs({"sums"}, value.getType()))(value);
  }

  Expr addToCount(Expr digit, Expr amount) const;
  Expr rankAmong(Expr peers, Expr digit) const;
  SmallVector<Expr> rank(ArrayRef<Expr> keys) const;
  Tally readTable() const;
  Expr countAlone() const;
  void pad() const;
  void writeTotals(Expr total, Expr padded, BlockScan::Sums sums) const;
  Expr placeWarps(Tally tally) const;
  Expr isMisplaced(Expr inTile) const;
  Expr writeRuns(Expr count) const;
  void mend(Expr count) const;
  void writePositions(ArrayRef<Expr> places, ArrayRef<Expr> indices,
                      Expr end) const;
  void clearShared() const;
  void sortTile() const;

  const RadixSort &sort;
  const Pass pass;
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
  /// For each warp, 16 bits for each digit, and for the dropped samples.
  Array pairs;
  /// For each digit: from a place in the tile to one in the output.
  Array shifts;
  /// The tile starts at 1, so that every sample has one before it.
  SortedItems staged;
};

//===----------------------------------------------------------------------===//
// Ranking in a warp
//===----------------------------------------------------------------------===//

/// Returns the old word, which also has the other warp's count.
Expr RadixSort::Scatter::addToCount(Expr digit, Expr amount) const {
  return e.emit<AtomicFetchAddOp>(
      i32, Scope::Block, amount << half, pairs,
      (warp / 2 * kCounters + digit).to(e.getIndexType()));
}

/// `peers` are the lanes that have the digit. The last adds for them all.
Expr RadixSort::Scatter::rankAmong(Expr peers, Expr digit) const {
  Expr leader = peers.bitWidth() - 1,
       before = e.emit<math::CtPopOp>(peers & ((e.i32(1) << lane) - 1));
  Expr old = e.valueIf(
      lane == leader, [&] { return addToCount(digit, before + 1); }, e.i32(0));
  return (readLane(block, old, leader) >> half) + before;
}

/// For each key, a word with its digit above the number of the warp's earlier
/// keys that have that digit.
SmallVector<Expr> RadixSort::Scatter::rank(ArrayRef<Expr> keys) const {
  SmallVector<Expr> digits = llvm::map_to_vector(keys, [&](Expr key) {
    return (key != kNoKey).select(pass.getDigit(key), kDropped);
  });
  auto rankEach = [&](function_ref<Expr(Expr digit)> getRank) {
    // The pin keeps LLVM from holding the two halves in a register each.
    return llvm::map_to_vector(digits, [&](Expr digit) {
      return e.emit<PinOp>(digit << 16 | (getRank(digit) & 0xffff));
    });
  };
  auto byVotes = [&](Expr digit) {
    return rankAmong(e.emit<WarpMatchBitsOp>(digit, Shape::kDigitBits + 1),
                     digit);
  };
  if (!mayRankByAtomics)
    return rankEach(byVotes);

  auto byAtomic = [&](Expr digit) {
    return addToCount(digit, e.i32(1)) >> half;
  };
  auto byMatch = [&](Expr digit) {
    return rankAmong(e.emit<WarpMatchOp>(digit, e.i32(-1)), digit);
  };
  Expr collides =
      readLane(block, digits.back(), (lane + 1) % kWarpSize) == digits.back();
  SmallVector<Variable> words = e.variables(digits);
  e.when(
      e.emit<math::CtPopOp>(block.ballot(collides)) <= kMostCollisions,
      [&] { setValues(words, rankEach(byAtomic)); },
      [&] { setValues(words, rankEach(byMatch)); });
  return getValues(words);
}

//===----------------------------------------------------------------------===//
// Where each digit goes
//===----------------------------------------------------------------------===//

RadixSort::Scatter::Tally RadixSort::Scatter::readTable() const {
  Variable total = e.variable(e.i32(0)), earlier = e.variable(e.i32(0));
  Expr row = thread.to(e.getIndexType()) * pass.tiles;
  auto sumTiles = [&] {
    loopInMaskedBatches(
        e, e.index(0), pass.tiles, 1, Shape::kFewTiles,
        [&](Expr tile) { return pass.table.load(row + tile); },
        [&](Expr count, Expr tile) {
          total.set(total.get() + count);
          earlier.set(earlier.get() + (tile < pass.tile).select(count, 0));
        });
  };
  e.when(isDigit, [&] {
    e.when(pass.tiles <= Shape::kFewTiles, sumTiles, [&] {
      total.set(pass.totals.load(thread));
      earlier.set(pass.table.load(row + pass.tile.min(pass.tiles - 1)));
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
  Expr own = (pass.tile - pass.tiles) * kThreads + block.thread,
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
  Expr isFirstBlock = pass.tile == 0;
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
      Expr first = pass.tile * kThreads + block.thread;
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
    Expr both = pairs.load(thread + pair * kCounters),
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
  // The tile's first place in shared memory stays empty.
  Expr start = getHigh(both.before) + 1;
  // The product adds the start to both halves of a word.
  e.when(isDigit, [&] {
    for (auto [pair, sums] : llvm::enumerate(before))
      pairs.store(thread + pair * kCounters, sums + start * 0x10001);
  });
  shifts.store(thread, both.before.to(i32) + tally.earlier - start);
  writeTotals(tally.total, padded, {both.before.to(i32), both.total.to(i32)});
  return getHigh(both.total);
}

//===----------------------------------------------------------------------===//
// Moving the tile
//===----------------------------------------------------------------------===//

/// Whether a sample belongs before the one that precedes it. The tile must be
/// in the order of all the digits so far, and then of any indices.
Expr RadixSort::Scatter::isMisplaced(Expr inTile) const {
  Type type = sort.shape.key, i64 = e.getI64Type();
  Expr sortedBits = ((pass.mask + 1).to(type) << pass.shift.to(type)) - 1;
  auto getOrder = [&](Expr place) {
    Expr bits = staged.keys.load(place) & sortedBits;
    return sort.readItem
               ? bits
               : bits.to(i64) << 32 | staged.payloads.load(place).to(i64);
  };
  return getOrder(inTile) < getOrder(inTile - 1);
}

/// Returns whether the thread saw a misplaced sample.
Expr RadixSort::Scatter::writeRuns(Expr count) const {
  Variable isWrong = e.variable(e.boolean(false));
  auto forEachPlace =
      [&](function_ref<void(Expr place, const SortItem &)> write) {
        loopInBatches(
            e, thread + 1, count + 1, kThreads, Shape::kWritesInFlight,
            [&](Expr inTile) -> SortItem {
              if (checksOrder())
                isWrong.set(isWrong.get() | isMisplaced(inTile));
              return {{},
                      staged.keys.load(inTile),
                      sort.shape.payload ? staged.payloads.load(inTile)
                                         : Expr()};
            },
            [&](const SortItem &item, Expr inTile) {
              write(shifts.load(pass.getDigit(item.key)) + inTile, item);
            });
      };
  auto toScratch = [&] {
    forEachPlace([&](Expr place, const SortItem &item) {
      e.when(pass.storesKeys, [&] { pass.sorted.keys.store(place, item.key); });
      if (sort.shape.payload)
        pass.sorted.payloads.store(place, item.payload);
    });
  };
  auto toOutputs = [&] {
    forEachPlace([&](Expr place, const SortItem &item) {
      storeIfWanted(outputs->order, place, item.payload);
      if (pass.source &&
          (outputs->counts || outputs->offsets || outputs->tileBins))
        pass.sorted.keys.store(place, item.key);
    });
  };
  e.when(pass.isFinal, toOutputs, toScratch);
  return isWrong.get();
}

/// Puts the tile in order by an odd-even transposition sort. If only the lanes
/// of one atomic were served out of order, 32 steps are enough; the caller
/// checks.
void RadixSort::Scatter::mend(Expr count) const {
  auto swapWithPrevious = [&](Expr inTile) {
    for (const Array &array : {staged.keys, staged.payloads}) {
      if (!Value(array))
        continue;
      Expr own = array.load(inTile);
      array.store(inTile, array.load(inTile - 1));
      array.store(inTile - 1, own);
    }
  };
  e.loopRolled(e.i32(kWarpSize), [&](Expr step) {
    e.loop(thread * 2 + step % 2 + 2, count + 1, 2 * kThreads,
           [&](Expr inTile) {
             e.when(isMisplaced(inTile), [&] { swapWithPrevious(inTile); });
           });
    block.syncBlock();
  });
  if (outputs && outputs->position)
    e.loop(thread + 1, pass.isFinal.select(count + 1, 0), kThreads,
           [&](Expr inTile) {
             outputs->position->store(
                 staged.payloads.load(inTile),
                 shifts.load(pass.getDigit(staged.keys.load(inTile))) + inTile);
           });
}

/// Writes the outputs that do not go through shared memory. Each of `places`
/// has a digit above a place in the tile.
void RadixSort::Scatter::writePositions(ArrayRef<Expr> places,
                                        ArrayRef<Expr> indices,
                                        Expr end) const {
  for (size_t item : llvm::seq(places.size())) {
    Expr digit = places[item] >> 16, index = indices[item];
    auto keep = [&] {
      Expr place = shifts.load(digit) + (places[item] & 0xffff);
      e.when(pass.isFinal,
             [&] { storeIfWanted(outputs->position, index, place); });
      if (!isStaged())
        storeIfWanted(outputs->order, place, index);
    };
    e.when(digit != kDropped, keep, [&] {
      if (!pass.source)
        e.when(index < end.to(i32),
               [&] { storeIfWanted(outputs->position, index, e.i32(-1)); });
    });
  }
}

/// Zeroes the warps' counts, which are a few more than a multiple of the
/// threads, and the empty place before the tile.
void RadixSort::Scatter::clearShared() const {
  for (int64_t pair : llvm::seq(kWarps / 2))
    pairs.store(thread + pair * kThreads, 0);
  e.when(thread < kWarps / 2,
         [&] { pairs.store(thread + kWarps / 2 * kThreads, 0); });
  if (checksOrder())
    e.when(thread == 0, [&] {
      for (const Array &array : {staged.keys, staged.payloads})
        if (Value(array))
          array.store(thread, 0);
    });
}

void RadixSort::Scatter::sortTile() const {
  Expr tile = (isAlone() ? e.index(0) : pass.tile) * (items * kThreads),
       end = sort.countSamples(pass);
  // A warp has neighbouring samples, so that its ranks are in their order.
  Expr first = tile + (warp * (items * kWarpSize) + lane).to(tile.getType());
  auto readAll = [&](Type type, function_ref<Expr(Expr sample)> read) {
    return readSeveral(
        e, type, first, kWarpSize, items, end,
        isAlone() ? e.boolean(false) : tile + items * kThreads <= end, read);
  };
  SmallVector<Expr> keys = readAll(sort.shape.key, [&](Expr sample) {
    return sort.readKey(block, pass, sample);
  });
  Tally tally = isAlone() ? Tally() : readTable();
  clearShared();
  block.syncBlock();
  SmallVector<Expr> places = rank(keys);
  block.syncBlock();
  Expr count = placeWarps(tally);
  block.syncBlock();

  SmallVector<Expr> payloads;
  if (!pass.source && !sort.readItem)
    for (int64_t item : llvm::seq(items))
      payloads.push_back(first.to(i32) + item * kWarpSize);
  else if (sort.shape.payload)
    payloads = readAll(sort.shape.payload, [&](Expr sample) {
      return pass.source ? pass.source->payloads.load(sample)
                         : sort.readItem(block, pass.entry, sample).payload;
    });
  SmallVector<Expr> inTile;
  for (auto [key, place] : llvm::zip(keys, places)) {
    Expr digit = place >> 16;
    place = place + (pairs.load(warp / 2 * kCounters + digit) >> half & 0xffff);
    // A sample that is dropped goes to the thread's spare place, which costs
    // less than a branch.
    inTile.push_back(
        (digit != kDropped)
            .select(place & 0xffff, thread + items * kThreads + 1));
    if (isStaged())
      staged.keys.store(inTile.back(), key);
  }
  if (outputs && (outputs->position || !isStaged()))
    e.when(pass.source ? pass.isFinal : e.boolean(true),
           [&] { writePositions(places, payloads, end); });
  if (!isStaged())
    return;
  for (auto [place, payload] : llvm::zip(inTile, payloads))
    staged.payloads.store(place, payload);
  block.syncBlock();
  if (!checksOrder()) {
    writeRuns(count);
    return;
  }
  e.loopWhile(
      [&] {
        return holdsForAnyInBlock(block, writeRuns(count),
                                  block.shared.view({"of warps"}));
      },
      [&] { mend(count); });
}

void RadixSort::Scatter::emit() {
  auto onlyCount = [&] {
    if (!pass.source && !outputs)
      e.when(pass.tile == 0, [&] {
        Expr total = readTable().total;
        writeTotals(total, total, scan(total));
      });
  };
  block.shared.viewAll();
  e.when(
      pass.padders.getConstant() == 0 ? e.boolean(true)
                                      : pass.tile < pass.tiles,
      [&] { e.when(sort.mustSort(), [&] { sortTile(); }, onlyCount); },
      [&] { pad(); });
}

void RadixSort::scatter(const Pass &pass, int64_t items) {
  bool isAlone = !Value(pass.table);
  launcher.launch(
      {isAlone ? "sort_block" : "scatter_digits",
       {kThreads, entries * pass.tiles + pass.padders},
       shape.getScatterShared(items),
       isAlone ? 1 : shape.getBlocksPerSM(items),
       /*readsInput=*/!pass.source},
      [&](Kernel &kernel) { Scatter(*this, pass, items, kernel).emit(); });
}
