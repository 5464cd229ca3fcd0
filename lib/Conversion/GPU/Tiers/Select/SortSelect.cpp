//===- SortSelect.cpp - Quantiles by sorting ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A radix sort of each entry's keys, from which a thread reads off each
// quantile. The sort drops the greatest key, so the ranks that it leaves out
// have that one.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/Selection.h"
#include "GPU/Tiers/Sort/RadixSort.h"

using namespace mlir;
using namespace mlir::histo;

static void emitLaunches(Launcher &launcher) {
  Emitter &e = launcher.e;
  const Input &input = launcher.call.input;
  const Quantiles &quantiles = *launcher.call.host.quantiles;
  auto read = [&](Kernel &kernel, Expr entry, Expr sample) -> SortItem {
    Expr key = readKeyed(kernel, entry, sample).key;
    return {key != quantiles.keys.getGreatest(), key};
  };
  RadixSortShape shape =
      SortSelectModel::getSort(launcher.call.workload, launcher.variant);
  SortedItems sorted = RadixSort(launcher, shape, read).sort();

  auto write = [&](Kernel &kernel, Expr i) {
    Expr entry = i / quantiles.fractions,
         kept = sorted.kept.load(entry).to(e.getIndexType());
    Target target = findTarget(
        kernel, {input.getNumber(entry), input.samples, input.samples - kept},
        i % quantiles.fractions);
    auto getKey = [&](Expr rank) {
      return e.valueIf(
          rank < kept,
          [&] { return sorted.keys.load(entry * input.samples + rank); },
          quantiles.keys.getGreatest());
    };
    quantiles.write(target, getKey(target.rank), getKey(target.rank + 1));
  };
  launcher.forEach("write_quantiles", input.entries * quantiles.fractions,
                   write);
}

static LaunchNeeds getNeeds(const Call &call) {
  return {{requireAtMost(call.input.samples, kMaxBins, "samples"),
           {call.input.samples != 0, "there are no samples"}}};
}

template <>
TierEmitter histo::getEmitter<Tier::SortSelect>() {
  return {nullptr, getNeeds, emitLaunches};
}
