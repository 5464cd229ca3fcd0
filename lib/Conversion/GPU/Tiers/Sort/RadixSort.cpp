//===- RadixSort.cpp - A stable sort of ids, a digit at a time ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A pass sorts by one digit, the lowest first. Each block has a part of the
// input:
//
//   count:    table[digit][part] = the part's samples with that digit
//   scan:     running sums along the parts, unless they are few
//   scatter:  for each tile of the part, in order:
//               a warp ranks its samples among those with the same digit
//               scan the warps' counts, for each sample's place in the tile
//               move the tile to shared memory, and write its runs
//
// The tiers' TileSort takes its places from atomics, and so is not stable.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Sort/RadixSort.h"

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Scan/Scan.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

using Shape = RadixSortShape;

static constexpr int64_t kThreads = Shape::kThreads, kWarps = Shape::kWarps,
                         kDigits = Shape::kDigits;
/// The key of a sample that is dropped.
static constexpr int64_t kNoKey = -1;

struct RadixSort::Pass {
  Expr getDigit(Expr key) const { return key >> shift & mask; }

  /// Of a key's digit, as i32. `digits` is the number that occur.
  Expr shift, mask, digits;
  /// Null in the first pass, which reads the op's input.
  const SortedIds *source = nullptr;
  SortedIds sorted = {};
  /// Whether it writes `order` and `position`; and whether all the outputs.
  Expr isFinal = {}, isOnly = {};
  /// With no table, there is one tile.
  Array table = {}, totals = {};
  Expr parts = {}, share = {};
  /// The further blocks that only fill the padding and the tile bins.
  Expr padders = {};
};

RadixSort::RadixSort(Launcher &launcher, const Shape &shape,
                     ItemReader readItem)
    : passes(launcher.compute(shape.getPasses())), launcher(launcher),
      e(launcher.e), shape(shape), readItem(readItem),
      samples(launcher.compute(shape.samples)),
      bins(launcher.compute(shape.bins)),
      outputs(launcher.call.host.sorting ? &*launcher.call.host.sorting
                                         : nullptr) {}

RadixSort::RadixSort(Launcher &launcher)
    : RadixSort(launcher,
                Shape::ofIndices(launcher.call.workload, launcher.variant),
                nullptr) {}

/// Where a block's part begins and ends, among the samples of the pass.
std::pair<Expr, Expr> RadixSort::getPart(const Pass &pass, Expr block) const {
  Expr all = pass.source
                 ? pass.source->kept.load(e.index(0)).to(e.getIndexType())
                 : samples;
  Expr first = block * pass.share;
  return {first, (first + pass.share).min(all)};
}

Expr RadixSort::readKey(Kernel &kernel, const Pass &pass, Expr sample) const {
  return pass.source ? pass.source->bins.load(sample) : readBin(kernel, sample);
}

/// For the kernels after the first.
Expr RadixSort::mustSort() const {
  return Value(isUnsorted) ? isUnsorted.load(e.index(0)) != 0 : e.boolean(true);
}

Expr RadixSort::readBin(Kernel &kernel, Expr sample) const {
  if (readItem) {
    SortItem item = readItem(kernel, sample);
    return item.keep.select(item.bin, kNoKey);
  }
  Update update =
      kernel.binner.evaluate(launcher.call.input.load(e.index(0), sample))
          .front();
  return update.keep.select(update.bin, kNoKey);
}

/// Reads `count` samples, `step` apart, of which those from `end` on give no
/// key. If `areInside`, none does, and the addresses are a constant apart.
static SmallVector<Expr> readSeveral(Emitter &e, Type type, Expr first,
                                     int64_t step, int64_t count, Expr end,
                                     Expr areInside,
                                     function_ref<Expr(Expr sample)> read) {
  SmallVector<Variable> values =
      e.variables(SmallVector<Expr>(count, e.constant(type, kNoKey)));
  auto readAll = [&](bool checks) {
    Expr left = (end.max(first) - first).to(e.getI32Type());
    for (int64_t number : llvm::seq(count)) {
      e.when(checks ? left > number * step : e.boolean(true),
             [&] { values[number].set(read(first + number * step)); });
    }
  };
  e.when(areInside, [&] { readAll(false); }, [&] { readAll(true); });
  return getValues(values);
}

