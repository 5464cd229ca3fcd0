//===- FoldKernels.cpp - The kernels of histo.segment ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Wide rows are put in the order of their bins, so that a thread combines a run
// of them in registers. For narrow ones that costs more than atomics do. There
// a thread keeps one column of its most frequent bin in registers.
//
//===----------------------------------------------------------------------===//

#include "GPU/AfterCount/FoldKernels.h"

#include "GPU/Combiner/SlotCache.h"
#include "Planning/Parts/Counters.h"
#include "histo/IR/Chips.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kThreads = 512, kVectorBytes = 16;
static constexpr int64_t kGatherThreads = 256, kGatherBlocksPerSM = 4;
/// What a thread loads together, of sorted rows and of others.
static constexpr int64_t kStripsInFlight = 4, kElementsInFlight = 8;
/// The sorted rows that a thread takes. Each stretch ends in an atomic.
static constexpr int64_t kLongestStretch = 128;
/// The shared memory for a block's totals. Sums of f32 take twice as much,
/// since they are kept in f64.
static constexpr int64_t kSharedBytes = 48 << 10;
/// The totals that a block caches, if it cannot hold all.
static constexpr int64_t kCacheSlots = 2048;
/// The misses that a thread's bin outlasts.
static constexpr int64_t kMostCredit = 8;

static int64_t getBytes(const Matrix &matrix) {
  return getStorageBytes(matrix.elements.getElementType());
}

BufferList FoldKernels::declareTotals(int64_t cells) const {
  BufferList shared;
  for (size_t number : llvm::seq(totals.size()))
    shared.push_back(
        {{"totals", number}, totals[number].getStateType(), cells});
  return shared;
}

SmallVector<Array> FoldKernels::clearTotals(ThreadBlock &block,
                                            Expr cells) const {
  SmallVector<Array> arrays;
  for (size_t number : llvm::seq(totals.size()))
    arrays.push_back(block.shared.view({"totals", number}));
  block.forEachInBlock(cells, [&](Expr cell) {
    for (auto [array, identity] : llvm::zip(arrays, totals.getIdentity()))
      array.store(cell, identity);
  });
  block.syncBlock();
  return arrays;
}

void FoldKernels::mergeInShared(ArrayRef<Array> arrays, Expr cell,
                                const State &state) const {
  for (auto [number, array] : llvm::enumerate(arrays))
    totals.mergeInto(number, Scope::Block, array, cell, state[number]);
}

static State loadState(ArrayRef<Array> arrays, Expr cell) {
  return llvm::map_to_vector<1>(
      arrays, [&](const Array &array) { return array.load(cell); });
}

void FoldKernels::mergeInto(Expr bin, Expr column, const State &state) const {
  for (auto [number, output] : llvm::enumerate(fold.outputs))
    totals.mergeInto(number, Scope::Device, output.elements,
                     output.locate(bin, column), state[number]);
}

//===----------------------------------------------------------------------===//
// Strips
//===----------------------------------------------------------------------===//

/// Emits `body` for the columns of a vector, if all rows are aligned to those,
/// and else for one.
void FoldKernels::withStripSize(function_ref<void(int64_t)> body) const {
  int64_t size = std::min<int64_t>(4, kVectorBytes / getBytes(rows.input));
  Expr areAligned = rows.width % size == 0;
  for (const Matrix &matrix :
       llvm::concat<const Matrix>(ArrayRef(rows.input), fold.outputs)) {
    Expr address = getAddress(e, matrix.elements, Value(matrix.origin));
    areAligned = areAligned & (matrix.columnStride == 1);
    areAligned = areAligned & (matrix.rowStride % size == 0);
    areAligned =
        areAligned &
        (address % std::min(size * getBytes(matrix), kVectorBytes) == 0);
  }
  e.when(areAligned, [&] { body(size); }, [&] { body(1); });
}

SmallVector<Expr> FoldKernels::loadStrip(Expr row, Expr column,
                                         int64_t size) const {
  const Matrix &input = rows.input;
  if (size == 1)
    return {input.load(row, column)};
  int64_t bits = 8 * getBytes(input);
  Value words = WideLoadOp::create(
      e, VectorType::get(size * bits / 32, e.getI32Type()), input.elements,
      input.locate(row, column), e.boolean(true));
  SmallVector<Expr> elements;
  for (int64_t first = 0; first < size * bits; first += bits) {
    Expr stored = (e.emit<vector::ExtractOp>(words, first / 32) >> first % 32)
                      .to(e.getIntegerType(bits));
    if (bits == 64)
      stored =
          stored |
          e.emit<vector::ExtractOp>(words, first / 32 + 1).to(stored.getType())
              << 32;
    elements.push_back(stored.fromStored(input.elements.getElementType()));
  }
  return elements;
}

