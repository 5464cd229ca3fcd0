//===- TilingInterfaceImpl.cpp - Tile histo's ops -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A batch loop is parallel. A counted loop of a histogram is a reduction, whose
// tiles add to the outputs one after another.
//
//===----------------------------------------------------------------------===//

#include "LoopSpace.h"
#include "Transforms/Arrays.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::histo;

static SmallVector<Range> getDomain(Operation *op, OpBuilder &b) {
  LoopSpace space = LoopSpace::get(op);
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(op);
  SmallVector<Range> domain;
  for (unsigned loop : llvm::seq(space.staysWhole.size())) {
    OpFoldResult size = space.getSize(b, loop), one = b.getIndexAttr(1);
    // Even with no samples, one tile has to clear the outputs.
    if (space.clears(loop))
      size = affine::makeComposedFoldedAffineMax(
          b, op->getLoc(), b.getMultiDimIdentityMap(2), {size, one});
    domain.push_back({b.getIndexAttr(0), size, one});
  }
  return domain;
}

static FailureOr<TilingResult> createTile(Operation *op, OpBuilder &builder,
                                          ArrayRef<OpFoldResult> offsets,
                                          ArrayRef<OpFoldResult> givenSizes) {
  LoopSpace space = LoopSpace::get(op);
  for (auto [loop, offset] : llvm::enumerate(offsets))
    if (!isZeroInteger(offset) && space.staysWhole[loop])
      return failure();

  ImplicitLocOpBuilder b(op->getLoc(), builder);
  SmallVector<OpFoldResult> sizes = space.clipTile(b, givenSizes);
  Value start = arith::ConstantIndexOp::create(b, 0), zero = start;
  for (auto [loop, offset] : llvm::enumerate(offsets))
    if (space.clears(loop))
      start = b.createOrFold<arith::OrIOp>(
          start, getValueOrCreateConstantIndexOp(b, op->getLoc(), offset));

  TilingResult tiled;
  SmallVector<Value> operands = op->getOperands();
  for (const LoopSpace::Array &array : space.arrays)
    operands[array.operand->getOperandNumber()] =
        tiled.generatedSlices
            .emplace_back(createSlice(b, array.operand->get(),
                                      getTileRanges(b, array, offsets, sizes)))
            ->getResult(0);
  auto resultTypes =
      llvm::map_to_vector(llvm::seq(op->getNumResults()), [&](unsigned result) {
        return operands[space.getOutput(result).operand->getOperandNumber()]
            .getType();
      });
  auto copy = [&](OpBuilder &at) {
    return tiled.tiledOps.emplace_back(
        mlir::clone(at, op, resultTypes, operands));
  };
  if (isZeroInteger(start)) {
    tiled.tiledValues = copy(b)->getResults();
    return tiled;
  }

  // Only the first tile overwrites.
  auto getBranch = [&](bool isFirst) {
    return [&, isFirst](OpBuilder &at, Location loc) {
      Operation *tile = copy(at);
      if (!isFirst)
        tile->removeAttr("overwrite");
      scf::YieldOp::create(at, loc, tile->getResults());
    };
  };
  tiled.tiledValues =
      scf::IfOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, start, zero),
          getBranch(true), getBranch(false))
          .getResults();
  return tiled;
}

/// Computes the entries that a part of a result has, each with all its bins.
static FailureOr<TilingResult> createResultTile(Operation *op, OpBuilder &b,
                                                unsigned result,
                                                ArrayRef<OpFoldResult> offsets,
                                                ArrayRef<OpFoldResult> sizes) {
  LoopSpace space = LoopSpace::get(op);
  auto [loopOffsets, loopSizes, steps] =
      getOffsetsSizesAndStrides(getDomain(op, b));
  SmallVector<Range> wanted;
  for (auto [dim, offset, size] : llvm::enumerate(offsets, sizes)) {
    auto loop =
        dyn_cast<AffineDimExpr>(space.getOutput(result).map.getResult(dim));
    wanted.push_back(
        {loop ? b.getIndexAttr(0) : offset, size, b.getIndexAttr(1)});
    if (loop) {
      loopOffsets[loop.getPosition()] = offset;
      loopSizes[loop.getPosition()] = size;
    }
  }
  FailureOr<TilingResult> tiled = createTile(op, b, loopOffsets, loopSizes);
  if (failed(tiled))
    return failure();
  tiled->tiledValues = {
      createSlice(b, tiled->tiledValues[result], wanted)->getResult(0)};
  return tiled;
}

namespace {
template <typename Op>
struct TilingModel : TilingInterface::ExternalModel<TilingModel<Op>, Op> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    LoopSpace space = LoopSpace::get(op);
    return llvm::map_to_vector(
        llvm::seq(space.staysWhole.size()), [&](unsigned loop) {
          return space.countKeepers(loop) == space.numOutputs
                     ? utils::IteratorType::parallel
                     : utils::IteratorType::reduction;
        });
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &b) const {
    return getDomain(op, b);
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &b,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> sizes) const {
    return createTile(op, b, offsets, sizes);
  }

  FailureOr<TilingResult>
  generateResultTileValue(Operation *op, OpBuilder &b, unsigned result,
                          ArrayRef<OpFoldResult> offsets,
                          ArrayRef<OpFoldResult> sizes) const {
    return createResultTile(op, b, result, offsets, sizes);
  }

  LogicalResult
  getResultTilePosition(Operation *op, OpBuilder &b, unsigned result,
                        ArrayRef<OpFoldResult> offsets,
                        ArrayRef<OpFoldResult> sizes,
                        SmallVector<OpFoldResult> &resultOffsets,
                        SmallVector<OpFoldResult> &resultSizes) const {
    std::tie(resultOffsets, resultSizes, std::ignore) =
        getOffsetsSizesAndStrides(getTileRanges(
            b, LoopSpace::get(op).getOutput(result), offsets, sizes));
    return success();
  }
};
} // namespace

template <typename... Ops>
static void attachModels(MLIRContext &context) {
  (Ops::template attachInterface<TilingModel<Ops>>(context), ...);
}

void histo::registerTilingInterfaceExternalModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, HistoDialect *) {
    context->loadDialect<affine::AffineDialect, linalg::LinalgDialect,
                         memref::MemRefDialect, scf::SCFDialect>();
    attachModels<GenericOp, GenericQuantileOp, GenericScanOp, QuantileOp,
                 ScanOp, HISTO_NAMED_HISTOGRAMS>(*context);
    attachPartialReductionModel(*context);
  });
}
