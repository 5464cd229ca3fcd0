//===- Gather.cpp - Rows in the order of their bins -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   sort the indices of the rows by their bins, unless they are in order
//   for each stretch of the sorted rows, and each few columns, one thread:
//     load those columns of each row, and reduce each run of one bin
//     store a bin that lies inside the stretch
//     set aside a *head*, which goes on from the stretch before, and a *tail*
//   combine the heads of a very long bin in a tree
//   for each tail: add the heads that follow it, and store the bin
//
// No atomic touches a total. So each is stored once, and its updates are added
// in the same order in every run. An f32 sum drifts once it has taken a few
// hundred addends, but a stretch has fewer, and the heads are added in f64.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Sort/RadixSort.h"
#include "Planning/Tiers/Rows.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kChildren = GatherModel::kChildren;
/// The tree ends with a level that has no more nodes than this.
static constexpr int64_t kMostRoots = 4 * kChildren;
/// The bins that one thread clears if they are empty.
static constexpr int64_t kClearedBins = 8;

/// The states of the neighbouring columns that one thread has.
using Strip = SmallVector<State, 4>;

static bool storesVectors(const Call &call) {
  return call.variant.width > 1 &&
         llvm::all_of(call.host.op.getDpsInits(), [](Value output) {
           return cast<MemRefType>(output.getType()).getLayout().isIdentity();
         });
}

/// The elements of an output that one store writes.
static int64_t getStoredColumns(const Call &call, const RowMajor &output) {
  if (!storesVectors(call))
    return 1;
  return std::min(*call.variant.width,
                  kMaxLoadBytes /
                      getStorageBytes(output.view.elements.getElementType()));
}

namespace {
class Gatherer {
public:
  explicit Gatherer(Launcher &launcher);
  void emit();

private:
  /// A thread's running totals for a strip.
  using Accumulator = SmallVector<SmallVector<Variable>, 4>;
  /// One level of the tree, whose leaves are the heads. Its nodes follow those
  /// of the levels below, and each covers so many stretches.
  struct Level {
    Expr first, nodes, stretches;
    Level getNext() const {
      return {first + nodes, nodes / kChildren, stretches * kChildren};
    }
  };
  using StripBody = function_ref<void(Kernel &, Expr number, Expr strip)>;

  void launchForStrips(StringRef role, Expr count, StripBody body) const;
  void forEachLevel(function_ref<void(const Level &)> body) const;
  Expr countKept() const { return sorted.kept.load(e.index(0)).to(index); }
  /// Whether the sort has run and has stored the bins.
  Expr hasKeys() const { return sort.mustSort() & keepsKeys; }
  /// For a place among the sorted rows. Past the last, it is no bin.
  Expr getBin(Kernel &kernel, Expr place) const;
  Accumulator startTotals(bool isWide) const;
  void storeBin(Expr bin, Expr strip, const Strip &states,
                bool overwrite) const;
  void setAside(ArrayRef<Array> arrays, Expr row, Expr strip,
                const Accumulator &own) const;
  void addUp(ArrayRef<Array> arrays, Expr first, Expr end, Expr strip,
             const Accumulator &own) const;

  void gatherStretch(Kernel &kernel, Expr number, Expr strip) const;
  void finishTail(Kernel &kernel, Expr number, Expr strip) const;

  Launcher &launcher;
  Emitter &e;
  const Call &call;
  const Input &input;
  const GroupOutputs &group;
  const Totals &totals;
  Type index;
  int64_t width;
  Expr stretch, stretches;
  /// For each total, a row for each node of the tree, and for each stretch.
  SmallVector<Array, 1> heads, tails;
  /// For each bin, if the op overwrites its output.
  Array haveRows;
  RadixSortShape shape;
  Expr keepsKeys;
  RadixSort sort;
  SortedItems sorted;
};
} // namespace

static Strip getStrip(ArrayRef<SmallVector<Variable>> own) {
  return llvm::map_to_vector<4>(
      own, [](ArrayRef<Variable> state) { return getValues(state); });
}

Gatherer::Gatherer(Launcher &launcher)
    : launcher(launcher), e(launcher.e), call(launcher.call), input(call.input),
      group(call.host.groups.front()), totals(group.totals),
      index(e.getIndexType()), width(call.variant.width.value_or(1)),
      stretch(launcher.compute(GatherModel::getStretch(call.variant))),
      stretches(launcher.compute(GatherModel::countStretches(call.variant))),
      haveRows(launcher.getScratch({"have rows"})),
      shape(GatherModel::getSort(call.workload, call.variant)),
      keepsKeys(launcher.compute(shape.keepsKeys) != 0), sort(launcher, shape) {
  for (size_t output : llvm::seq(totals.size())) {
    heads.push_back(launcher.getScratch({"heads", 0, output}));
    tails.push_back(launcher.getScratch({"tails", 0, output}));
  }
}

