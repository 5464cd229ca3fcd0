//===- Gather.cpp - Rows in the order of their bins -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   sort the indices of the rows by their bins
//   clear the output, if the op overwrites it
//   for each stretch of the sorted rows, and each few columns, one thread:
//     load those columns of each row, and reduce each run of one bin
//     store the runs inside the stretch, and merge the two at its ends
//   add the sums of the sections to the output
//
// A sum of f32 drifts once it has taken a few hundred addends, one by one. Here
// it is a tree of short sums: a stretch, a block, a section, and the sections.
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Sort/RadixSort.h"
#include "Planning/Tiers/Rows.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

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
  explicit Gatherer(Launcher &launcher)
      : launcher(launcher), e(launcher.e), call(launcher.call),
        input(call.input), group(call.host.groups.front()),
        totals(group.totals), index(e.getIndexType()),
        width(call.variant.width.value_or(1)),
        stretch(launcher.compute(GatherModel::getStretch(call.variant))),
        sections(launcher.compute(GatherModel::getSections())),
        sectionRows(input.samples.ceilDiv(sections).max(1)) {
    for (size_t output : llvm::seq(totals.size()))
      if (totals[output].isF32Sum())
        sectionSums.emplace_back(
            output, launcher.getScratch({"section sums", 0, output}));
  }

  void emit();

private:
  using Sink = function_ref<void(Expr bin, Expr column, const State &)>;

  void storeStrip(Expr key, const Strip &strip, bool overwrite) const;
  void gatherStretch(Kernel &kernel, Expr first, Expr end, Expr strip,
                     Sink sink) const;
  void mergeSorted(Expr first, Expr bin, Expr column, const State &state) const;
  void gatherInBlock(Kernel &kernel) const;
  Expr countKept() const { return sorted.kept.load(e.index(0)).to(index); }

  Launcher &launcher;
  Emitter &e;
  const Call &call;
  const Input &input;
  const GroupOutputs &group;
  const Totals &totals;
  Type index;
  int64_t width;
  Expr stretch, sections, sectionRows;
  /// For each sum of f32: the output's number, and a row for each section.
  SmallVector<std::pair<size_t, Array>, 1> sectionSums;
  SortedIds sorted;
};
} // namespace

