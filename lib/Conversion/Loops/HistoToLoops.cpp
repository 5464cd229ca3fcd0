//===- HistoToLoops.cpp - The op's definition, as loops -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Binner.h"
#include "Common/Edges.h"
#include "Common/IndexSpace.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/Combiners.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTOLOOPSPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static void forEachPoint(Emitter &e, ArrayRef<Expr> sizes,
                         function_ref<void(ArrayRef<Expr>)> body,
                         SmallVector<Expr> point = {}) {
  if (point.size() == sizes.size())
    return body(point);
  e.loop(0, sizes[point.size()], 1, [&](Expr index) {
    point.push_back(index);
    forEachPoint(e, sizes, body, point);
  });
}

static SmallVector<Expr> project(AffineMap map, ArrayRef<Expr> point) {
  SmallVector<Expr> indices;
  for (unsigned position : llvm::seq(map.getNumResults()))
    indices.push_back(point[map.getDimPosition(position)]);
  return indices;
}

static void clearOutputs(Emitter &e, GenericOp op) {
  for (const OutputGroup &group : op.getOutputGroups()) {
    for (auto [memref, combiner] : llvm::zip(group.outputs, group.combiners)) {
      Array output(e, memref);
      Expr identity = e.emit<arith::ConstantOp>(
          getIdentity(combiner, getElementTypeOrSelf(memref)));
      SmallVector<Expr> sizes;
      for (int64_t dim :
           llvm::seq(cast<MemRefType>(memref.getType()).getRank()))
        sizes.push_back(output.size(dim));
      forEachPoint(e, sizes, [&](ArrayRef<Expr> point) {
        output.store(point, identity);
      });
    }
  }
}

static void countSample(Emitter &e, GenericOp op, const Binner &binner,
                        ArrayRef<Expr> point) {
  SmallVector<Expr> samples;
  for (auto [input, map] :
       llvm::zip(op.getInputs(), op.getMaps().getAsValueRange<AffineMapAttr>()))
    samples.push_back(Array(e, input).load(project(map, point)));
  for (const OutputGroup &group : op.getOutputGroups()) {
    Expr &entry = samples.emplace_back(e.index(0));
    for (auto [dim, index] : llvm::enumerate(project(group.batchMap, point)))
      entry = entry * Array(e, group.outputs.front()).size(dim) + index;
  }
  SmallVector<Contribution> contributions =
      binner.evaluate(samples, [&](const Requirement &requirement) {
        requireArguments(e, requirement, [] {});
      });

  for (auto [index, group] : llvm::enumerate(op.getOutputGroups())) {
    const Contribution &contribution = contributions[index];
    SmallVector<Expr> position = project(group.batchMap, point);
    llvm::append_range(position, contribution.bin);
    auto updates =
        llvm::zip(group.outputs, group.combiners, contribution.updates);
    e.when(contribution.keep, [&] {
      for (auto [memref, combiner, update] : updates) {
        Array output(e, memref);
        output.store(position, e.wrap(combine(e, e.getLoc(), combiner,
                                              getElementTypeOrSelf(memref),
                                              output.load(position), update)));
      }
    });
  }
}

static BinRule setUpBisection(Emitter &e, RangeBinOp op) {
  Edges edges(e, op);
  Variable ordered = e.variable(e.boolean(true));
  e.loop(0, edges.bins, 1,
         [&](Expr bin) { ordered.set(edges.isInOrder(bin) & ordered.get()); });
  return edges.makeRule(Edges::requireOrder(ordered.get()),
                        [=](const Edges::Number &x) {
                          return edges.bisect([&](const Edges::Number &edge) {
                            return edges.isAtMost(edge, x);
                          });
                        });
}

static void lowerToLoops(GenericOp op) {
  Emitter e(op);
  IndexSpace space(e, op);
  Binner binner(e, op);
  auto count = [&] {
    if (op.getOverwrite())
      clearOutputs(e, op);
    forEachPoint(e, space.sizes, [&](ArrayRef<Expr> point) {
      countSample(e, op, binner, point);
    });
  };
  // The parameters are read only once their sizes are known to be right.
  llvm::append_range(space.requirements, binner.setUpScalars());
  requireArguments(e, space.requirements, [&] {
    auto setUpSearch = [&](RangeBinOp rule) { return setUpBisection(e, rule); };
    requireArguments(e, binner.setUpParams(setUpSearch), count);
  });
  op.erase();
}

namespace {
struct HistoToLoopsPass : histo::impl::HistoToLoopsPassBase<HistoToLoopsPass> {
  void runOnOperation() override {
    if (failed(verifyReadyToLower(getOperation())))
      return signalPassFailure();
    WalkResult result = getOperation()->walk([](GenericOp op) -> WalkResult {
      if (op.getDeterministic())
        return op.emitOpError(
            "is deterministic; run --histo-to-fixed-point first");
      lowerToLoops(op);
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