void FoldKernels::storeStrip(Expr bin, Expr column, const Strip &strip) const {
  for (auto [number, output] : llvm::enumerate(fold.outputs)) {
    Type type = output.elements.getElementType();
    SmallVector<Value> values;
    for (const State &state : strip)
      values.push_back(state[number].to(type));
    if (values.size() == 1) {
      output.store(bin, column, e.wrap(values.front()));
      continue;
    }
    Value signless = e.castSign(
        output.elements,
        cast<MemRefType>(Value(output.elements).getType()).clone(type));
    size_t size =
        std::min<size_t>(values.size(), kVectorBytes / getBytes(output));
    for (size_t first = 0; first < values.size(); first += size)
      vector::StoreOp::create(
          e,
          vector::FromElementsOp::create(e, VectorType::get(size, type),
                                         ArrayRef(values).slice(first, size)),
          signless, Value(output.locate(bin, column + first)),
          /*nontemporal=*/false, llvm::Align(size * getBytes(output)));
  }
}

void FoldKernels::clear(int64_t size) {
  if (!fold.overwrites)
    return;
  Expr strips = rows.width / size;
  launches.forEach(getRole("clear"), rows.bins * strips, [&](Expr strip) {
    storeStrip(strip / strips, strip % strips * size,
               Strip(size, totals.getIdentity()));
  });
}

//===----------------------------------------------------------------------===//
// Rows in the order of their bins
//===----------------------------------------------------------------------===//

/// The stretch's first bin and its last go to `sink`, as other threads may
/// share them.
void FoldKernels::gatherStretch(const SortedIds &sorted, Expr first, Expr end,
                                Expr column, int64_t size, Sink sink) const {
  Type index = e.getIndexType();
  using Variables = SmallVector<SmallVector<Variable>>;
  Variables head, run;
  for (Variables *strip : {&head, &run})
    for (int64_t i = 0; i < size; ++i)
      strip->push_back(e.variables(totals.getIdentity()));
  Expr firstBin = sorted.bins.load(first);
  Variable bin = e.variable(firstBin);
  auto store = [&] {
    Strip strip;
    for (auto [offset, variables] : llvm::enumerate(run)) {
      State &state = strip.emplace_back(getValues(variables));
      if (!fold.overwrites)
        state =
            totals.merge(state, totals.fromUpdates(fold.outputs.front().load(
                                    bin.get().to(index), column + offset)));
    }
    storeStrip(bin.get().to(index), column, strip);
  };
  auto endRun = [&] {
    e.when(bin.get() != firstBin, store, [&] {
      for (auto [to, from] : llvm::zip(head, run))
        setValues(to, getValues(from));
    });
    for (ArrayRef<Variable> variables : run)
      setValues(variables, totals.getIdentity());
  };

  Expr last = (end - 1).to(e.getI32Type());
  constexpr int64_t depth = kStripsInFlight;
  e.loop(first, end, depth, [&](Expr start) {
    SmallVector<Expr> bins, indices;
    for (int64_t step : llvm::seq(depth)) {
      Expr place = (start + step).to(e.getI32Type()).min(last);
      bins.push_back(sorted.bins.load(place));
      indices.push_back(sorted.indices.load(place));
    }
    auto strips = llvm::map_to_vector(indices, [&](Expr row) {
      return loadStrip(row.to(index), column, size);
    });
    for (int64_t step : llvm::seq(depth)) {
      e.when(bins[step] != bin.get(), endRun);
      bin.set(bins[step]);
      for (auto [offset, variables] : llvm::enumerate(run)) {
        State old = getValues(variables),
              update = getState(strips[step][offset], bins[step].to(index),
                                column + offset);
        setValues(variables, select((start + step).to(e.getI32Type()) <= last,
                                    totals.merge(old, update), old));
      }
    }
  });
  auto mergeStrip = [&](Expr into, const Variables &strip) {
    for (auto [offset, variables] : llvm::enumerate(strip))
      sink(into.to(index), column + offset, getValues(variables));
  };
  mergeStrip(bin.get(), run);
  e.when(bin.get() != firstBin, [&] { mergeStrip(firstBin, head); });
}

