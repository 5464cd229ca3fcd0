//===- TilingInterfaceImpl.cpp - Tile a histo.generic ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A batch loop is parallel. A counted loop is a reduction, whose tiles add to
// the outputs one after another.

#include "Arrays.h"
#include "histo/IR/HistoOps.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::histo;

static bool isKeptBy(const OutputGroup &group, unsigned loop) {
  return group.batchMap.isFunctionOfDim(loop);
}

static size_t countKeepers(GenericOp op, unsigned loop) {
  return llvm::count_if(op.getOutputGroups(), [&](const OutputGroup &group) {
    return isKeptBy(group, loop);
  });
}

static OpFoldResult getLoopSize(OpBuilder &b, GenericOp op, unsigned loop) {
  for (auto [array, map] : op.getStructure().getIndexedArrays())
    if (std::optional<unsigned> dim =
            map.getResultPosition(b.getAffineDimExpr(loop)))
      return getSize(b, array, *dim);
  llvm_unreachable("the verifier has found an array for each loop");
}

/// The part of an array that a tile covers, with all of any bins.
static SmallVector<Range> getRanges(OpBuilder &b, Value array, AffineMap map,
                                    ArrayRef<OpFoldResult> offsets,
                                    ArrayRef<OpFoldResult> sizes) {
  SmallVector<Range> ranges;
  for (unsigned dim : llvm::seq(cast<ShapedType>(array.getType()).getRank()))
    if (isa<AffineDimExpr>(map.getResult(dim)))
      ranges.push_back({offsets[map.getDimPosition(dim)],
                        sizes[map.getDimPosition(dim)], b.getIndexAttr(1)});
    else
      ranges.push_back(
          {b.getIndexAttr(0), getSize(b, array, dim), b.getIndexAttr(1)});
  return ranges;
}

/// Whether tiles that start past zero in `loop` would change the result.
static bool mustStayWhole(GenericOp op, unsigned loop) {
  SmallVector<OutputGroup> groups = op.getOutputGroups();
  size_t keepers = countKeepers(op, loop);
  if (op.getOverwrite() && keepers != 0 && keepers != groups.size())
    return true;
  if (llvm::any_of(op.getOps<EntryOp>(), [&](EntryOp entry) {
        return isKeptBy(groups[entry.getGroup()], loop);
      }))
    return true;
  // Each tile would round its own sum.
  return op.getDeterministic() &&
         llvm::any_of(groups, [&](const OutputGroup &group) {
           return !isKeptBy(group, loop) && group.hasFloatSum();
         });
}

namespace {
struct TilingModel : TilingInterface::ExternalModel<TilingModel, GenericOp> {
  SmallVector<utils::IteratorType> getLoopIteratorTypes(Operation *op) const {
    auto generic = cast<GenericOp>(op);
    return llvm::map_to_vector(
        llvm::seq(generic.getStructure().getNumLoops()), [&](unsigned loop) {
          return countKeepers(generic, loop) == generic.getGroups().size()
                     ? utils::IteratorType::parallel
                     : utils::IteratorType::reduction;
        });
  }

  SmallVector<Range> getIterationDomain(Operation *op, OpBuilder &b) const {
    auto generic = cast<GenericOp>(op);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(op);
    SmallVector<Range> domain;
    for (unsigned loop : llvm::seq(generic.getStructure().getNumLoops())) {
      OpFoldResult size = getLoopSize(b, generic, loop),
                   one = b.getIndexAttr(1);
      // Even with no samples, one tile has to clear the outputs.
      if (generic.getOverwrite() && countKeepers(generic, loop) == 0)
        size = affine::makeComposedFoldedAffineMax(
            b, op->getLoc(), b.getMultiDimIdentityMap(2), {size, one});
      domain.push_back({b.getIndexAttr(0), size, one});
    }
    return domain;
  }

  FailureOr<TilingResult>
  getTiledImplementation(Operation *op, OpBuilder &builder,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> givenSizes) const {
    auto generic = cast<GenericOp>(op);
    for (auto [loop, offset] : llvm::enumerate(offsets))
      if (!isZeroInteger(offset) && mustStayWhole(generic, loop))
        return failure();

    ImplicitLocOpBuilder b(op->getLoc(), builder);
    SmallVector<OpFoldResult> sizes(givenSizes);
    Value start = arith::ConstantIndexOp::create(b, 0), zero = start;
    for (auto [loop, offset, size] : llvm::enumerate(offsets, sizes)) {
      if (!generic.getOverwrite() || countKeepers(generic, loop) != 0)
        continue;
      OpFoldResult whole = getLoopSize(b, generic, loop);
      if (getConstantIntValue(whole).value_or(0) == 0)
        size = affine::makeComposedFoldedAffineMin(
            b, op->getLoc(), b.getMultiDimIdentityMap(2), {size, whole});
      start = b.createOrFold<arith::OrIOp>(
          start, getValueOrCreateConstantIndexOp(b, op->getLoc(), offset));
    }

    TilingResult tiled;
    SmallVector<Value> arrays;
    for (auto [array, map] : generic.getStructure().getIndexedArrays())
      arrays.push_back(
          tiled.generatedSlices
              .emplace_back(createSlice(
                  b, array, getRanges(b, array, map, offsets, sizes)))
              ->getResult(0));

    arrays.insert(arrays.begin() + generic.getInputs().size(),
                  generic.getParams().begin(), generic.getParams().end());
    SmallVector<Type> resultTypes = llvm::to_vector(
        ValueRange(arrays).take_back(op->getNumResults()).getTypes());
    auto createTile = [&](OpBuilder &at) {
      return cast<GenericOp>(tiled.tiledOps.emplace_back(
          mlir::clone(at, op, resultTypes, arrays)));
    };
    if (isZeroInteger(start)) {
      tiled.tiledValues = createTile(b).getResults();
      return tiled;
    }

    // Only the first tile overwrites.
    auto getBranch = [&](bool overwrite) {
      return [&, overwrite](OpBuilder &at, Location loc) {
        GenericOp tile = createTile(at);
        tile.setOverwrite(overwrite);
        scf::YieldOp::create(at, loc, tile.getResults());
      };
    };
    tiled.tiledValues =
        scf::IfOp::create(
            b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, start, zero),
            getBranch(true), getBranch(false))
            .getResults();
    return tiled;
  }

  LogicalResult
  getResultTilePosition(Operation *op, OpBuilder &b, unsigned result,
                        ArrayRef<OpFoldResult> offsets,
                        ArrayRef<OpFoldResult> sizes,
                        SmallVector<OpFoldResult> &resultOffsets,
                        SmallVector<OpFoldResult> &resultSizes) const {
    auto generic = cast<GenericOp>(op);
    auto [output, map] =
        generic.getStructure()
            .getIndexedArrays()[generic.getInputs().size() + result];
    std::tie(resultOffsets, resultSizes, std::ignore) =
        getOffsetsSizesAndStrides(getRanges(b, output, map, offsets, sizes));
    return success();
  }
};
} // namespace

void histo::registerTilingInterfaceExternalModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, HistoDialect *) {
    context->loadDialect<affine::AffineDialect, memref::MemRefDialect,
                         scf::SCFDialect>();
    GenericOp::attachInterface<TilingModel>(*context);
  });
}
