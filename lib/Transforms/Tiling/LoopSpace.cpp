//===- LoopSpace.cpp - The loops that an op can be tiled along ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LoopSpace.h"
#include "Transforms/Arrays.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::histo;

static int64_t getRank(Value array) {
  return cast<ShapedType>(array.getType()).getRank();
}

OpFoldResult LoopSpace::getSize(OpBuilder &builder, unsigned loop) const {
  for (const Array &array : arrays)
    if (std::optional<unsigned> dim =
            array.map.getResultPosition(builder.getAffineDimExpr(loop)))
      return histo::getSize(builder, array.operand->get(), *dim);
  llvm_unreachable("the verifier has found an array for each loop");
}

unsigned LoopSpace::countKeepers(unsigned loop) const {
  return llvm::count_if(
      ArrayRef(arrays).take_back(numOutputs),
      [&](const Array &output) { return output.map.isFunctionOfDim(loop); });
}

SmallVector<OpFoldResult>
LoopSpace::clipTile(OpBuilder &b, ArrayRef<OpFoldResult> sizes) const {
  SmallVector<OpFoldResult> clipped(sizes);
  for (auto [loop, size] : llvm::enumerate(clipped)) {
    if (!clears(loop))
      continue;
    OpFoldResult whole = getSize(b, loop);
    if (getConstantIntValue(whole).value_or(0) == 0)
      size = affine::makeComposedFoldedAffineMin(
          b, arrays.front().operand->getOwner()->getLoc(),
          b.getMultiDimIdentityMap(2), {size, whole});
  }
  return clipped;
}

SmallVector<Range> histo::getTileRanges(OpBuilder &b,
                                        const LoopSpace::Array &array,
                                        ArrayRef<OpFoldResult> offsets,
                                        ArrayRef<OpFoldResult> sizes) {
  SmallVector<Range> ranges;
  Value whole = array.operand->get();
  for (unsigned dim : llvm::seq(getRank(whole))) {
    if (auto loop = dyn_cast<AffineDimExpr>(array.map.getResult(dim)))
      ranges.push_back({offsets[loop.getPosition()], sizes[loop.getPosition()],
                        b.getIndexAttr(1)});
    else
      ranges.push_back(
          {b.getIndexAttr(0), getSize(b, whole, dim), b.getIndexAttr(1)});
  }
  return ranges;
}

static void addStructured(LoopSpace &space, StructuredOp op) {
  auto indexed = op.getIndexedArrays();
  for (auto [operand, array] : llvm::zip(op.getInputsMutable(), indexed))
    space.arrays.push_back({&operand, array.second});
  for (auto [operand, array] :
       llvm::zip(op.getDpsInitsMutable(),
                 llvm::drop_begin(indexed, op.getInputs().size())))
    space.arrays.push_back({&operand, array.second});
  space.staysWhole.resize(op.getNumLoops());
  // Each tile would number its entries from 0.
  for (EntryOp entry : op.getBody()->getOps<EntryOp>())
    space.staysWhole |= ~getUnusedDimsBitVector(
        op.getOutputGroups()[entry.getGroup()].batchMap);
}

/// `sampled` have an element for each sample, and `ofEntries` may have one for
/// each entry. The op's other inputs are the same for all tiles.
static void addNamed(LoopSpace &space, DestinationStyleOpInterface op,
                     ArrayRef<unsigned> batch, ArrayRef<OpOperand *> sampled,
                     ArrayRef<OpOperand *> ofEntries = {}) {
  Builder b(op);
  unsigned rank = getRank(sampled.front()->get());
  AffineMap entry =
      AffineMap::getMultiDimMapWithTargets(rank, batch, b.getContext());
  for (OpOperand *operand : sampled)
    space.arrays.push_back({operand, b.getMultiDimIdentityMap(rank)});
  for (OpOperand *operand : ofEntries)
    if (isa<ShapedType>(operand->get().getType()) &&
        getRank(operand->get()) != 0)
      space.arrays.push_back({operand, entry});
  for (OpOperand &output : op.getDpsInitsMutable()) {
    SmallVector<AffineExpr> dims(getRank(output.get()),
                                 b.getAffineConstantExpr(0));
    // The counted axes of this one may stay in its output, with size 1.
    bool keepsAxes = isa<CountNonzeroOp>(*op) && dims.size() == rank;
    for (auto [dim, loop] : llvm::enumerate(batch))
      dims[keepsAxes ? loop : dim] = b.getAffineDimExpr(loop);
    space.arrays.push_back(
        {&output, AffineMap::get(rank, 0, dims, b.getContext())});
  }
  space.staysWhole.resize(rank);
}

static void append(SmallVector<OpOperand *> &list,
                   MutableOperandRange operands) {
  for (OpOperand &operand : operands)
    list.push_back(&operand);
}

template <typename NamedOp>
static void addHistogram(LoopSpace &space, NamedOp op) {
  SmallVector<OpOperand *> sampled{&op.getInputMutable()}, bounds;
  append(sampled, op.getMaskMutable());
  if constexpr (!std::is_same_v<NamedOp, MinMaxOp>)
    append(sampled, op.getWeightsMutable());
  if constexpr (std::is_same_v<NamedOp, EvenOp>) {
    append(bounds, op.getLoMutable());
    append(bounds, op.getHiMutable());
  }
  addNamed(space, op, getBatchAxes(getRank(op.getInput()), op.getAxes()),
           sampled, bounds);
}

LoopSpace LoopSpace::get(Operation *op) {
  LoopSpace space;
  auto destination = cast<DestinationStyleOpInterface>(op);
  space.numOutputs = destination.getNumDpsInits();
  // Whether the tiles of a counted loop can add to the outputs one after
  // another.
  bool accumulates = false;
  auto readHistogram = [&](auto histogram) {
    space.overwrites = histogram.getOverwrite();
    // Each tile would round its own sum.
    accumulates = llvm::none_of(destination.getDpsInits(), [&](Value output) {
      Type total = getElementTypeOrSelf(output);
      return isHalfFloat(total) ||
             (histogram.getDeterministic() && isa<FloatType>(total));
    });
  };
  TypeSwitch<Operation *>(op)
      .Case([&](GenericOp generic) {
        addStructured(space, generic);
        readHistogram(generic);
      })
      .Case([&](StructuredOp structured) { addStructured(space, structured); })
      .Case<HISTO_NAMED_HISTOGRAMS>([&](auto named) {
        addHistogram(space, named);
        readHistogram(named);
      })
      .Case([&](ScanOp scan) {
        addNamed(space, scan, getBatchAxes(getRank(scan.getInput()), {{-1}}),
                 &scan.getInputMutable());
      })
      .Case([&](QuantileOp quantile) {
        SmallVector<OpOperand *> sampled{&quantile.getInputMutable()};
        append(sampled,
               quantile.getOthersMutable().slice(0, quantile.countArrays()));
        addNamed(space, quantile,
                 getBatchAxes(getRank(quantile.getInput()), quantile.getAxes()),
                 sampled);
      });
  // Each tile would find a range of its own.
  if (auto even = dyn_cast<EvenOp>(op); even && !even.getLo())
    accumulates = false;
  for (unsigned loop : llvm::seq(space.staysWhole.size())) {
    unsigned keepers = space.countKeepers(loop);
    if (keepers != space.numOutputs &&
        (!accumulates || (space.overwrites && keepers != 0)))
      space.staysWhole.set(loop);
  }
  return space;
}
