//===- Sampling.cpp - Look at the data before counting it -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// There is a pair in each equal stretch of the input, at a place that a hash
// picks, so neither a prefix nor a period misleads.
//
//===----------------------------------------------------------------------===//

#include "GPU/Sampling.h"

#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kPairs = 1024;
/// The samples of a pair are as far apart as those of neighbouring lanes may
/// be.
static constexpr int64_t kDistance = 20;

Expr histo::measureRepeats(Kernel kernel) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type(), index = e.getIndexType();
  const Input &input = kernel.division.input;
  Array repeats = kernel.allocateShared(i32, e.index(1));
  kernel.forEachInBlock(e.i32(1), [&](Expr i) { repeats.store(i, 0); });
  kernel.setUpBinner(Point(input.numInputs));
  kernel.syncBlock();

  auto evaluate = [&](Expr sample) {
    SmallVector<Expr> place =
        input.locateRow(sample.min(input.samples - 1), input.getColumns());
    Input::Row row = input.getRow(ArrayRef(place).drop_front(), {});
    return kernel.evaluate(loadPoint(kernel, row, place.front()));
  };
  Expr stretch = input.samples / kPairs;
  kernel.forEachInBlock(
      (stretch != 0).select(e.i32(kPairs), 0), [&](Expr pair) {
        Expr hash = pair * pair * static_cast<int32_t>(kProbeMultipliers[0]);
        Expr sample =
            pair.to(index) * stretch + (hash.to(index) * stretch >> 32);
        SmallVector<Update, 1> first = evaluate(sample),
                               second = evaluate(sample + kDistance);
        Expr repeated = e.boolean(false);
        for (auto [a, b] : llvm::zip(first, second))
          repeated = repeated | (a.keep & b.keep).select(a.bin == b.bin, false);
        e.when(repeated, [&] {
          AtomicAddOp::create(e, Scope::Block, e.i32(1), repeats, e.index(0));
        });
      });
  kernel.syncBlock();
  Expr percentage = repeats.load(e.i32(0)) * 100 / kPairs;
  kernel.syncBlock();
  return percentage;
}