void RadixSort::countDigits(const Pass &pass) {
  int64_t depth = outputs ? *launcher.variant.items : Shape::kLoadsInFlight;
  Step step{"count_digits",
            {kThreads, pass.parts},
            getDigitCounters(e.getContext(), kDigits),
            Shape::kBlocksPerSM,
            /*readsInput=*/!pass.source};
  bool checksOrder = Value(isUnsorted) && !pass.source;
  auto count = [&](Kernel &kernel) {
    DigitCounters counts(kernel);
    kernel.syncBlock();
    std::pair<Expr, Expr> part = getPart(pass, kernel.block);
    Expr begin = part.first + kernel.thread, end = part.second;
    Variable descends = e.variable(e.boolean(false));
    auto read = [&](Expr sample) {
      Expr key = readKey(kernel, pass, sample);
      if (checksOrder)
        descends.set(descends.get() |
                     (key < readBin(kernel, sample.max(1) - 1)));
      return key;
    };
    e.loop(begin, end, kThreads * depth, [&](Expr first) {
      Expr fits = first + (depth - 1) * kThreads < end;
      for (Expr key : readSeveral(e, e.getI32Type(), first, kThreads, depth,
                                  end, fits, read))
        e.when(key != kNoKey, [&] { counts.add(pass.getDigit(key)); });
    });
    kernel.syncBlock();
    e.when(kernel.thread < pass.digits.to(e.getIndexType()), [&] {
      pass.table.store(kernel.thread * pass.parts + kernel.block,
                       counts.read(kernel.thread));
    });
    if (checksOrder)
      e.when((kernel.ballot(descends.get()) != 0) & (kernel.getLane() == 0),
             [&] {
               Expr word = e.index(0);
               e.when(e.emit<AtomicLoadOp>(e.getI32Type(), Scope::Device,
                                           isUnsorted, word) == 0,
                      [&] {
                        AtomicMaxOp::create(e, Scope::Device, e.i32(1),
                                            isUnsorted, word);
                      });
             });
  };
  launcher.launch(step, [&](Kernel &kernel) {
    e.when(pass.source ? mustSort() : e.boolean(true), [&] { count(kernel); });
  });
}

/// Replaces each count in the table with the sum of those of the earlier parts.
void RadixSort::scanParts(const Pass &pass) {
  auto read = [&](Kernel &, Expr digit, Expr part) {
    return e.valueIf(
        part < pass.parts,
        [&] { return pass.table.load(digit * pass.parts + part); }, e.i32(0));
  };
  auto write = [&](Expr digit, Expr part, Expr before, Expr count) {
    pass.table.store(digit * pass.parts + part, before);
    e.when(part + 1 == pass.parts,
           [&] { pass.totals.store(digit, before + count); });
  };
  scanInBlocks(launcher, "scan_parts", kThreads,
               {e.getI32Type(), pass.digits.to(e.getIndexType()), pass.parts,
                read, write},
               /*parts=*/e.index(1));
}

//===----------------------------------------------------------------------===//
// The kernel that moves the samples
//===----------------------------------------------------------------------===//

/// All its numbers are i32. A thread stands for the digit of its own number.
class RadixSort::Scatter {
public:
  Scatter(const RadixSort &sort, const Pass &pass, int64_t items, Kernel &block)
      : sort(sort), pass(pass), items(items), block(block), e(block.e),
        i32(e.getI32Type()), outputs(sort.outputs),
        thread(block.thread.to(i32)), warp(thread / kWarpSize),
        lane(block.getLane()), isDigit(thread < pass.digits),
        pairs(block.shared.view({"warp counts"})),
        counters(block.shared.viewAs({"warp counts"}, e.getI16Type())),
        shifts(block.shared.view({"shifts"})),
        scan(block, block.shared.view({"sums"})), cursor(e.variable(e.i32(0))) {
  }

