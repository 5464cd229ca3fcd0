//===- BlockHistogram.cpp - All of a block's bins, in shared memory -------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The bins of one entry follow those of the one before. Under `mapping =
// columns` they are interleaved instead: each seat of the window uses its own
// replica of the counters, and so that replica has the bins of the seat's
// entry.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/BlockHistogram.h"
#include "Planning/Parts/Counters.h"

using namespace mlir;
using namespace mlir::histo;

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
  auto addTo = [&](Expr bin) {
    counters[update.group].mergeInto(
        getCounter(update.group, kernel.team.local, bin, e.i32(update.point)),
        update.state);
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
         kernel.division.entriesPerWindow.to(e.getI32Type()), [&](Expr seat) {
           State theirs = counters[group].read(counter, seat);
           setValues(state, totals.merge(getValues(state), theirs));
         });
  return getValues(state);
}

void BlockHistogram::flush(unsigned number) const {
  Type index = e.getIndexType();
  const GroupOutputs &group = kernel.host.groups[number];
  int64_t width = variant.width.value_or(1);
  Expr bins = getBins(number);
  kernel.forEachInBlock(kernel.team.entries * width * bins, [&](Expr i) {
    bool hasOneEntry = getEntriesPerBlock(variant) == 1;
    Expr bin = hasOneEntry ? i : i % bins,
         column = hasOneEntry ? e.i32(0) : i / bins;
    Expr local = column / width, point = column % width, key = bin.to(index);
    if (!variant.isFlat()) {
      Expr entry = kernel.division.input.getNumberInGroup(
          number, kernel.team.firstEntry + local.to(index), point.to(index));
      key = group.getKey(entry, key + group.getRow(entry, {}) * group.bins);
    }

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
