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

Selected histo::selectByDigits(const Kernel &kernel, RadixSelect &radix,
                               Expr row, Expr length, Expr number,
                               SampleSource forEachSample) {
  Emitter &e = kernel.e;
  const Quantiles &quantiles = *kernel.host.quantiles;
  Type i32 = e.getI32Type(), index = e.getIndexType();
  Expr scale;
  if (quantiles.isWeighted) {
    Variable sum = e.variable(e.constant(e.getF64Type(), 0));
    forEachSample(
        [&](const Keyed &sample) { sum.set(sum.get() + sample.weight); });
    scale = quantiles.getScale(radix.sum(sum.get()));
  }
  auto pass = [&](const Keyed &sample, RadixSelect::KeyUser use) {
    Expr mass = quantiles.getMass(sample, scale);
    e.when(Value(mass) ? mass != 0 : e.boolean(true),
           [&] { use(sample.key, mass); });
  };

  Variable kept = e.variable(e.i32(0)), nans = e.variable(e.i32(0)),
           mass = e.variable(e.constant(e.getI64Type(), 0));
  radix.countTopDigit([&](RadixSelect::KeyUser use) {
    forEachSample([&](const Keyed &sample) {
      kept.set(kept.get() + sample.keep.to(i32));
      nans.set(nans.get() +
               (sample.keep & quantiles.keys.isNaN(sample.key)).to(i32));
      if (quantiles.isWeighted)
        mass.set(mass.get() + quantiles.getMass(sample, scale));
      pass(sample, use);
    });
  });
  Census census{row,
                quantiles.mayDrop ? radix.sum(kept.get()).to(index) : length,
                radix.sum(nans.get()).to(index),
                quantiles.isWeighted ? radix.sum(mass.get()) : Expr()};
  Target target = findTarget(kernel, census, number);
  RadixSelect::Found found = radix.select(
      [&](RadixSelect::KeyUser use) {
        forEachSample([&](const Keyed &sample) { pass(sample, use); });
      },
      target.rank, target.needsNext);
  return {target, found};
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