void FoldKernels::mergeSorted(const SortedIds &sorted, const Parts *parts,
                              Expr first, Expr bin, Expr column,
                              const State &state) const {
  if (!parts)
    return mergeInto(bin, column, state);
  Expr part = first / parts->rows;
  e.when(
      sorted.bins.load(part * parts->rows).to(bin.getType()) == bin,
      [&] {
        totals.mergeInto(0, Scope::Device, parts->sums,
                         part * rows.width + column, state.front());
      },
      [&] { mergeInto(bin, column, state); });
}

/// A frequent bin has many whole blocks, so a block merges its first in shared
/// memory.
void FoldKernels::gatherInBlock(ThreadBlock &block, const SortedIds &sorted,
                                const Parts *parts, Expr stretch,
                                int64_t size) const {
  Type index = e.getIndexType();
  Expr strips = rows.width / size,
       kept = sorted.kept.load(e.index(0)).to(index),
       leader = block.block * kGatherThreads;
  auto getFirst = [&](Expr thread) { return thread / strips * stretch; };
  e.when(getFirst(leader) < kept, [&] {
    Expr shares = strips < kGatherThreads, cells = shares.select(rows.width, 0);
    Expr common =
        sorted.bins.load((getFirst(leader) + stretch).min(kept) - 1).to(index);
    SmallVector<Array> arrays = clearTotals(block, cells);
    Expr thread = leader + block.thread, first = getFirst(thread);
    e.when(first < kept, [&] {
      gatherStretch(
          sorted, first, (first + stretch).min(kept), thread % strips * size,
          size, [&](Expr bin, Expr column, const State &state) {
            e.when(
                shares & (bin == common),
                [&] { mergeInShared(arrays, column, state); },
                [&] { mergeSorted(sorted, parts, first, bin, column, state); });
          });
    });
    block.syncBlock();
    block.forEachInBlock(cells, [&](Expr column) {
      mergeSorted(sorted, parts, getFirst(leader), common, column,
                  loadState(arrays, column));
    });
  });
}

void FoldKernels::gather(const SortedIds &sorted, const Parts *parts) {
  withStripSize([&](int64_t size) {
    clear(size);
    Expr strips = rows.width / size;
    Expr stretch = (rows.count * strips /
                    (launches.countBlocks(kGatherBlocksPerSM) * kThreads))
                       .max(1)
                       .roundUp(2 * kStripsInFlight)
                       .min(kLongestStretch);
    launches.launch(
        getRole("gather"),
        {kGatherThreads,
         (rows.count.ceilDiv(stretch) * strips).ceilDiv(kGatherThreads)},
        kGatherBlocksPerSM / totals.size(),
        declareTotals(kGatherThreads * size), [&](ThreadBlock &block) {
          gatherInBlock(block, sorted, parts, stretch, size);
        });
  });
}

void FoldKernels::gatherInParts(const SortedIds &sorted, const Parts &parts) {
  Expr cells = parts.count * rows.width;
  launches.forEach("clear_parts", cells,
                   [&](Expr cell) { parts.sums.store(cell, 0); });
  gather(sorted, &parts);
  launches.forEach("merge_parts", cells, [&](Expr cell) {
    Type index = e.getIndexType();
    Expr first = cell / rows.width * parts.rows;
    e.when(first < sorted.kept.load(e.index(0)).to(index), [&] {
      mergeInto(sorted.bins.load(first).to(index), cell % rows.width,
                {parts.sums.load(cell)});
    });
  });
}

//===----------------------------------------------------------------------===//
// Rows as they come
//===----------------------------------------------------------------------===//

/// The bin in registers is chosen by a majority vote.
void FoldKernels::walkColumn(Expr first, Expr step, Expr column, int64_t depth,
                             Sink sink) const {
  Type index = e.getIndexType();
  Expr none = rows.bins.to(e.getI32Type());
  Variable held = e.variable(none), credit = e.variable(e.i32(0));
  SmallVector<Variable> sum = e.variables(totals.getIdentity());
  auto take = [&](Expr bin, Expr element) {
    State update = getState(element, bin.to(index), column),
          old = getValues(sum);
    auto hit = [&] {
      setValues(sum, totals.merge(old, update));
      credit.set((credit.get() + 1).min(kMostCredit));
    };
    e.when(bin == held.get(), hit, [&] {
      Expr stays = credit.get() != 0, leaving = stays.select(bin, held.get());
      held.set(stays.select(held.get(), bin));
      setValues(sum, select(stays, old, update));
      credit.set(credit.get().max(1) - 1);
      e.when(leaving < none, [&] {
        sink(leaving.to(index), column, select(stays, update, old));
      });
    });
  };
  e.loop(first, rows.count, step * depth, [&](Expr start) {
    SmallVector<std::pair<Expr, Expr>> loaded;
    for (int64_t ahead : llvm::seq(depth)) {
      Expr row = start + step * ahead, inside = row.min(rows.count - 1),
           bin = rows.readBin(inside).min(rows.bins).to(none.getType());
      loaded.emplace_back((row == inside).select(bin, none),
                          rows.input.load(inside, column));
    }
    for (const std::pair<Expr, Expr> &sample : loaded)
      e.when(sample.first < none, [&] { take(sample.first, sample.second); });
  });
  e.when(held.get() < none,
         [&] { sink(held.get().to(index), column, getValues(sum)); });
}