/// For columns of a bin that no other thread touches.
void Gatherer::storeStrip(Expr key, const Strip &strip, bool overwrite) const {
  for (auto [number, output] : llvm::enumerate(group.outputs)) {
    Array elements = output.view.elements;
    Type type = elements.getElementType();
    SmallVector<Value> values;
    for (auto [offset, state] : llvm::enumerate(strip)) {
      Expr value = state[number];
      if (!overwrite && totals[number].isF32Sum())
        value = value + output.load(key + offset).to(value.getType());
      else if (!overwrite)
        value = totals.merge(number, value.to(type), output.load(key + offset));
      values.push_back(value.to(type));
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

/// Other threads may have rows of the stretch's first bin and of its last, so
/// those go to `sink`. The bins between them are stored.
void Gatherer::gatherStretch(Kernel &kernel, Expr first, Expr end, Expr strip,
                             Sink sink) const {
  using Variables = SmallVector<SmallVector<Variable>>;
  Variables head, run;
  for (Variables *variables : {&head, &run})
    for (int64_t i = 0; i < width; ++i)
      variables->push_back(e.variables(totals.getIdentity()));
  Loader loader(e, input, strip, /*firstPoint=*/e.i32(0));
  Expr column = input.getNumber(strip), firstBin = sorted.bins.load(first);
  Variable bin = e.variable(firstBin);
  auto storeRun = [&] {
    storeStrip(
        bin.get().to(index) * group.rowSize + column,
        llvm::map_to_vector<4>(
            run, [](ArrayRef<Variable> state) { return getValues(state); }),
        call.host.overwrite);
  };
  auto endRun = [&] {
    e.when(bin.get() != firstBin, storeRun, [&] {
      for (auto [to, from] : llvm::zip(head, run))
        setValues(to, getValues(from));
    });
    for (ArrayRef<Variable> variables : run)
      setValues(variables, totals.getIdentity());
  };

  Expr last = (end - 1).to(e.getI32Type());
  int64_t depth = *call.variant.items / width;
  e.loop(first, end, depth, [&](Expr start) {
    SmallVector<Expr> bins, rows;
    for (int64_t step : llvm::seq(depth)) {
      Expr place = (start + step).to(e.getI32Type()).min(last);
      bins.push_back(sorted.bins.load(place));
      rows.push_back(sorted.indices.load(place));
    }
    auto loads = llvm::map_to_vector(
        rows, [&](Expr row) { return loader.loadAt(row.to(index)); });
    // Evaluate all rows before any store, so that the region's loads overlap.
    SmallVector<Strip> updates(depth);
    for (auto [update, loaded, into] : llvm::zip(updates, loads, bins))
      for (const Point &point : loader.unpack(loaded).points)
        update.push_back(kernel.binner.evaluate(point, into).front().state);
    for (int64_t step : llvm::seq(depth)) {
      e.when(bins[step] != bin.get(), endRun);
      bin.set(bins[step]);
      Expr isInside = (start + step).to(e.getI32Type()) <= last;
      for (auto [update, variables] : llvm::zip(updates[step], run)) {
        State old = getValues(variables);
        setValues(variables, select(isInside, totals.merge(old, update), old));
      }
    }
  });
  auto sinkStrip = [&](Expr into, const Variables &states) {
    for (auto [offset, variables] : llvm::enumerate(states))
      sink(into.to(index), column + offset, getValues(variables));
  };
  sinkStrip(bin.get(), run);
  e.when(bin.get() != firstBin, [&] { sinkStrip(firstBin, head); });
}

/// Merges into the output. But a sum of f32 goes to the section of the sorted
/// row `first`, if that section starts with `bin`.
void Gatherer::mergeSorted(Expr first, Expr bin, Expr column,
                           const State &state) const {
  Expr key = bin * group.rowSize + column, section = first / sectionRows;
  for (size_t output : llvm::seq(totals.size()))
    if (!totals[output].isF32Sum())
      group.mergeInto(output, key, state[output]);
  for (const std::pair<size_t, Array> &sums : sectionSums) {
    size_t output = sums.first;
    e.when(
        sorted.bins.load(section * sectionRows).to(index) == bin,
        [&] {
          totals.mergeInto(output, Scope::Device, sums.second,
                           section * group.rowSize + column, state[output]);
        },
        [&] { group.mergeInto(output, key, state[output]); });
  }
}

/// A frequent bin fills many whole blocks. So a block that has several
/// stretches reduces the last bin of its first one in shared memory.
void Gatherer::gatherInBlock(Kernel &kernel) const {
  Expr strips = input.entries, kept = countKept(),
       leader = kernel.block * kernel.grid.threads;
  auto getFirst = [&](Expr thread) { return thread / strips * stretch; };
  e.when(getFirst(leader) < kept, [&] {
    Expr shares = strips < kernel.grid.threads;
    Expr common =
        sorted.bins.load((getFirst(leader) + stretch).min(kept) - 1).to(index);
    SharedCounters counters(kernel, totals, /*group=*/0, /*replicas=*/1);
    kernel.syncBlock();
    Expr thread = leader + kernel.thread, first = getFirst(thread);
    auto merge = [&](Expr bin, Expr column, const State &state) {
      e.when(
          shares & (bin == common),
          [&] { counters.mergeInto(column.to(e.getI32Type()), state); },
          [&] { mergeSorted(first, bin, column, state); });
    };
    e.when(first < kept, [&] {
      gatherStretch(kernel, first, (first + stretch).min(kept), thread % strips,
                    merge);
    });
    kernel.syncBlock();
    kernel.forEachInBlock(shares.select(group.rowSize, 0), [&](Expr column) {
      mergeSorted(getFirst(leader), common, column,
                  counters.read(column.to(e.getI32Type())));
    });
  });
}

void Gatherer::emit() {
  sorted = RadixSort(launcher).sort();
  Expr strips = call.host.overwrite ? group.keys / width : e.index(0);
  Expr sums = sectionSums.empty() ? e.index(0) : sections * group.rowSize;
  if (call.host.overwrite || !sectionSums.empty())
    launcher.forEach("clear_rows", strips.max(sums), [&](Kernel &, Expr i) {
      e.when(i < strips, [&] {
        storeStrip(i * width, Strip(width, totals.getIdentity()),
                   /*overwrite=*/true);
      });
      for (Array array : llvm::make_second_range(sectionSums))
        e.when(i < sums, [&] { array.store(i, 0); });
    });

  int64_t threads = *call.variant.threads;
  Grid grid{threads,
            (input.samples.ceilDiv(stretch) * input.entries).ceilDiv(threads)};
  launcher.launch({"gather", grid,
                   GatherModel().getShared(call.workload, call.variant),
                   *call.variant.blocksPerSM, /*readsInput=*/true},
                  [&](Kernel &kernel) { gatherInBlock(kernel); });

  if (!sectionSums.empty())
    launcher.forEach("merge_sections", sums, [&](Kernel &, Expr i) {
      Expr first = i / group.rowSize * sectionRows;
      e.when(first < countKept(), [&] {
        Expr key = sorted.bins.load(first).to(index) * group.rowSize +
                   i % group.rowSize;
        for (auto [output, array] : sectionSums)
          group.mergeInto(output, key, array.load(i));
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
  return needs;
}

template <>
TierEmitter histo::getEmitter<Tier::Gather>() {
  return {nullptr, getNeeds,
          [](Launcher &launcher) { Gatherer(launcher).emit(); }};
}
