//===- Selection.cpp - What the quantile kernels share --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/Selection.h"

using namespace mlir;
using namespace mlir::histo;

Place histo::findRank(ArrayRef<Expr> counts, Expr rank) {
  Place place{rank.like(0), rank, counts.front()};
  for (Expr next : counts.drop_front()) {
    Expr isLater = place.rank >= place.count;
    place = {isLater.select(place.counter + 1, place.counter),
             isLater.select(place.rank - place.count, place.rank),
             isLater.select(next, place.count)};
  }
  return place;
}

void histo::forEachByIndex(Kernel &kernel, const ThreadGroup &threadGroup,
                           function_ref<Expr(const Contribution &)> read,
                           function_ref<void(Expr, Expr)> use) {
  Emitter &e = kernel.e;
  const Division &division = kernel.division;
  Expr first = threadGroup.part * division.share,
       end = (first + division.share).min(division.input.samples),
       entry = threadGroup.getEntry();
  loopInBatches(
      e, first + threadGroup.rank.to(e.getIndexType()),
      threadGroup.isActive.select(end, 0), *threadGroup.size.getConstant(),
      *kernel.variant.items,
      [&](Expr index) { return read(kernel.read(entry, index)); }, use);
}

Expr histo::findFirstWithKey(Kernel &kernel, const ThreadGroup &threadGroup,
                             Expr wanted) {
  Type i64 = kernel.e.getI64Type();
  Variable least = kernel.e.variable(kernel.e.constant(i64, -1));
  auto matches = [&](const Contribution &sample) {
    return sample.keep & (kernel.host.quantiles->getKey(sample) == wanted);
  };
  forEachByIndex(kernel, threadGroup, matches, [&](Expr isWanted, Expr index) {
    least.set(isWanted.select(index.to(i64).min(least.get()), least.get()));
  });
  return least.get();
}

void histo::checkFraction(Kernel &kernel, Expr number) {
  if (const Quantiles &quantiles = *kernel.host.quantiles;
      quantiles.fractionArray)
    kernel.binner.check(quantiles.checkFraction(number));
}
