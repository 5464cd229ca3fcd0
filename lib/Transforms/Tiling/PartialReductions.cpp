//===- PartialReductions.cpp - Histograms of tiles, merged later ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A partial result has a leading dimension for each counted loop that is tiled.
// If the tiles run in parallel, each has a histogram there. If they run in
// turn, each place within a tile has one, as upstream's interface asks.
//
//===----------------------------------------------------------------------===//

#include "LoopSpace.h"
#include "Transforms/Arrays.h"
#include "Transforms/GenericBuilder.h"
#include "histo/IR/Combiners.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/TilingInterface.h"

using namespace mlir;
using namespace mlir::histo;

static SmallVector<Combiner> listCombiners(GenericOp op) {
  SmallVector<Combiner> combiners;
  for (const OutputGroup &group : op.getOutputGroups())
    llvm::append_range(combiners, group.combiners);
  return combiners;
}

static bool givesEachPlaceAHistogram(ReductionTilingStrategy strategy) {
  return strategy == ReductionTilingStrategy::PartialReductionOuterReduction;
}

/// The part of a partial result that a tile adds to. `like` has the sizes of
/// the output after `addedDims` others. The op's own output may not, since
/// upstream puts the partial result in its place before it asks for a tile.
static SmallVector<Range>
getPartialRanges(OpBuilder &b, GenericOp op, unsigned result, Value like,
                 unsigned addedDims, ReductionTilingStrategy strategy,
                 ArrayRef<OpFoldResult> offsets, ArrayRef<OpFoldResult> sizes,
                 const SetVector<unsigned> &counted,
                 ArrayRef<OpFoldResult> tileNumbers) {
  OpFoldResult zero = b.getIndexAttr(0), one = b.getIndexAttr(1);
  SmallVector<Range> ranges;
  for (auto [position, loop] : llvm::enumerate(counted))
    ranges.push_back(givesEachPlaceAHistogram(strategy)
                         ? Range{zero, sizes[loop], one}
                         : Range{tileNumbers[position], one, one});
  for (int64_t dim : llvm::seq<int64_t>(
           addedDims, cast<ShapedType>(like.getType()).getRank()))
    ranges.push_back({zero, getSize(b, like, dim), one});

  SmallVector<OutputGroup> groups = op.getOutputGroups();
  const OutputGroup *group = groups.begin();
  for (; result >= group->outputs.size(); ++group)
    result -= group->outputs.size();
  for (unsigned dim : llvm::seq(group->getNumBatchDims())) {
    unsigned loop = group->batchMap.getDimPosition(dim);
    size_t place = dim < group->getFirstBinDim()
                       ? counted.size() + dim
                       : ranges.size() - group->getNumBatchDims() + dim;
    ranges[place] = {offsets[loop], sizes[loop], one};
  }
  return ranges;
}

