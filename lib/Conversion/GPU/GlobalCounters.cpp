//===- GlobalCounters.cpp - Count in global memory ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/GlobalCounters.h"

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
  for (unsigned group : kernel.getGroupNumbers()) {
    Expr keys = kernel.histogram.groups[group].keys,
         first = kernel.block * keys;
    kernel.forEachInBlock(keys, [&](Expr key) {
      for (auto [copies, identity] :
           llvm::zip(kernel.grid.copies[group],
                     kernel.getTotals(group).getIdentity()))
        copies.store(first + key, identity);
    });
  }
  kernel.syncBlock();
}

void GlobalCounters::add(const Update &update) const {
  const Histogram::Group &group = kernel.histogram.groups[update.group];
  kernel.e.when(update.keep, [&] {
    if (!kernel.variant.hasPrivateCopies())
      return group.mergeInto(update.bin, update.state);
    Expr index = kernel.block * group.keys;
    index = index + update.bin.to(index.getType());
    for (auto [output, copies] :
         llvm::enumerate(kernel.grid.copies[update.group]))
      group.totals.mergeInto(output, Scope::Block, copies, index,
                             update.state[output]);
  });
}

void GlobalCounters::finish() const {
  if (!kernel.variant.hasPrivateCopies() ||
      kernel.variant.launch == Launch::Plain)
    return;
  kernel.syncGrid();
  gatherCopies(kernel);
}

static void gatherOutput(Kernel &kernel, unsigned number, size_t which) {
  Emitter &e = kernel.e;
  const Histogram::Group &group = kernel.histogram.groups[number];
  const Histogram::Output &output = group.outputs[which];
  Array elements = output.view.elements,
        copies = kernel.grid.copies[number][which];
  Type type = elements.getElementType();
  Expr count = kernel.grid.numCopies,
       identity = group.totals.getIdentity(which, type);
  kernel.forEachInGrid(group.keys, [&](Expr key) {
    Expr element = output.locate(key);
    Variable total = e.variable(
        kernel.histogram.overwrite ? identity : elements.load(element));
    e.loop(0, count, kCopiesInFlight, [&](Expr first) {
      for (int64_t i : llvm::seq(kCopiesInFlight)) {
        Expr part =
            copies.load((first + i).min(count - 1) * group.keys + key).to(type);
        part = (first + i < count).select(part, identity);
        total.set(group.totals.merge(which, total.get(), part));
      }
    });
    elements.store(element, total.get());
  });
}

void histo::gatherCopies(Kernel &kernel) {
  for (unsigned group : kernel.getGroupNumbers())
    for (size_t output : llvm::seq(kernel.getTotals(group).size()))
      gatherOutput(kernel, group, output);
}
