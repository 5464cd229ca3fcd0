//===- Views.cpp - Fuse through views and concatenations ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Fusion.h"
#include "Transforms/Arrays.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static bool feedsOnlyHistograms(Operation *view) {
  return !view->use_empty() && isOnlyCounted(view->getResult(0));
}

/// Turns a view of an elementwise op into that op on views of its operands.
template <typename ViewOp>
static LogicalResult hoistView(ViewOp view, PatternRewriter &rewriter) {
  Value source = view->getOperand(0);
  if (!feedsOnlyHistograms(view) || !isOnlyCounted(source))
    return failure();
  FailureOr<Recipe> recipe = getRecipe(source, rewriter);
  if (failed(recipe) || !recipe->indices.empty())
    return failure();
  auto maps = llvm::make_second_range(recipe->operands);
  if (!llvm::all_of(maps, [](AffineMap map) {
        return map.isIdentity() || map.getNumResults() == 0;
      }))
    return failure();

  ImplicitLocOpBuilder b(source.getLoc(), rewriter);
  auto type = cast<RankedTensorType>(view.getType());
  SmallVector<Value> inputs;
  SmallVector<AffineMap> inputMaps;
  Value whole;
  for (auto [operand, map] : recipe->operands) {
    bool isViewed = map.isIdentity() && isa<ShapedType>(operand.getType());
    if (isViewed) {
      Type element = getElementTypeOrSelf(operand);
      Value alike = b.createOrFold<tensor::CastOp>(
          cast<ShapedType>(source.getType()).clone(element), operand);
      Operation *copy = b.clone(*view);
      copy->setOperand(0, alike);
      whole = copy->getResult(0);
      whole.setType(type.clone(element));
    }
    inputs.push_back(isViewed ? whole : operand);
    inputMaps.push_back(AffineMap::getMinorIdentityMap(
        type.getRank(), isViewed ? type.getRank() : 0, b.getContext()));
  }
  if (!whole && !type.hasStaticShape())
    return failure();
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), whole ? whole : view);
  // Its region may have a bin rule, which only histo's ops can hold.
  if (auto histogram = source.getDefiningOp<GenericOp>()) {
    Value output = tensor::EmptyOp::create(b, sizes, type.getElementType());
    auto copy = cast<GenericOp>(b.clone(*histogram));
    copy.getInputsMutable().assign(inputs);
    copy.getOutputsMutable().assign(output);
    copy.getResult(0).setType(output.getType());
    copy.setMapsAttr(b.getAffineMapArrayAttr(inputMaps));
    copy.setGroupsAttr(b.getArrayAttr(b.getAttr<GroupAttr>(
        b.getMultiDimIdentityMap(type.getRank()),
        histogram.getOutputGroups().front().combiners, /*numRowDims=*/0)));
    rewriter.replaceOp(view, copy);
    return success();
  }
  rewriter.replaceOp(
      view, mapElements(b, sizes, type.getElementType(), inputs, inputMaps,
                        [&](OpBuilder &inside, ValueRange scalars) {
                          return recipe->compute(inside, scalars, IRMapping());
                        }));
  return success();
}

/// The components of an index are often concatenated, and then sliced again.
static LogicalResult slicePiece(tensor::ExtractSliceOp slice,
                                PatternRewriter &rewriter) {
  auto concat = slice.getSource().getDefiningOp<tensor::ConcatOp>();
  if (!concat || !feedsOnlyHistograms(slice) || !slice.hasUnitStride())
    return failure();
  uint64_t dim = concat.getDim();
  int64_t offset = slice.getStaticOffsets()[dim],
          size = slice.getStaticSizes()[dim];
  for (Value piece : concat.getInputs()) {
    int64_t length = cast<ShapedType>(piece.getType()).getDimSize(dim);
    if (offset < 0 || size < 0 || length < 0)
      break;
    if (offset + size > length) {
      offset -= length;
      continue;
    }
    SmallVector<OpFoldResult> offsets = slice.getMixedOffsets();
    offsets[dim] = rewriter.getIndexAttr(offset);
    rewriter.replaceOpWithNewOp<tensor::ExtractSliceOp>(
        slice, slice.getType(), piece, offsets, slice.getMixedSizes(),
        slice.getMixedStrides());
    return success();
  }
  return failure();
}

/// Samples that are concatenated along a counted loop are counted a piece at a
/// time, unless that would change the bits of a sum or check sizes no longer.
static LogicalResult countPieces(GenericOp op, PatternRewriter &rewriter) {
  auto concat = op.getInputs().front().getDefiningOp<tensor::ConcatOp>();
  if (!concat || !isOnlyCounted(concat))
    return failure();
  auto arrays = op.getStructure().getIndexedArrays();
  unsigned loop = arrays.front().second.getDimPosition(concat.getDim());
  if (op.getDeterministic() ||
      llvm::any_of(llvm::make_second_range(llvm::drop_begin(arrays)),
                   [&](AffineMap map) { return map.isFunctionOfDim(loop); }))
    return decline(concat, rewriter,
                   "the histogram cannot be counted in pieces");

  ValueRange outputs = op.getOutputs();
  for (auto [position, piece] : llvm::enumerate(concat.getInputs())) {
    auto part = cast<GenericOp>(rewriter.clone(*op));
    part->setOperand(0, piece);
    part.getOutputsMutable().assign(outputs);
    part.setOverwrite(op.getOverwrite() && position == 0);
    outputs = part.getResults();
  }
  rewriter.replaceOp(op, outputs);
  return success();
}

void histo::populateViewPatterns(RewritePatternSet &patterns) {
  patterns.add(hoistView<tensor::CollapseShapeOp>);
  patterns.add(hoistView<tensor::ExpandShapeOp>);
  patterns.add(hoistView<tensor::ExtractSliceOp>);
  patterns.add(slicePiece);
  patterns.add(countPieces);
}