/// Launches a thread for each strip of `count` rows.
void Gatherer::launchForStrips(StringRef role, Expr count,
                               StripBody body) const {
  int64_t threads = *call.variant.threads;
  Expr strips = input.entries;
  Step step{role,
            {threads, (count * strips).ceilDiv(threads).min(INT32_MAX)},
            {},
            *call.variant.blocksPerSM,
            /*readsInput=*/true};
  launcher.launch(step, [&](Kernel &kernel) {
    kernel.forEachInGrid(count * strips,
                         [&](Expr i) { body(kernel, i / strips, i % strips); });
  });
}

/// For all but the top one.
void Gatherer::forEachLevel(function_ref<void(const Level &)> body) const {
  SmallVector<Variable> fields =
      e.variables({e.index(0), stretches, e.index(1)});
  // IREE can unroll only a loop whose turns are counted.
  Expr levels = (stretches / (kMostRoots + 1))
                    .bitWidth()
                    .ceilDiv(llvm::Log2_64(kChildren));
  e.loop(0, levels, 1, [&](Expr) {
    Level level{fields[0].get(), fields[1].get(), fields[2].get()},
        next = level.getNext();
    body(level);
    setValues(fields, {next.first, next.nodes, next.stretches});
  });
}

Expr Gatherer::getBin(Kernel &kernel, Expr place) const {
  Variable bin = e.variable(e.i32(kNoBin));
  e.when(place < countKept(), [&] {
    e.when(
        hasKeys(), [&] { bin.set(sorted.keys.load(place)); },
        [&] {
          Expr row = e.valueIf(
              sort.mustSort(),
              [&] { return sorted.payloads.load(place).to(index); }, place);
          bin.set(sort.readBin(kernel, row));
        });
  });
  return bin.get();
}

Gatherer::Accumulator Gatherer::startTotals(bool isWide) const {
  State identity = totals.getIdentity();
  for (auto [output, value] : llvm::enumerate(identity))
    if (isWide && totals[output].isF32Sum())
      value = value.to(e.getF64Type());
  Accumulator own;
  for (int64_t column = 0; column < width; ++column)
    own.push_back(e.variables(identity));
  return own;
}

void Gatherer::storeBin(Expr bin, Expr strip, const Strip &states,
                        bool overwrite) const {
  Expr key = bin.to(index) * group.rowSize + input.getNumber(strip);
  for (auto [number, output] : llvm::enumerate(group.outputs)) {
    Array elements = output.view.elements;
    Type type = elements.getElementType(),
         total = getSignlessType(totals[number].element);
    SmallVector<Value> values;
    for (auto [offset, state] : llvm::enumerate(states)) {
      Expr value =
          totals[number].isF32Sum() ? state[number] : state[number].to(total);
      if (!overwrite)
        value = totals.merge(number, value,
                             output.load(key + offset).to(value.getType()));
      values.push_back(value.to(total).to(type));
    }
    int64_t size = getStoredColumns(call, output);
    for (size_t first = 0; first < values.size(); first += size) {
      if (size == 1) {
        output.store(key + first, e.wrap(values[first]));
        continue;
      }
      Value signless = e.castSign(
          elements, cast<MemRefType>(Value(elements).getType()).clone(type));
      vector::StoreOp::create(
          e,
          vector::FromElementsOp::create(e, VectorType::get(size, type),
                                         ArrayRef(values).slice(first, size)),
          signless, Value(output.locate(key + first)), /*nontemporal=*/false,
          llvm::Align(size * getStorageBytes(type)));
    }
  }
}

void Gatherer::setAside(ArrayRef<Array> arrays, Expr row, Expr strip,
                        const Accumulator &own) const {
  for (auto [column, state] : llvm::enumerate(getStrip(own)))
    for (auto [array, value] : llvm::zip(arrays, state))
      array.store((row * width + column) * input.entries + strip,
                  value.to(array.getElementType()));
}

