//===- Selection.cpp - What the quantile tiers share ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/Selection.h"

using namespace mlir;
using namespace mlir::histo;

Target histo::findTarget(const Kernel &kernel, const Census &census,
                         Expr number) {
  const Quantiles &quantiles = *kernel.host.quantiles;
  auto check = [&](const Requirement &needed) { kernel.binner.check(needed); };
  if (quantiles.fractionArray)
    check(quantiles.checkFraction(number));
  return quantiles.findTarget(census, number, check);
}

Census histo::takeCensus(const SortingNetwork &network, Expr row, Expr kept) {
  Type index = network.e.getIndexType();
  return {row, kept.to(index),
          (kept - network.countBelowGreatest(kept)).to(index)};
}

void histo::writeFromSorted(const SortingNetwork &network,
                            const Census &census) {
  const Quantiles &quantiles = *network.kernel.host.quantiles;
  network.forEachInGroup(quantiles.fractions, [&](Expr number) {
    Target target = findTarget(network.kernel, census, number);
    Expr after = target.rank + target.needsNext.to(target.rank.getType());
    quantiles.write(target, network.get(target.rank), network.get(after));
  });
}

Expr histo::findFirstWithKey(const Kernel &kernel, Expr entry, Expr first,
                             Expr end, Expr step, Expr wanted) {
  Emitter &e = kernel.e;
  Variable least = e.variable(e.constant(e.getI64Type(), -1));
  auto matches = [&](Expr index) {
    Keyed sample = readKeyed(kernel, entry, index);
    return sample.keep & (sample.key == wanted);
  };
  loopInBatches(e, first, end, step, tuning::kElementsInFlight, matches,
                [&](Expr isWanted, Expr index) {
                  Expr old = least.get();
                  least.set(
                      isWanted.select(index.to(old.getType()).min(old), old));
                });
  return least.get();
}
