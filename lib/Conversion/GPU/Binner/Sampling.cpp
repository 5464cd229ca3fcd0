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

#include "GPU/Binner/Sampling.h"

#include "Planning/Tuning.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

Expr histo::measureRepeats(ThreadBlock &block, KernelBinner binner,
                           const Input &input) {
  Emitter &e = block.e;
  Type index = e.getIndexType();
  Array repeats = Buffers(block.shared.sizes, getPreludeBuffers(e.getContext()))
                      .view({"verdict"});
  block.forEachInBlock(e.i32(1), [&](Expr i) { repeats.store(i, 0); });
  binner.setUp(block, Point(input.numInputs));
  block.syncBlock();

  auto evaluate = [&](Expr sample) {
    SmallVector<Expr> place =
        input.locateRow(sample.min(input.samples - 1), input.getColumns());
    Input::Row row = input.getRow(ArrayRef(place).drop_front(), {});
    return binner.evaluate(loadPoint(e, input, row, place.front()));
  };
  Expr stretch = input.samples / tuning::kSampledPairs;
  block.forEachInBlock(
      (stretch != 0).select(e.i32(tuning::kSampledPairs), 0), [&](Expr pair) {
        Expr hash = pair * pair * static_cast<int32_t>(kProbeMultipliers[0]);
        Expr sample =
            pair.to(index) * stretch + (hash.to(index) * stretch >> 32);
        SmallVector<Update, 1> first = evaluate(sample),
                               second =
                                   evaluate(sample + tuning::kPairDistance);
        Expr repeated = e.boolean(false);
        for (auto [a, b] : llvm::zip(first, second))
          repeated = repeated | (a.keep & b.keep).select(a.bin == b.bin, false);
        e.when(repeated, [&] {
          AtomicAddOp::create(e, Scope::Block, e.i32(1), repeats, e.index(0));
        });
      });
  block.syncBlock();
  Expr percentage = repeats.load(e.i32(0)) * 100 / tuning::kSampledPairs;
  block.syncBlock();
  return percentage;
}
