//===- Sliced.cpp - A slice of the bins for each block --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Neighbouring blocks read the same samples at about the same time, so all but
// one find them in L2. Each counts those of its own slice of each group's bins.
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Sliced.h"
#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Common/TierEmitter.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
struct Slice {
  Expr first, size;
  SharedCounters counters;
};
} // namespace

static void emitBody(Kernel &kernel) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  Reader reader(kernel.team);
  std::vector<Slice> slices;
  for (unsigned group : kernel.getGroupNumbers()) {
    Expr size = kernel.shared.sizes.emit(SlicedModel::getSliceOf(group));
    Expr first = (kernel.team.window * size).to(i32);
    slices.push_back({first, size.to(i32),
                      SharedCounters(kernel, kernel.getTotals(group), group,
                                     /*replicas=*/1)});
  }
  kernel.setUpBinner(reader);
  kernel.beginClearing();

  kernel.forEachUpdate(reader, [&](const Update &update) {
    const Slice &slice = slices[update.group];
    Expr place = update.keep.select(update.bin - slice.first, slice.size);
    // Other slices' samples are counted in a spare counter, to save a branch.
    if (isSingleCount(kernel.getTotals(update.group), update.state))
      slice.counters.mergeInto(place.min(slice.size), update.state);
    else
      e.when(place < slice.size,
             [&] { slice.counters.mergeInto(place, update.state); });
  });

  kernel.awaitClearing();
  for (unsigned group : kernel.getGroupNumbers()) {
    const Slice &slice = slices[group];
    kernel.forEachInBlock(slice.size, [&](Expr place) {
      Expr key = slice.first + place;
      kernel.histogram.groups[group].mergeUnlessEmpty(
          key, slice.counters.read(place));
    });
  }
}

template <>
TierEmitter histo::getEmitter<Tier::Sliced>() {
  return {emitBody};
}