int64_t FoldKernels::getSharedCells(TargetAttr target, ArrayRef<Total> totals) {
  int64_t narrow = 0, wide = 0;
  for (const Total &total : totals) {
    int64_t bytes = getStorageBytes(total.getStateType());
    narrow += total.isF32Sum() ? sizeof(float) : bytes;
    wide += bytes;
  }
  return std::min(kSharedBytes / narrow,
                  target.getDevice().getSharedBytes(1) / wide);
}

void FoldKernels::scatterInBlock(ThreadBlock &block, Expr walkers) const {
  Expr cells = rows.bins * rows.width,
       copies = (e.index(getSharedCells(launches.target, fold.totals)) / cells)
                    .min(kWarpSize);
  SmallVector<Array> arrays = clearTotals(block, cells * copies);
  block.forEachInGrid(walkers * rows.width, [&](Expr thread) {
    Expr walker = thread / rows.width, copy = walker % copies * cells;
    walkColumn(walker, walkers, thread % rows.width, kElementsInFlight,
               [&](Expr bin, Expr column, const State &state) {
                 mergeInShared(arrays, copy + bin * rows.width + column, state);
               });
  });
  block.syncBlock();
  block.forEachInBlock(cells, [&](Expr cell) {
    SmallVector<Variable> sum = e.variables(totals.getIdentity());
    e.loop(cell, cells * copies, cells, [&](Expr copy) {
      setValues(sum, totals.merge(getValues(sum), loadState(arrays, copy)));
    });
    mergeInto(cell / rows.width, cell % rows.width, getValues(sum));
  });
}

/// The cache takes the frequent bins, on which atomics would queue.
void FoldKernels::scatterThroughCache(ThreadBlock &block, Expr walkers) const {
  SlotCache cache(block, totals, /*number=*/0, kCacheSlots, /*replicas=*/1);
  block.syncBlock();
  Type i32 = e.getI32Type();
  Expr hasKeys = rows.bins * rows.width <= kMaxBins,
       probe = e.i32(static_cast<int32_t>(kProbeMultipliers[0]));
  block.forEachInGrid(walkers * rows.width, [&](Expr thread) {
    // The cache needs the registers of the other half.
    walkColumn(thread / rows.width, walkers, thread % rows.width,
               kElementsInFlight / 2,
               [&](Expr bin, Expr column, const State &state) {
                 Expr key = bin.to(i32) * rows.width.to(i32) + column.to(i32);
                 e.when(!cache.tryAdd({0, key, hasKeys, state}, probe),
                        [&] { mergeInto(bin, column, state); });
               });
  });
  block.syncBlock();
  cache.flush(0, [&](const Update &update) {
    Expr cell = update.bin.to(e.getIndexType());
    mergeInto(cell / rows.width, cell % rows.width, update.state);
  });
}

void FoldKernels::scatter(bool isShared) {
  withStripSize([&](int64_t size) { clear(size); });
  Expr threads = (rows.count * rows.width)
                     .ceilDiv(kElementsInFlight)
                     .min(launches.countBlocks(2) * kThreads);
  if (isShared)
    threads = threads.min((rows.count / (rows.bins * 2)).max(1) * kThreads);
  Expr walkers = (threads / rows.width).max(1);
  Grid grid{kThreads, (walkers * rows.width).ceilDiv(kThreads).min(INT32_MAX)};
  BufferList shared;
  if (isShared)
    shared = declareTotals(getSharedCells(launches.target, fold.totals));
  else
    declareCache(shared, /*number=*/0, fold.totals, kCacheSlots,
                 /*replicas=*/1);
  launches.launch(getRole(isShared ? "share" : "scatter"), grid, 2, shared,
                  [&](ThreadBlock &block) {
                    isShared ? scatterInBlock(block, walkers)
                             : scatterThroughCache(block, walkers);
                  });
}
