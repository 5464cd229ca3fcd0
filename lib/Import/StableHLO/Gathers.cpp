//===- Gathers.cpp - StableHLO's gathers to linalg ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "Transforms/Arrays.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::histo;

static bool fitsWithin(ArrayRef<int64_t> sizes, Value array) {
  return llvm::equal(sizes, getShape(array), [](int64_t size, int64_t whole) {
    return size >= 1 && size <= whole;
  });
}

/// Fills in the dimensions that follow from the others.
static bool completeGather(Gather &g, ArrayRef<int64_t> collapsed,
                           ArrayRef<int64_t> result) {
  ArrayRef<int64_t> indices = getShape(g.indices);
  for (auto [dim, size] : llvm::enumerate(g.sliceSizes)) {
    if (!llvm::is_contained(collapsed, dim) &&
        !llvm::is_contained(g.operandBatchDims, dim))
      g.slicedDims.push_back(dim);
    else if (size != 1)
      return false;
  }
  if (g.slicedDims.size() != g.offsetDims.size())
    return false;
  for (auto [dim, sliced] : llvm::zip(g.offsetDims, g.slicedDims))
    if (result[dim] != g.sliceSizes[sliced])
      return false;
  for (int64_t dim : llvm::seq<int64_t>(result.size()))
    if (!llvm::is_contained(g.offsetDims, dim))
      g.resultDims.push_back(dim);
  if (g.vectorDim < static_cast<int64_t>(indices.size())) {
    if (g.vectorDim > static_cast<int64_t>(g.resultDims.size()))
      return false;
    g.resultDims.insert(g.resultDims.begin() + g.vectorDim, -1);
  } else if (g.startIndexMap.size() != 1) {
    return false;
  }
  return llvm::equal(g.resultDims, indices, [&](int64_t dim, int64_t size) {
    return size == (dim < 0 ? static_cast<int64_t>(g.startIndexMap.size())
                            : result[dim]);
  });
}

std::optional<Gather> Gather::match(Operation *op) {
  if (op->getNumResults() != 1 || !matchOp(op->getResult(0), "gather", 2) ||
      !getField(op, "dimension_numbers"))
    return std::nullopt;
  std::string text = debugString(getField(op, "dimension_numbers"));
  Dims vectorDim = parseDims(text, "index_vector_dim");
  Gather g{op->getOperand(0),
           op->getOperand(1),
           parseDims(text, "offset_dims"),
           parseDims(text, "start_index_map"),
           parseDims(text, "operand_batching_dims"),
           parseDims(text, "start_indices_batching_dims"),
           Dims(getNumbers(op, "slice_sizes")),
           vectorDim.empty() ? 0 : vectorDim.front()};
  ArrayRef<int64_t> operand = getShape(g.operand),
                    indices = getShape(g.indices),
                    result = getShape(op->getResult(0));
  Dims indexed = g.startIndexMap;
  indexed.append(g.operandBatchDims);
  bool isWellFormed =
      getElementTypeOrSelf(g.indices).isInteger() &&
      getElementTypeOrSelf(g.operand) ==
          getElementTypeOrSelf(op->getResult(0)) &&
      g.vectorDim >= 0 && g.vectorDim <= static_cast<int64_t>(indices.size()) &&
      fitsWithin(g.sliceSizes, g.operand) &&
      areDistinctDims(indexed, operand.size()) &&
      areDistinctDims(g.offsetDims, result.size()) &&
      areDistinctDims(g.indicesBatchDims, indices.size()) &&
      !llvm::is_contained(g.indicesBatchDims, g.vectorDim) &&
      llvm::equal(g.operandBatchDims, g.indicesBatchDims,
                  [&](int64_t ours, int64_t theirs) {
                    return operand[ours] == indices[theirs];
                  }) &&
      completeGather(g, parseDims(text, "collapsed_slice_dims"), result);
  return isWellFormed ? std::optional(g) : std::nullopt;
}

/// Where a slice starts. As in XLA, it is moved until it lies in the array.
static Value clampStart(ImplicitLocOpBuilder &b, Value start, Type element,
                        int64_t last) {
  Type type = start.getType();
  unsigned width = type.getIntOrFloatBitWidth();
  if (!isUnsignedElement(element))
    start = arith::MaxSIOp::create(b, start,
                                   arith::ConstantIntOp::create(b, type, 0));
  if (llvm::isUIntN(width, last))
    start = arith::MinUIOp::create(
        b, start,
        arith::ConstantOp::create(b,
                                  b.getIntegerAttr(type, APInt(width, last))));
  return arith::IndexCastUIOp::create(b, b.getIndexType(), start);
}

