//===- Selection.cpp - What the quantile kernels share --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/Selection.h"

#include "GPU/Device/Scan.h"
#include "histo/IR/Chips.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::findLeastInWarp(const ThreadBlock &block, Expr value) {
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2)
    value = value.min(readLane(block, value, block.getLane() ^ distance));
  return value;
}

Expr histo::findLeastInBlock(const ThreadBlock &block, Expr value,
                             Array ofWarps) {
  Expr inWarp = findLeastInWarp(block, value), lane = block.getLane();
  block.e.when(lane == 0, [&] {
    ofWarps.store(block.thread / kWarpSize,
                  inWarp.to(ofWarps.getElementType()));
  });
  block.syncBlock();
  return findLeastInWarp(block,
                         ofWarps.load(lane % (block.grid.threads / kWarpSize))
                             .to(value.getType()));
}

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

void histo::forEachKey(Kernel &kernel, const Team &team,
                       function_ref<void(Expr, Expr)> use) {
  Reader(team).forEachTile([&](const Tile &tile) {
    kernel.e.when(tile.mask, [&] {
      for (const Point &point : tile.points) {
        Contribution sample = kernel.binner.contribute(point);
        use(kernel.host.quantiles->getKey(sample), sample.keep);
      }
    });
  });
}

Expr histo::findFirstWithKey(Kernel &kernel, const Team &team, Expr wanted) {
  Emitter &e = kernel.e;
  const Division &division = kernel.division;
  Variable least = e.variable(e.constant(e.getI64Type(), -1));
  Expr first = team.part * division.share, entry = team.getEntry();
  auto matches = [&](Expr index) {
    Contribution sample = kernel.read(entry, index);
    return sample.keep & (kernel.host.quantiles->getKey(sample) == wanted);
  };
  loopInBatches(e, first + team.rank.to(e.getIndexType()),
                (first + division.share).min(division.input.samples),
                *team.size.getConstant(), *kernel.variant.items, matches,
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
