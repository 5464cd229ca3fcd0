//===- GlobalCounters.cpp - Count in global memory ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/GlobalCounters.h"

#include "Planning/Parts/Counters.h"
#include "Planning/Tuning.h"

using namespace mlir;
using namespace mlir::histo;

static Array getCopies(Kernel &kernel, size_t group, size_t output) {
  return kernel.scratch.view({"copies", group, output});
}

static void gatherOutput(Kernel &kernel, unsigned number, size_t which) {
  Emitter &e = kernel.e;
  const GroupOutputs &group = kernel.host.groups[number];
  const RowMajor &output = group.outputs[which];
  Array elements = output.view.elements,
        copies = getCopies(kernel, number, which);
  Type type = elements.getElementType();
  Expr count = kernel.division.blocks,
       identity = group.totals.getIdentity(which, type);
  kernel.forEachInGrid(group.keys, [&](Expr key) {
    Expr element = output.locate(key);
    Variable total =
        e.variable(kernel.host.overwrite ? identity : elements.load(element));
    e.loop(0, count, tuning::kCopiesInFlight, [&](Expr first) {
      for (int64_t i : llvm::seq(tuning::kCopiesInFlight)) {
        Expr part =
            copies.load((first + i).min(count - 1) * group.keys + key).to(type);
        part = (first + i < count).select(part, identity);
        total.set(group.totals.merge(which, total.get(), part));
      }
    });
    elements.store(element, total.get());
  });
}

/// Sums the private copies into the outputs, sharing the work among the grid.
static void gatherCopies(Kernel &kernel) {
  for (unsigned group : kernel.getGroupNumbers())
    for (size_t output : llvm::seq(kernel.getTotals(group).size()))
      gatherOutput(kernel, group, output);
}

/// The copy in f64 of an output, if the variant has one.
static std::optional<Array> findWideSums(Kernel &kernel, size_t group,
                                         size_t output) {
  Buffer::Name name{"wide sums", group, output};
  if (!kernel.scratch.has(name))
    return std::nullopt;
  return kernel.scratch.view(name);
}

/// Shares the elements of those copies among the grid.
static void forEachWideSum(
    Kernel &kernel,
    function_ref<void(Array sums, const RowMajor &output, Expr key)> body) {
  for (unsigned number : kernel.getGroupNumbers()) {
    const GroupOutputs &group = kernel.host.groups[number];
    for (size_t output : llvm::seq(group.outputs.size()))
      if (std::optional<Array> sums = findWideSums(kernel, number, output))
        kernel.forEachInGrid(group.keys, [&](Expr key) {
          body(*sums, group.outputs[output], key);
        });
  }
}

static void clearWideSums(Kernel &kernel) {
  if (kernel.host.overwrite)
    kernel.clearOutputs();
  forEachWideSum(kernel, [](Array sums, const RowMajor &, Expr key) {
    sums.store(key, 0);
  });
}

static void roundWideSums(Kernel &kernel) {
  forEachWideSum(kernel, [&](Array sums, const RowMajor &output, Expr key) {
    Expr sum = output.load(key).to(sums.getElementType()) + sums.load(key);
    output.store(key, sum.to(kernel.e.getF32Type()));
  });
}

LaunchNeeds GlobalCounters::getNeeds(const Call &call) {
  LaunchNeeds needs;
  if (call.variant.get(field::kSpill) == Spill::Wide) {
    needs.clear = clearWideSums;
    needs.merge = roundWideSums;
  } else if (call.variant.hasPrivateCopies()) {
    needs.merge = gatherCopies;
  } else {
    needs.growsWithBins = true;
  }
  return needs;
}

GlobalCounters::GlobalCounters(Kernel &kernel) : kernel(kernel) {
  if (!kernel.variant.hasPrivateCopies()) {
    kernel.beginClearing();
    kernel.awaitClearing();
    return;
  }
  // No other block adds to this copy, and the gather overwrites the outputs.
  for (unsigned group : kernel.getGroupNumbers()) {
    Expr keys = kernel.host.groups[group].keys, first = kernel.block * keys;
    kernel.forEachInBlock(keys, [&](Expr key) {
      for (auto [output, identity] :
           llvm::enumerate(kernel.getTotals(group).getIdentity()))
        getCopies(kernel, group, output).store(first + key, identity);
    });
  }
  kernel.syncBlock();
}

void GlobalCounters::add(const Update &update) const {
  const GroupOutputs &group = kernel.host.groups[update.group];
  kernel.e.when(update.keep, [&] {
    if (!kernel.variant.hasPrivateCopies()) {
      for (auto [number, part] : llvm::enumerate(update.state)) {
        if (std::optional<Array> sums =
                findWideSums(kernel, update.group, number))
          group.totals.mergeInto(number, Scope::Device, *sums, update.bin,
                                 part);
        else
          group.mergeInto(number, update.bin, part);
      }
      return;
    }
    Expr index = kernel.block * group.keys;
    index = index + update.bin.to(index.getType());
    for (size_t output : llvm::seq(group.totals.size()))
      group.totals.mergeInto(output, Scope::Block,
                             getCopies(kernel, update.group, output), index,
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
