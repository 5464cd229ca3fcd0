//===- OnChip.cpp - The shared and register tiers -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each block counts its share of the input in shared memory, and then adds its
// counters to the outputs. The bins of one entry follow those of the one
// before. Under `mapping = columns` they are interleaved instead: each column
// lane has its own replica of the counters, which holds the bins of that lane's
// entry.
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Common/TierEmitter.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// The bins of each entry in the block's window.
class BlockHistogram {
public:
  /// Sets up the binner too, and ends with a block barrier.
  BlockHistogram(Kernel &kernel, const Reader &reader);

  void add(const Update &update) const;

  /// Follows the block's last add, and takes the bins to the outputs.
  void flush() const;

private:
  Expr getBins(unsigned group) const;
  Expr getCounter(unsigned group, Expr local, Expr bin, Expr point) const;
  State read(unsigned group, Expr local, Expr bin, Expr point) const;
  void flush(unsigned group) const;

  Kernel &kernel;
  Emitter &e;
  const Variant &variant;
  /// A block that has its entries to itself need not clear or add.
  bool storesTotals;
  std::vector<SharedCounters> counters;
};
} // namespace

BlockHistogram::BlockHistogram(Kernel &kernel, const Reader &reader)
    : kernel(kernel), e(kernel.e), variant(kernel.variant),
      storesTotals(kernel.host.overwrite &&
                   variant.launch == Launch::SingleBlock) {
  int64_t replicas =
      variant.window.value_or(variant.get(field::kReplicas).value_or(1));
  for (unsigned group : kernel.getGroupNumbers())
    counters.emplace_back(kernel, kernel.getTotals(group), group, replicas,
                          variant.get(field::kSpread) == Spread::Hashed);
  kernel.setUpBinner(reader);
  if (storesTotals)
    kernel.syncBlock();
  else
    kernel.beginClearing();
}

Expr BlockHistogram::getBins(unsigned group) const {
  return HostValues::getBins(kernel.host.groups[group], variant)
      .to(e.getI32Type());
}

Expr BlockHistogram::getCounter(unsigned group, Expr local, Expr bin,
                                Expr point) const {
  if (variant.window)
    return variant.width > 1 ? bin * *variant.width + point : bin;
  return local * (getBins(group) + 1) + bin;
}

void BlockHistogram::add(const Update &update) const {
  Expr point = (kernel.threadGroup.firstPoint + update.point) %
               variant.width.value_or(1);
  auto addTo = [&](Expr bin) {
    counters[update.group].mergeInto(
        getCounter(update.group, kernel.threadGroup.local, bin, point),
        update.state, mayShareBins(variant));
  };
  // Dropped samples are counted too, in a spare bin: that costs less than a
  // branch round each atomic.
  if (isSingleCount(kernel.getTotals(update.group), update.state))
    addTo(update.keep.select(update.bin, getBins(update.group)));
  else
    e.when(update.keep, [&] { addTo(update.bin); });
}

State BlockHistogram::read(unsigned group, Expr local, Expr bin,
                           Expr point) const {
  Expr counter = getCounter(group, local, bin, point);
  if (!variant.window)
    return counters[group].read(counter);
  const Totals &totals = kernel.getTotals(group);
  SmallVector<Variable> state = e.variables(totals.getIdentity());
  e.loop(local, e.i32(*variant.window),
         kernel.division.entriesPerWindow.to(e.getI32Type()), [&](Expr lane) {
           State theirs = counters[group].read(counter, lane);
           setValues(state, totals.merge(getValues(state), theirs));
         });
  return getValues(state);
}

void BlockHistogram::flush(unsigned number) const {
  const GroupOutputs &group = kernel.host.groups[number];
  int64_t width = variant.width.value_or(1);
  Expr bins = getBins(number);
  kernel.forEachInBlock(kernel.threadGroup.entries * width * bins, [&](Expr i) {
    bool hasOneEntry = getEntriesPerBlock(variant) == 1;
    Expr bin = hasOneEntry ? i : i % bins,
         column = hasOneEntry ? e.i32(0) : i / bins;
    Expr local = column / width, point = column % width;
    Expr key = kernel.getKey(number, bin, local, point);
    State state = read(number, local, bin, point);
    if (storesTotals)
      group.store(key, state);
    else
      group.mergeUnlessEmpty(key, state);
  });
}

void BlockHistogram::flush() const {
  kernel.awaitClearing();
  for (unsigned group : kernel.getGroupNumbers())
    flush(group);
}

static void emitShared(Kernel &kernel) {
  Reader reader(kernel.threadGroup);
  BlockHistogram bins(kernel, reader);
  kernel.forEachUpdate(reader, [&](const Update &update) { bins.add(update); });
  bins.flush();
}

template <>
TierEmitter histo::getEmitter<Tier::Shared>() {
  return {emitShared};
}

/// A thread has every bin in a register, and offers each sample to all of them.
/// At the end, warps and then blocks merge what their threads have.
static void emitRegister(Kernel &kernel) {
  Emitter &e = kernel.e;
  assert(kernel.workload.bins && "registers need a static number of bins");
  Reader reader(kernel.threadGroup);
  BlockHistogram bins(kernel, reader);

  // The points of a tile have their own bins if they are in different entries.
  int64_t width = kernel.variant.width.value_or(1);
  struct Counter {
    unsigned group;
    int64_t bin, point;
    SmallVector<Variable> state;
  };
  std::vector<Counter> counters;
  for (unsigned group : kernel.getGroupNumbers())
    for (int64_t bin : llvm::seq(*kernel.workload.groups[group].bins))
      for (int64_t point : llvm::seq(width))
        counters.push_back(
            {group, bin, point,
             e.variables(kernel.getTotals(group).getIdentity())});

  kernel.forEachUpdate(reader, [&](const Update &update) {
    const Totals &totals = kernel.getTotals(update.group);
    for (const Counter &counter : counters) {
      if (counter.group != update.group ||
          counter.point != update.point % width)
        continue;
      Expr hits = update.keep.select(update.bin == counter.bin, false);
      State old = getValues(counter.state);
      setValues(counter.state,
                select(hits, totals.merge(old, update.state), old));
    }
  });

  for (const Counter &counter : counters) {
    Update update{counter.group,   e.i32(counter.bin),
                  e.boolean(true), getValues(counter.state),
                  counter.point,   e.i32(-1)};
    bins.add(kernel.threadGroup.hasWholeWarps ? kernel.mergeInWarp(update)
                                              : update);
  }
  bins.flush();
}

template <>
TierEmitter histo::getEmitter<Tier::Register>() {
  return {emitRegister};
}
