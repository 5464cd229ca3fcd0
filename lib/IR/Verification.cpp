//===- Verification.cpp - Checks that all histogram ops share -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Verification.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

LogicalResult histo::verifyArrays(Operation *op) {
  auto types = op->getOperandTypes();
  if (llvm::any_of(types, llvm::IsaPred<TensorType>) &&
      llvm::any_of(types, llvm::IsaPred<MemRefType>))
    return op->emitOpError("mixes tensors and memrefs; use one or the other");
  for (Type type : types) {
    auto array = dyn_cast<ShapedType>(type);
    if (!array)
      continue;
    if (array.getRank() > kMaxRank)
      return op->emitOpError("has an operand of rank ")
             << array.getRank() << "; collapse it to rank " << kMaxRank
             << " or less";
    int64_t bytes = sizeof(int64_t);
    for (int64_t size : array.getShape())
      if (llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
        return op->emitOpError("has an operand of 2^60 elements or more");
  }
  return success();
}

LogicalResult histo::verifyShape(Operation *op, StringRef role, Value array,
                                 ArrayRef<int64_t> expected) {
  if (!array)
    return success();
  auto type = cast<ShapedType>(array.getType());
  if (succeeded(verifyCompatibleShape(type.getShape(), expected)))
    return success();
  return op->emitOpError("needs ")
         << role << " of the shape of "
         << RankedTensorType::get(expected, type.getElementType()) << ", not "
         << type;
}

LogicalResult histo::verifyAxes(Operation *op, int64_t rank,
                                std::optional<ArrayRef<int64_t>> axes) {
  llvm::SmallBitVector seen(rank);
  ArrayRef<int64_t> listed = axes.value_or(ArrayRef<int64_t>());
  for (int64_t axis : listed) {
    if (axis < -rank || axis >= rank)
      return op->emitOpError("has no axis ")
             << axis << " in its input of rank " << rank;
    int64_t position = axis < 0 ? axis + rank : axis;
    if (seen.test(position))
      return op->emitOpError("names axis ") << position << " twice";
    seen.set(position);
  }
  return success();
}

LogicalResult histo::verifyBinCount(Operation *op, int64_t bins) {
  if (ShapedType::isDynamic(bins) || (bins >= 1 && bins <= kMaxBins))
    return success();
  return op->emitOpError("needs from 1 to ")
         << kMaxBins << " bins, but has " << bins;
}

/// The position of the first edge that is NaN or below the one before it.
static std::optional<int64_t> findDisorder(DenseElementsAttr edges) {
  Type type = edges.getElementType();
  auto isInOrder = [&](int64_t before, int64_t after) {
    if (isa<FloatType>(type))
      return edges.getValues<APFloat>()[before] <=
             edges.getValues<APFloat>()[after];
    auto values = edges.getValues<APInt>();
    return isUnsignedElement(type) ? values[before].ule(values[after])
                                   : values[before].sle(values[after]);
  };
  for (int64_t i : llvm::seq<int64_t>(edges.isSplat() ? 1 : edges.size()))
    if (!isInOrder(std::max<int64_t>(i - 1, 0), i))
      return i;
  return std::nullopt;
}

LogicalResult histo::verifyEdges(Operation *op, Value edges, int64_t bins) {
  auto type = cast<ShapedType>(edges.getType());
  if (type.getRank() != 1)
    return op->emitOpError("needs edges of rank 1");
  if (type.hasStaticShape()) {
    int64_t count = type.getDimSize(0);
    if (ShapedType::isStatic(bins) && count - 1 != bins)
      return op->emitOpError("needs one more edge than its ")
             << bins << " bins, but has " << count;
    if (count < 2 || count - 1 > kMaxBins)
      return op->emitOpError("needs from 2 to ")
             << kMaxBins + 1 << " edges, but has " << count;
  }

  DenseElementsAttr values;
  if (matchPattern(edges, m_Constant(&values)))
    if (std::optional<int64_t> position = findDisorder(values))
      return op->emitOpError("needs edges that never decrease and are not NaN; "
                             "change edge ")
             << *position;
  return success();
}