  void emit();

private:
  bool isAlone() const { return !Value(pass.table); }
  /// Few samples are quicker written as they are.
  bool isStaged() const { return items > 1; }
  Expr rank(Expr key) const;
  std::pair<Expr, Expr> readTable() const;
  BlockScan::Sums placeDigits(Expr total, Expr earlier);
  Expr countAlone() const;
  void pad() const;
  void sortPart();
  Expr placeWarps();
  void writeRuns(Expr count);
  void sortTile(Expr tile, Expr end);

  const RadixSort &sort;
  const Pass &pass;
  int64_t items;
  Kernel &block;
  Emitter &e;
  Type i32;
  const Sorting *outputs;
  Expr thread, warp, lane, isDigit;
  /// For each warp, an i16 for each digit.
  Array pairs, counters;
  /// For each digit: from a place in the tile to one in the output.
  Array shifts;
  BlockScan scan;
  /// Where the block's next sample with the thread's digit goes.
  Variable cursor;
};

/// Ranks a key in its warp. The result has its digit in the high half, and in
/// the low half the number of the warp's earlier keys with that digit.
Expr RadixSort::Scatter::rank(Expr key) const {
  Expr isKept = key != kNoKey,
       digit = isKept.select(pass.getDigit(key), kDigits);
  Expr peers = e.emit<WarpMatchBitsOp>(digit, Shape::kDigitBits + 1);
  Expr leader = peers.bitWidth() - 1, half = digit % 2 * 16;
  Expr before = e.emit<math::CtPopOp>(peers & ((e.i32(1) << lane) - 1));
  Variable old = e.variable(e.i32(0));
  e.when(isKept & (lane == leader), [&] {
    Expr pair = warp * (kDigits / 2) + digit / 2;
    old.set(e.emit<AtomicFetchAddOp>(i32, Scope::Block, (before + 1) << half,
                                     pairs, pair.to(e.getIndexType())));
  });
  Expr earlier = (readLane(block, old.get(), leader) >> half & 0xffff) + before;
  return e.emit<PinOp>(digit % kDigits << 16 | earlier);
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
  Expr total = isAlone() ? countAlone() : readTable().first,
       align = outputs->align.to(i32), padded = total.roundUp(align),
       none = e.i32(-1);
  BlockScan::Sums sums = scan(padded);
  Array ends = shifts, fullEnds = pairs;
  ends.store(thread, sums.before + padded);
  fullEnds.store(thread, sums.before + total);
  block.syncBlock();

  Type index = e.getIndexType();
  Expr own = (block.block - pass.parts) * kThreads + block.thread,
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

/// `earlier` is how many of the digit's samples earlier blocks have.
BlockScan::Sums RadixSort::Scatter::placeDigits(Expr total, Expr earlier) {
  Expr padded =
      outputs ? total.roundUp(pass.isOnly.select(outputs->align.to(i32), 1))
              : total;
  BlockScan::Sums sums = scan(padded);
  cursor.set(sums.before + earlier);
  Expr isFirstBlock = block.block == 0;
  if (!pass.source && !isAlone())
    e.when(isFirstBlock & (thread == 0),
           [&] { pass.sorted.kept.store(e.index(0), sums.total); });
  if (!outputs)
    return sums;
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
             pass.parts * kThreads,
             [&](Expr place) { outputs->order->store(place, e.i32(-1)); });
    });
  return sums;
}

/// The samples that have the thread's digit: all, and those of earlier blocks.
std::pair<Expr, Expr> RadixSort::Scatter::readTable() const {
  Variable total = e.variable(e.i32(0)), earlier = e.variable(e.i32(0));
  Expr row = block.thread * pass.parts;
  auto sumParts = [&] {
    for (int64_t number : llvm::seq(Shape::kFewParts)) {
      Expr part = e.index(number),
           count = pass.table.load(row + part.min(pass.parts - 1));
      total.set(total.get() + (part < pass.parts).select(count, 0));
      earlier.set(earlier.get() + (part < block.block).select(count, 0));
    }
  };
  e.when(isDigit, [&] {
    e.when(pass.parts <= Shape::kFewParts, sumParts, [&] {
      total.set(pass.totals.load(thread));
      earlier.set(pass.table.load(row + block.block.min(pass.parts - 1)));
    });
  });
  return {total.get(), earlier.get()};
}