/// Adds the rows from `first` to `end` that have been set aside.
void Gatherer::addUp(ArrayRef<Array> arrays, Expr first, Expr end, Expr strip,
                     const Accumulator &own) const {
  auto read = [&](Expr row) {
    Strip states(width);
    for (auto [column, state] : llvm::enumerate(states))
      for (const Array &array : arrays)
        state.push_back(
            array.load((row * width + column) * input.entries + strip));
    return states;
  };
  loopInBatches(e, first, end, 1, *call.variant.items / width, read,
                [&](const Strip &states, Expr) {
                  for (auto [state, variables] : llvm::zip(states, own))
                    for (auto [output, value, variable] :
                         llvm::enumerate(state, variables))
                      variable.set(
                          totals.merge(output, variable.get(),
                                       value.to(variable.get().getType())));
                });
}

void Gatherer::gatherStretch(Kernel &kernel, Expr number, Expr strip) const {
  Type i32 = e.getI32Type();
  Expr first = number * stretch, end = (first + stretch).min(countKept()),
       last = (end - 1).to(i32), headBin = getBin(kernel, first - 1),
       hasMoved = sort.mustSort(), isBinStored = hasKeys();
  Loader loader(e, input, strip, /*firstPoint=*/e.i32(0));
  Accumulator own = startTotals(/*isWide=*/false);
  Variable bin = e.variable(getBin(kernel, first));
  auto endRun = [&](Expr goesOn) {
    auto startBin = [&] {
      if (call.host.overwrite)
        e.when(strip == 0, [&] { haveRows.store(bin.get(), 1); });
      e.when(
          goesOn, [&] { setAside(tails, number, strip, own); },
          [&] {
            storeBin(bin.get(), strip, getStrip(own), call.host.overwrite);
          });
    };
    e.when(
        bin.get() == headBin, [&] { setAside(heads, number, strip, own); },
        startBin);
    for (ArrayRef<Variable> variables : own)
      setValues(variables, totals.getIdentity());
  };

  int64_t depth = *call.variant.items / width;
  e.loop(first, end, depth, [&](Expr start) {
    auto places = llvm::map_to_vector(llvm::seq(depth), [&](int64_t step) {
      return (start + step).to(i32).min(last);
    });
    SmallVector<Variable> bins = e.variables(places),
                          rows = e.variables(places);
    e.when(hasMoved, [&] {
      for (auto [row, place] : llvm::zip(rows, places))
        row.set(sorted.payloads.load(place));
    });
    e.when(isBinStored, [&] {
      for (auto [into, place] : llvm::zip(bins, places))
        into.set(sorted.keys.load(place));
    });
    auto loads = llvm::map_to_vector(rows, [&](const Variable &row) {
      return loader.loadAt(row.get().to(index));
    });
    // Finding a bin stalls on the load of its id, so the rows' loads go first.
    e.when(!isBinStored, [&] {
      for (auto [into, row] : llvm::zip(bins, rows))
        into.set(sort.readBin(kernel, row.get().to(index)));
    });
    // Evaluate all rows before any store, so that the region's loads overlap.
    SmallVector<Strip> updates;
    for (auto [loaded, into] : llvm::zip(loads, bins))
      updates.push_back(kernel.binner.evaluateColumns(
          loader.unpack(loaded).points, into.get()));
    for (int64_t step : llvm::seq(depth)) {
      e.when(bins[step].get() != bin.get(), [&] { endRun(e.boolean(false)); });
      bin.set(bins[step].get());
      Expr isInside = (start + step).to(i32) <= last;
      for (auto [update, variables] : llvm::zip(updates[step], own)) {
        State old = getValues(variables);
        setValues(variables, select(isInside, totals.merge(old, update), old));
      }
    }
  });
  endRun(getBin(kernel, end) == bin.get());
}

/// Does nothing unless the stretch has a tail.
void Gatherer::finishTail(Kernel &kernel, Expr number, Expr strip) const {
  auto getFirstBin = [&](Expr other) {
    return getBin(kernel, other * stretch);
  };
  Expr bin = getFirstBin(number + 1),
       goesOn = getBin(kernel, (number + 1) * stretch - 1) == bin,
       startsHere = getBin(kernel, number * stretch - 1) != bin;
  e.when(goesOn & startsHere & (bin != kNoBin), [&] {
    auto hasBin = [&](Expr other) { return getFirstBin(other) == bin; };
    Variable base = e.variable(e.index(0)), low = e.variable(number + 1),
             high = e.variable(e.valueIf(
                 hasBin(number + 2),
                 [&] { return e.bisect(number + 3, stretches, hasBin); },
                 number + 2));
    Accumulator own = startTotals(/*isWide=*/true);
    addUp(tails, number, number + 1, strip, own);
    // The nodes that have no parent wholly in the bin lie at the two ends.
    auto addEnds = [&](const Level &level) {
      Expr first = low.get().roundUp(kChildren),
           end = high.get() / kChildren * kChildren;
      e.when(first < end, [&] {
        e.loopRolled(e.i32(2), [&](Expr side) {
          addUp(heads, level.first + (side == 0).select(low.get(), end),
                level.first + (side == 0).select(first, high.get()), strip,
                own);
        });
        base.set(level.getNext().first);
        low.set(first / kChildren);
        high.set(end / kChildren);
      });
    };
    e.when(high.get() - low.get() >= kChildren, [&] { forEachLevel(addEnds); });
    addUp(heads, base.get() + low.get(), base.get() + high.get(), strip, own);
    storeBin(bin, strip, getStrip(own), call.host.overwrite);
  });
}