/// Builds `op`'s result from elements of its first operand. `starts` has an
/// array and a map for each of `indexed`, and `followed` has the dimension of
/// the result, or -1, that each dimension of the operand also runs along.
static Value gatherElements(ImplicitLocOpBuilder &b, Operation *op,
                            ValueRange starts, ArrayRef<AffineMap> maps,
                            ArrayRef<int64_t> indexed, ArrayRef<int64_t> sizes,
                            ArrayRef<int64_t> followed) {
  Value table = op->getOperand(0);
  auto type = cast<ShapedType>(op->getResult(0).getType());
  auto compute = [&](ImplicitLocOpBuilder &inside, ValueRange scalars) {
    SmallVector<Value> place(sizes.size(),
                             arith::ConstantIndexOp::create(inside, 0));
    for (auto [dim, start, array] : llvm::zip(indexed, scalars, starts))
      place[dim] = clampStart(inside, start, getElementTypeOrSelf(array),
                              getShape(table)[dim] - sizes[dim]);
    for (auto [dim, loop] : llvm::enumerate(followed)) {
      if (loop < 0 || type.getDimSize(loop) == 1)
        continue;
      Value index = linalg::IndexOp::create(inside, loop);
      place[dim] = llvm::is_contained(indexed, dim)
                       ? arith::AddIOp::create(inside, place[dim], index)
                       : index;
    }
    return castSign(inside, tensor::ExtractOp::create(inside, table, place),
                    getSignlessType(type.getElementType()));
  };
  return mapElements(b, getAsIndexOpFoldResult(b.getContext(), type.getShape()),
                     type.getElementType(), starts, maps, compute);
}

Value histo::importGather(ImplicitLocOpBuilder &b, Operation *op) {
  std::optional<Gather> g = Gather::match(op);
  if (!g)
    return nullptr;
  Dims followed(g->sliceSizes.size(), -1);
  for (auto [dim, loop] : llvm::zip(g->slicedDims, g->offsetDims))
    followed[dim] = loop;
  for (auto [dim, ofIndices] :
       llvm::zip(g->operandBatchDims, g->indicesBatchDims))
    followed[dim] = g->resultDims[ofIndices];

  // Front ends turn ids into a column, which would block fusion.
  if (Value ids = getSqueezed(g->indices); ids && g->resultDims.back() < 0) {
    g->indices = ids;
    g->resultDims.pop_back();
  }
  SmallVector<AffineMap> maps;
  for (int64_t component : llvm::seq<int64_t>(g->startIndexMap.size()))
    maps.push_back(AffineMap::get(
        getShape(op->getResult(0)).size(), 0,
        llvm::map_to_vector(g->resultDims,
                            [&](int64_t dim) {
                              return dim < 0
                                         ? b.getAffineConstantExpr(component)
                                         : b.getAffineDimExpr(dim);
                            }),
        b.getContext()));
  return gatherElements(b, op, SmallVector<Value>(maps.size(), g->indices),
                        maps, g->startIndexMap, g->sliceSizes, followed);
}

Value histo::importDynamicSlice(ImplicitLocOpBuilder &b, Operation *op) {
  ArrayRef<int64_t> sizes = getShape(op->getResult(0));
  if (op->getNumOperands() != sizes.size() + 1)
    return nullptr;
  ValueRange starts = op->getOperands().drop_front();
  if (!fitsWithin(sizes, op->getOperand(0)) ||
      getElementTypeOrSelf(op->getOperand(0)) !=
          getElementTypeOrSelf(op->getResult(0)) ||
      !llvm::all_of(starts, [](Value start) {
        return getShape(start).empty() &&
               getElementTypeOrSelf(start).isInteger();
      }))
    return nullptr;
  auto dims = llvm::to_vector(llvm::seq<int64_t>(sizes.size()));
  return gatherElements(
      b, op, starts,
      SmallVector(sizes.size(),
                  AffineMap::get(sizes.size(), 0, b.getContext())),
      dims, sizes, dims);
}