/// Turns each warp's counts into the places of its first samples, and returns
/// the tile's samples.
Expr RadixSort::Scatter::placeWarps() {
  SmallVector<Expr> before{e.i32(0)};
  for (int64_t other : llvm::seq(kWarps))
    before.push_back(before.back() +
                     counters.load(thread + other * kDigits).to(i32));
  Expr count = before.pop_back_val();
  Variable start = e.variable(e.i32(0)), total = e.variable(e.i32(0));
  auto note = [&](BlockScan::Sums sums) {
    start.set(sums.before);
    total.set(sums.total);
  };
  if (isAlone()) {
    // With no padding, a place in the tile is that in the output.
    BlockScan::Sums inOutput = placeDigits(count, e.i32(0));
    if (isStaged())
      e.when(
          outputs->align == 1, [&] { note(inOutput); },
          [&] {
            block.syncBlock();
            note(scan(count));
          });
  } else {
    note(scan(count));
  }
  e.when(isDigit, [&] {
    for (auto [other, sum] : llvm::enumerate(before))
      counters.store(thread + other * kDigits,
                     (start.get() + sum).to(e.getI16Type()));
  });
  shifts.store(thread, cursor.get() - start.get());
  cursor.set(cursor.get() + count);
  return total.get();
}

void RadixSort::Scatter::writeRuns(Expr count) {
  Array keys = block.shared.view({"keys"}),
        payloads = block.shared.view({"payloads"});
  auto forEachPlace =
      [&](function_ref<void(Expr place, Expr key, Expr payload)> write) {
        loopInBatches(
            e, thread, count, kThreads, Shape::kWritesInFlight,
            [&](Expr inTile) { return keys.load(inTile); },
            [&](Expr key, Expr inTile) {
              write(shifts.load(pass.getDigit(key)) + inTile, key,
                    payloads.load(inTile));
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
}

void RadixSort::Scatter::sortTile(Expr tile, Expr end) {
  // A warp has neighbouring samples, so that its ranks are in their order.
  Expr first = tile + (warp * (items * kWarpSize) + lane).to(tile.getType());
  auto readAll = [&](Type type, function_ref<Expr(Expr sample)> read) {
    return readSeveral(
        e, type, first, kWarpSize, items, end,
        isAlone() ? e.boolean(false) : tile + items * kThreads <= end, read);
  };
  SmallVector<Expr> keys = readAll(
      i32, [&](Expr sample) { return sort.readKey(block, pass, sample); });
  for (int64_t step : llvm::seq(kWarps / 2))
    pairs.store(thread + step * kThreads, 0);
  block.syncBlock();
  auto ranks = llvm::map_to_vector(keys, [&](Expr key) { return rank(key); });
  block.syncBlock();
  Expr count = placeWarps();
  block.syncBlock();

  Array stagedKeys = block.shared.view({"keys"}),
        stagedPayloads = block.shared.view({"payloads"});
  SmallVector<Expr> places, payloads;
  for (auto [key, ranked] : llvm::zip(keys, ranks)) {
    Expr inTile = counters.load(warp * kDigits + (ranked >> 16)).to(i32) +
                  (ranked & 0xffff);
    // A sample that is dropped goes to the thread's spare place, which costs
    // less than a branch.
    inTile = (key != kNoKey).select(inTile, thread + items * kThreads);
    places.push_back(e.emit<PinOp>((ranked & ~0xffff) | inTile));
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
  if (!isStaged())
    return forEachKept(
        [&](Expr index, Expr place) {
          storeIfWanted(outputs->order, place, index);
        },
        [](Expr) {});
  for (auto [place, payload] : llvm::zip(places, payloads))
    stagedPayloads.store(place & 0xffff, payload);
  block.syncBlock();
  writeRuns(count);
}

void RadixSort::Scatter::sortPart() {
  if (isAlone())
    return sortTile(e.index(0), sort.samples);
  auto [total, earlier] = readTable();
  placeDigits(total, earlier);
  std::pair<Expr, Expr> part = sort.getPart(pass, block.block);
  bool wantsPlaces = !outputs || outputs->order || outputs->position;
  e.when(wantsPlaces ? e.boolean(true) : !pass.isOnly, [&] {
    e.loop(part.first, part.second, items * kThreads,
           [&](Expr tile) { sortTile(tile, part.second); });
  });
}

void RadixSort::Scatter::emit() {
  e.when(
      pass.padders.getConstant() == 0 ? e.boolean(true)
                                      : block.block < pass.parts,
      [&] { sortPart(); }, [&] { pad(); });
}

//===----------------------------------------------------------------------===//
// The launches
//===----------------------------------------------------------------------===//

void RadixSort::scatter(const Pass &pass, int64_t items) {
  bool isAlone = !Value(pass.table);
  launcher.launch({isAlone ? "sort_block" : "scatter_digits",
                   {kThreads, pass.parts + pass.padders},
                   shape.getScatterShared(items),
                   isAlone   ? 1
                   : outputs ? *launcher.variant.blocksPerSM
                             : Shape::kBlocksPerSM,
                   /*readsInput=*/!pass.source},
                  [&](Kernel &kernel) {
                    // The first block of the first pass notes how many samples
                    // are kept.
                    e.when(pass.source ? mustSort()
                                       : (kernel.block == 0) | mustSort(),
                           [&] { Scatter(*this, pass, items, kernel).emit(); });
                  });
}

/// For a sort that has one pass.
Expr RadixSort::countPadders() const {
  Expr needed = e.boolean(outputs->tileBins.has_value());
  if (outputs->order)
    needed = needed | (outputs->align != 1);
  return needed.select(launcher.compute(shape.getPadders()), 0);
}

void RadixSort::sortInBlock(int64_t items) {
  Pass pass{e.i32(0), e.i32(kDigits - 1), bins.to(e.getI32Type())};
  pass.isFinal = pass.isOnly = e.boolean(true);
  pass.parts = e.index(1);
  pass.padders = countPadders();
  scatter(pass, items);
}

void RadixSort::run(const Pass &pass) {
  countDigits(pass);
  e.when(pass.parts > Shape::kFewParts, [&] { scanParts(pass); });
  Expr taken = launcher.compute(shape.getItems());
  for (int64_t items : shape.getItemChoices())
    e.when(taken == items, [&] { scatter(pass, items); });
}

SortedIds RadixSort::sort() {
  Type i32 = e.getI32Type();
  auto getSorted = [&](Expr number) -> SortedIds {
    Expr first = number % 2 * samples;
    return {launcher.getScratch({"sorted bins"}).slice(first, samples),
            launcher.getScratch({"sorted payloads"}).slice(first, samples),
            launcher.getScratch({"kept"})};
  };
  // The digits are as equal in width as they can be.
  Expr bits = (bins - 1).bitWidth().ceilDiv(passes).to(i32),
       mask = (e.i32(1) << bits) - 1;
  Expr share = launcher.compute(shape.getShare()),
       parts = launcher.compute(shape.getParts());
  auto getPass = [&](Expr number) -> Pass {
    Expr shift = number.to(i32) * bits;
    return {shift,
            mask,
            ((bins - 1).to(i32) >> shift).min(mask) + 1,
            /*source=*/nullptr,
            getSorted(number),
            /*isFinal=*/e.boolean(false),
            /*isOnly=*/e.boolean(false),
            launcher.getScratch({"part counts"}),
            launcher.getScratch({"digit counts"}),
            parts,
            share,
            /*padders=*/e.index(0)};
  };
  Pass first = getPass(e.index(0));
  if (outputs) {
    first.isFinal = first.isOnly = passes == 1;
    first.padders = first.isOnly.select(countPadders(), 0);
  }
  run(first);
  e.when(passes > 1, [&] {
    e.loop(1, passes, 1, [&](Expr number) {
      Pass pass = getPass(number);
      SortedIds source = getSorted(number - 1);
      pass.source = &source;
      if (outputs)
        pass.isFinal = (number == passes - 1) & (outputs->align == 1);
      run(pass);
    });
  });
  return getSorted(passes - 1);
}