void Gatherer::emit() {
  Array isUnsorted = launcher.getScratch({"is unsorted"});
  launcher.forEach("clear_flags", haveRows.size().max(1),
                   [&](Kernel &, Expr i) {
                     e.when(i == 0, [&] { isUnsorted.store(i, 0); });
                     e.when(i < haveRows.size(), [&] { haveRows.store(i, 0); });
                   });
  sort.skipIfSorted(isUnsorted);
  sorted = sort.sort();

  launchForStrips("gather", stretches,
                  [&](Kernel &kernel, Expr number, Expr strip) {
                    e.when(number * stretch < countKept(),
                           [&] { gatherStretch(kernel, number, strip); });
                  });
  forEachLevel([&](const Level &level) {
    Level next = level.getNext();
    launchForStrips(
        "combine_heads", next.nodes,
        [&](Kernel &kernel, Expr node, Expr strip) {
          Expr bin = getBin(kernel, node * next.stretches * stretch - 1),
               lastBin =
                   getBin(kernel, ((node + 1) * next.stretches - 1) * stretch);
          e.when((bin == lastBin) & (bin != kNoBin), [&] {
            Accumulator own = startTotals(/*isWide=*/true);
            Expr first = level.first + node * kChildren;
            addUp(heads, first, first + kChildren, strip, own);
            setAside(heads, next.first + node, strip, own);
          });
        });
  });
  Expr clearers = haveRows.size().ceilDiv(kClearedBins);
  launchForStrips(
      "finish_bins", stretches + clearers,
      [&](Kernel &kernel, Expr number, Expr strip) {
        auto clearIfEmpty = [&](Expr hasRows, Expr bin) {
          e.when(hasRows == 0, [&] {
            storeBin(bin, strip, Strip(width, totals.getIdentity()),
                     /*overwrite=*/true);
          });
        };
        e.when(
            call.host.overwrite ? number < stretches : e.boolean(true),
            [&] { finishTail(kernel, number, strip); },
            [&] {
              loopInMaskedBatches(
                  e, number - stretches, haveRows.size(), clearers,
                  kClearedBins, [&](Expr bin) { return haveRows.load(bin); },
                  clearIfEmpty);
            });
      });
}

static LaunchNeeds getNeeds(const Call &call) {
  Emitter &e = call.e;
  LaunchNeeds needs{{requireAtMost(call.input.samples, kMaxBins, "rows")}};
  if (call.variant.width.value_or(1) == 1)
    return needs;
  Expr areVectors = call.input.getNumberInGroup(0, e.index(0), e.index(1)) == 1;
  for (const RowMajor &output : call.host.groups.front().outputs) {
    int64_t bytes = getStoredColumns(call, output) *
                    getStorageBytes(output.view.elements.getElementType());
    if (storesVectors(call))
      areVectors = areVectors & (output.view.address % bytes == 0);
  }
  needs.requirements.push_back(
      {areVectors, "the output's rows are not aligned vectors"});
  for (memref::LoadOp load : getRowLoads(call.host.op)) {
    Array table(
        e,
        call.host.op
            .getParams()[cast<BlockArgument>(load.getMemRef()).getArgNumber() -
                         call.input.numInputs]);
    int64_t width = *call.variant.width;
    Expr isAligned = FlatView(e, table).address %
                         (width * getStorageBytes(load.getType())) ==
                     0;
    needs.requirements.push_back(
        {isAligned & (table.getShape().back() % width == 0),
         "the rows that it gathers are not aligned vectors"});
  }
  return needs;
}

template <>
TierEmitter histo::getEmitter<Tier::Gather>() {
  return {nullptr, getNeeds,
          [](Launcher &launcher) { Gatherer(launcher).emit(); }};
}
