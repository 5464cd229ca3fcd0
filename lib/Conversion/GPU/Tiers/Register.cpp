//===- Register.cpp - Counters in registers -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thread has every bin in a register, and offers each sample to all of them.
// At the end, warps and then blocks merge what their threads have.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/BlockHistogram.h"
#include "GPU/Tiers/Common/TierEmitter.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
struct Counter {
  unsigned group;
  int64_t bin, point;
  SmallVector<Variable> state;
};
} // namespace

static void emitBody(Kernel &kernel) {
  Emitter &e = kernel.e;
  assert(kernel.workload.bins && "registers need a static number of bins");
  Reader reader(kernel.team);
  BlockHistogram bins(kernel, reader);

  // The points of a chunk have bins of their own if they are in different
  // entries.
  int64_t width = kernel.variant.width.value_or(1);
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
    bins.add(kernel.team.hasWholeWarps ? kernel.mergeInWarp(update) : update);
  }
  bins.flush();
}

template <>
TierEmitter histo::getEmitter<Tier::Register>() {
  return {emitBody};
}
