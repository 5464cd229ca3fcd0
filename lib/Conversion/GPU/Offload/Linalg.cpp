//===- Linalg.cpp - linalg to loops, by upstream's rewrites ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Offload/Offload.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/Transforms/DialectConversion.h"

using namespace mlir;
using namespace mlir::histo;

static void lowerCopy(memref::CopyOp copy) {
  ImplicitLocOpBuilder b(copy.getLoc(), copy);
  SplatElementsAttr splat;
  if (auto constant = copy.getSource().getDefiningOp<memref::GetGlobalOp>())
    splat = dyn_cast_if_present<SplatElementsAttr>(
        SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
            copy, constant.getNameAttr())
            .getConstantInitValue());
  if (splat && splat.getElementType().isSignlessIntOrFloat())
    linalg::FillOp::create(
        b,
        Value(arith::ConstantOp::create(b, splat.getSplatValue<TypedAttr>())),
        copy.getTarget());
  else
    linalg::makeMemRefCopyOp(b, b.getLoc(), copy.getSource(), copy.getTarget());
  copy.erase();
}

/// Makes one loop of as many inner ones as every operand runs through in order.
static linalg::LinalgOp collapse(linalg::LinalgOp op, RewriterBase &rewriter) {
  if (!op.hasOnlyProjectedPermutations() ||
      llvm::any_of(op->getOperands(), isHostConstant) ||
      llvm::any_of(op->getOperandTypes(), [](Type type) {
        auto array = dyn_cast<MemRefType>(type);
        return array && !array.getLayout().isIdentity();
      }))
    return op;
  auto loops = llvm::to_vector<2>(llvm::seq<int64_t>(op.getNumLoops()));
  for (; loops.size() > 1; loops.erase(loops.begin())) {
    if (!linalg::areDimSequencesPreserved(op.getIndexingMapsArray(), {loops}))
      continue;
    auto collapsed = linalg::collapseOpIterationDims(op, {loops}, rewriter);
    if (failed(collapsed))
      break;
    op.erase();
    return collapsed->collapsedOp;
  }
  return op;
}

/// The loops of a reduction go innermost, where one thread runs them.
static LogicalResult sinkReductions(linalg::GenericOp op,
                                    RewriterBase &rewriter) {
  SmallVector<unsigned> order;
  op.getParallelDims(order);
  op.getReductionDims(order);
  return linalg::interchangeGenericOp(rewriter, op, order);
}

static LogicalResult lower(linalg::LinalgOp op) {
  IRRewriter rewriter(op);
  bool reduces = op.getNumReductionLoops() != 0;
  if (reduces)
    remarkUntuned(op, "as a plain loop for each element of its result");
  if (auto generic = linalg::generalizeNamedOp(rewriter, op);
      succeeded(generic))
    op = *generic;
  rewriter.setInsertionPoint(op);
  if (!reduces)
    op = collapse(op, rewriter);
  else if (auto generic = dyn_cast<linalg::GenericOp>(*op);
           !generic || failed(sinkReductions(generic, rewriter)))
    return op.emitError("cannot order the loops of this op for a GPU");

  rewriter.setInsertionPoint(op);
  if (op.getNumParallelLoops() == 0) {
    Emitter e(op);
    emitLaunch(e, e.index(1), /*threads=*/1, [&] {
      op->moveBefore(e.getInsertionBlock(), e.getInsertionPoint());
    });
    rewriter.setInsertionPoint(op);
  }
  if (failed(linalg::linalgOpToParallelLoops(rewriter, op)))
    return op.emitError("cannot make loops of this op");
  op.erase();
  return success();
}

LogicalResult histo::lowerLinalg(func::FuncOp function) {
  function.walk(lowerCopy);
  SmallVector<linalg::LinalgOp> ops;
  function.walk([&](linalg::LinalgOp op) { ops.push_back(op); });
  for (linalg::LinalgOp op : ops)
    if (failed(lower(op)))
      return failure();
  WalkResult result = function.walk([](scf::ForallOp loop) {
    IRRewriter rewriter(loop);
    return WalkResult(scf::forallToParallelLoop(rewriter, loop));
  });

  RewritePatternSet patterns(function.getContext());
  populateAffineToStdConversionPatterns(patterns);
  ConversionTarget target(*function.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalDialect<affine::AffineDialect>();
  return failure(
      result.wasInterrupted() ||
      failed(applyPartialConversion(function, target, std::move(patterns))));
}
