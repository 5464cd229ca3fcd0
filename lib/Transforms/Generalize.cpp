//===- Generalize.cpp - Named ops to histo.generic ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/HistoOps.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOGENERALIZEPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// Given the region's arguments, returns the bin and whether to keep it.
using BinBuilder = function_ref<std::pair<Value, Value>(ValueRange)>;

/// Replaces `op` with a generic op that adds one to a bin for each element.
template <typename NamedOp>
static void replaceWithCount(RewriterBase &rewriter, NamedOp op,
                             ValueRange params, BinBuilder buildBin) {
  Location loc = op.getLoc();
  MLIRContext *context = op.getContext();
  ShapedType input = op.getInput().getType();
  Value one = arith::ConstantIntOp::create(
      rewriter, loc, op.getOutput().getType().getElementType(), 1);
  Attribute group = GroupAttr::get(
      context, AffineMap::get(input.getRank(), 0, context), Combiner::Add);
  auto generic = GenericOp::create(
      rewriter, loc, op->getResultTypes(), ValueRange(op.getInput()), params,
      ValueRange(op.getOutput()),
      rewriter.getAffineMapArrayAttr(
          rewriter.getMultiDimIdentityMap(input.getRank())),
      rewriter.getArrayAttr(group), op.getOverwrite(), op.getPlanAttr());

  Block *body = rewriter.createBlock(&generic.getRegion());
  body->addArgument(getSignlessType(input.getElementType()), loc);
  for (Value param : params)
    body->addArgument(param.getType(), loc);
  auto [bin, keep] = buildBin(body->getArguments());
  YieldOp::create(rewriter, loc, ArrayRef<ValueRange>{bin}, keep,
                  ArrayRef<ValueRange>{one});
  rewriter.replaceOp(op, generic);
}

static void generalize(RewriterBase &rewriter, BincountOp op) {
  Location loc = op.getLoc();
  Type index = rewriter.getIndexType();
  bool isUnsigned = isUnsignedElement(op.getInput().getType().getElementType());
  Value always = arith::ConstantIntOp::create(rewriter, loc, 1, /*width=*/1);
  replaceWithCount(rewriter, op, {}, [&](ValueRange arguments) {
    Value id = arguments.front();
    Value bin =
        isUnsigned ? rewriter.createOrFold<arith::IndexCastUIOp>(loc, index, id)
                   : rewriter.createOrFold<arith::IndexCastOp>(loc, index, id);
    return std::pair(bin, always);
  });
}

static Value readBound(OpBuilder &builder, Location loc, Value array) {
  if (isa<TensorType>(array.getType()))
    return tensor::ExtractOp::create(builder, loc, array, ValueRange());
  return memref::LoadOp::create(builder, loc, array);
}

static Value countBins(OpBuilder &builder, Location loc, Value output) {
  if (isa<TensorType>(output.getType()))
    return builder.createOrFold<tensor::DimOp>(loc, output, 0);
  return builder.createOrFold<memref::DimOp>(loc, output, 0);
}

static void generalize(RewriterBase &rewriter, RangeOp op) {
  Location loc = op.getLoc();
  Value bins = countBins(rewriter, loc, op.getOutput());
  bool isUnsigned = isUnsignedElement(op.getInput().getType().getElementType());
  replaceWithCount(rewriter, op, op.getEdges(), [&](ValueRange arguments) {
    auto bin =
        RangeBinOp::create(rewriter, loc, arguments[0], arguments[1], bins,
                           isUnsigned, op.getUpper(), op.getOutliers());
    return std::pair<Value, Value>(bin.getBin(), bin.getKeep());
  });
}

static void generalize(RewriterBase &rewriter, EvenOp op) {
  Location loc = op.getLoc();
  Value bins = countBins(rewriter, loc, op.getOutput());
  SmallVector<Value, 2> bounds{op.getLo(), op.getHi()}, params;
  if (isa<ShapedType>(op.getLo().getType()))
    params = bounds;
  bool isUnsigned = isUnsignedElement(op.getInput().getType().getElementType());
  replaceWithCount(rewriter, op, params, [&](ValueRange arguments) {
    for (auto [bound, param] : llvm::zip(bounds, arguments.drop_front()))
      bound = readBound(rewriter, loc, param);
    auto bin = EvenBinOp::create(rewriter, loc, arguments.front(), bounds[0],
                                 bounds[1], bins, isUnsigned, op.getRuleAttr(),
                                 op.getPrecisionAttr(), op.getUpper(),
                                 op.getOutliers());
    return std::pair<Value, Value>(bin.getBin(), bin.getKeep());
  });
}

/// Adding to zeros is overwriting, which needs no copy of the zeros.
static void foldZeroOutputs(RewriterBase &rewriter, GenericOp op) {
  for (const OutputGroup &group : op.getOutputGroups())
    for (auto [output, combiner] : llvm::zip(group.outputs, group.combiners))
      if (combiner != Combiner::Add ||
          !(matchPattern(output, m_Zero()) ||
            matchPattern(output, m_PosZeroFloat())))
        return;
  op.setOverwrite(true);
  for (OpOperand &output : op.getOutputsMutable())
    output.set(tensor::EmptyOp::create(rewriter, op.getLoc(),
                                       output.get().getType(), ValueRange()));
}

namespace {
struct GeneralizePass : histo::impl::HistoGeneralizePassBase<GeneralizePass> {
  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    getOperation()->walk([&](Operation *op) {
      TypeSwitch<Operation *>(op).Case<BincountOp, EvenOp, RangeOp>(
          [&](auto named) {
            rewriter.setInsertionPoint(op);
            generalize(rewriter, named);
          });
    });
    getOperation()->walk([&](GenericOp op) {
      rewriter.setInsertionPoint(op);
      foldZeroOutputs(rewriter, op);
    });
  }
};
} // namespace
