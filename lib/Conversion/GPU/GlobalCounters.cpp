//===- GlobalCounters.cpp - Count in global memory ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/GlobalCounters.h"

#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

/// The copies that a thread of the gather has loads in flight for.
static constexpr int64_t kCopiesInFlight = 8;

GlobalCounters::GlobalCounters(Kernel &kernel) : kernel(kernel) {
  if (!kernel.variant.hasPrivateCopies()) {
    kernel.beginClearing();
    kernel.awaitClearing();
    return;
  }
  // No other block adds to this copy, and the gather overwrites the outputs.
  Expr keys = kernel.histogram.keys, first = kernel.block * keys;
  kernel.forEachInBlock(
      keys, [&](Expr key) { kernel.grid.copies.store(first + key, 0); });
  kernel.syncBlock();
}

void GlobalCounters::add(unsigned output, Expr bin, Expr count) const {
  const Histogram &histogram = kernel.histogram;
  if (!kernel.variant.hasPrivateCopies())
    return kernel.addToOutput(histogram.outputs[output], bin, count);
  Expr first =
      kernel.block * histogram.keys + histogram.outputs[output].firstKey;
  kernel.atomicAdd(Scope::Block, kernel.grid.copies,
                   first + bin.to(first.getType()), count);
}

void GlobalCounters::finish() const {
  if (!kernel.variant.hasPrivateCopies() ||
      kernel.variant.launch == Launch::Plain)
    return;
  if (kernel.variant.launch == Launch::Cooperative)
    GridSyncOp::create(kernel.e, /*ticket=*/nullptr);
  else
    kernel.syncBlock();
  gatherCopies(kernel);
}

void histo::gatherCopies(Kernel &kernel) {
  Emitter &e = kernel.e;
  const Histogram &histogram = kernel.histogram;
  Expr copies = kernel.grid.numCopies;
  for (const Histogram::Output &output : histogram.outputs) {
    Type type = output.counts.getElementType();
    kernel.forEachInGrid(output.bins, [&](Expr bin) {
      Variable sum =
          e.variable(histogram.workload.overwrite ? e.constant(type, 0)
                                                  : output.counts.load(bin));
      e.loop(0, copies, kCopiesInFlight, [&](Expr first) {
        for (int64_t i : llvm::seq(kCopiesInFlight)) {
          Expr copy = (first + i).min(copies - 1);
          Expr count = kernel.grid.copies.load(copy * histogram.keys +
                                               output.firstKey + bin);
          count = (first + i < copies).select(count, 0);
          sum.set(sum.get() + count.to(type));
        }
      });
      output.counts.store(bin, sum.get());
    });
  }
}