namespace {
struct PartialReductionModel
    : PartialReductionOpInterface::ExternalModel<PartialReductionModel,
                                                 GenericOp> {
  FailureOr<SmallVector<Value>> generateInitialTensorForPartialReduction(
      Operation *op, OpBuilder &builder, Location loc,
      ArrayRef<OpFoldResult> sizes, const SetVector<unsigned> &counted) const {
    auto generic = cast<GenericOp>(op);
    LoopSpace space = LoopSpace::get(op);
    if (!generic.hasPureTensorSemantics() ||
        !generic.getOps<EntryOp>().empty() ||
        llvm::any_of(counted, [&](unsigned loop) {
          return space.staysWhole[loop] || space.countKeepers(loop) != 0;
        }))
      return op->emitOpError("has a loop that cannot be counted in parts");
    ImplicitLocOpBuilder b(loc, builder);
    SmallVector<Value> partials;
    for (auto [output, combiner] :
         llvm::zip(generic.getOutputs(), listCombiners(generic))) {
      auto shape = llvm::map_to_vector(
          counted, [&](unsigned loop) { return sizes[loop]; });
      shape.append(tensor::getMixedSizes(b, loc, output));
      Type total = getElementTypeOrSelf(output);
      TypedAttr identity = getIdentity(combiner, total);
      partials.push_back(
          mapElements(b, shape, total, {}, {},
                      [&](ImplicitLocOpBuilder &inside, ValueRange) -> Value {
                        return arith::ConstantOp::create(inside, identity);
                      }));
    }
    return partials;
  }

  FailureOr<TilingResult>
  tileToPartialReduction(Operation *op, OpBuilder &builder, Location loc,
                         ReductionTilingStrategy strategy, ValueRange partials,
                         ArrayRef<OpFoldResult> offsets,
                         ArrayRef<OpFoldResult> givenSizes,
                         const SetVector<unsigned> &counted,
                         ArrayRef<OpFoldResult> tileNumbers) const {
    ImplicitLocOpBuilder b(loc, builder);
    LoopSpace space = LoopSpace::get(op);
    SmallVector<OpFoldResult> sizes = space.clipTile(b, givenSizes);
    TilingResult tiled;
    auto tile = cast<GenericOp>(op->clone());
    auto replace = [&](const LoopSpace::Array &array, Operation *slice) {
      tile->setOperand(array.operand->getOperandNumber(), slice->getResult(0));
      tiled.generatedSlices.push_back(slice);
    };
    for (const auto &input : llvm::drop_end(space.arrays, space.numOutputs))
      replace(input, createSlice(b, input.operand->get(),
                                 getTileRanges(b, input, offsets, sizes)));
    for (auto [number, partial] : llvm::enumerate(partials)) {
      const LoopSpace::Array &output = space.getOutput(number);
      auto slice = cast<tensor::ExtractSliceOp>(
          createSlice(b, partial,
                      getPartialRanges(b, cast<GenericOp>(op), number, partial,
                                       counted.size(), strategy, offsets, sizes,
                                       counted, tileNumbers)));
      RankedTensorType type = slice.getType();
      if (!givesEachPlaceAHistogram(strategy))
        slice.getResult().setType(
            type.clone(type.getShape().drop_front(counted.size())));
      replace(output, slice);
      tile.getResult(number).setType(slice.getType());
    }

    if (givesEachPlaceAHistogram(strategy)) {
      SmallVector<Attribute> groups;
      for (OutputGroup group : tile.getOutputGroups()) {
        for (auto [dim, loop] : llvm::enumerate(counted))
          group.batchMap =
              group.batchMap.insertResult(b.getAffineDimExpr(loop), dim);
        groups.push_back(b.getAttr<GroupAttr>(group.batchMap, group.combiners,
                                              group.numRowDims));
      }
      tile.setGroupsAttr(b.getArrayAttr(groups));
    }
    tile.setOverwrite(false);
    tiled.tiledOps.push_back(b.insert(tile));
    tiled.tiledValues = tile.getResults();
    return tiled;
  }

  /// The merge is a histogram with no binned dimension.
  FailureOr<MergeResult>
  mergeReductions(Operation *op, OpBuilder &b, Location loc,
                  ValueRange partials,
                  const SetVector<unsigned> &counted) const {
    auto whole = cast<GenericOp>(op);
    MergeResult merged;
    for (auto [partial, output, combiner] :
         llvm::zip(partials, whole.getOutputs(), listCombiners(whole))) {
      unsigned rank = cast<ShapedType>(partial.getType()).getRank();
      auto loops = llvm::to_vector(llvm::seq(rank));
      GenericBuilder generic(loc, rank);
      generic.groups.push_back(
          {llvm::to_vector(llvm::drop_begin(loops, counted.size())),
           /*bin=*/{},
           /*keep=*/nullptr,
           {output},
           {generic.addInput(partial, loops)},
           {combiner}});
      GenericOp merge = generic.create(op);
      merge.setOverwrite(whole.getOverwrite());
      merge->remove();
      merged.mergeOps.push_back(b.insert(merge));
      merged.replacements.push_back(merge.getResult(0));
    }
    return merged;
  }

  LogicalResult getPartialResultTilePosition(
      Operation *op, OpBuilder &b, unsigned result,
      ReductionTilingStrategy strategy, ArrayRef<OpFoldResult> offsets,
      ArrayRef<OpFoldResult> sizes, const SetVector<unsigned> &counted,
      ArrayRef<OpFoldResult> tileNumbers,
      SmallVector<OpFoldResult> &resultOffsets,
      SmallVector<OpFoldResult> &resultSizes) const {
    LoopSpace space = LoopSpace::get(op);
    std::tie(resultOffsets, resultSizes, std::ignore) =
        getOffsetsSizesAndStrides(getPartialRanges(
            b, cast<GenericOp>(op), result,
            space.getOutput(result).operand->get(), /*addedDims=*/0, strategy,
            offsets, space.clipTile(b, sizes), counted, tileNumbers));
    return success();
  }
};
} // namespace

void histo::attachPartialReductionModel(MLIRContext &context) {
  GenericOp::attachInterface<PartialReductionModel>(context);
}
