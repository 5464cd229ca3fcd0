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

void histo::forEachKey(Kernel &kernel, const ThreadGroup &threadGroup,
                       function_ref<void(Expr, Expr)> use) {
  Reader(threadGroup).forEachTile([&](const Tile &tile) {
    kernel.e.when(tile.mask, [&] {
      for (const Point &point : tile.points) {
        Contribution sample = kernel.binner.contribute(point);
        use(kernel.host.quantiles->getKey(sample), sample.keep);
      }
    });
  });
}

Expr histo::findFirstWithKey(Kernel &kernel, const ThreadGroup &threadGroup,
                             Expr wanted) {
  Emitter &e = kernel.e;
  const Division &division = kernel.division;
  Variable least = e.variable(e.constant(e.getI64Type(), -1));
  Expr first = threadGroup.part * division.share,
       entry = threadGroup.getEntry();
  auto matches = [&](Expr index) {
    Contribution sample = kernel.read(entry, index);
    return sample.keep & (kernel.host.quantiles->getKey(sample) == wanted);
  };
  loopInBatches(e, first + threadGroup.rank.to(e.getIndexType()),
                (first + division.share).min(division.input.samples),
                *threadGroup.size.getConstant(), *kernel.variant.items, matches,
                [&](Expr isWanted, Expr index) {
                  least.set(isWanted.select(
                      index.to(e.getI64Type()).min(least.get()), least.get()));
                });
  return least.get();
}

void histo::checkFraction(Kernel &kernel, Expr number) {
  if (const Quantiles &quantiles = *kernel.host.quantiles;
      quantiles.fractionArray)
    kernel.binner.check(quantiles.checkFraction(number));
}
