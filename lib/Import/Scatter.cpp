//===- Scatter.cpp - Read other projects' scatters ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Scatter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::histo;

bool histo::isForeignScatter(Operation *op) {
  return hasName(op, "stablehlo.scatter") || hasName(op, "tm_tensor.scatter") ||
         hasName(op, "iree_linalg_ext.scatter");
}

static std::optional<Scatter> describe(Operation *op) {
  Block &body = op->getRegion(0).front();
  if (hasName(op, "stablehlo.scatter")) {
    Attribute numbers = getField(op, "scatter_dimension_numbers");
    if (!numbers)
      return std::nullopt;
    std::string text = debugString(numbers);
    Dims vectorDim = parseDims(text, "index_vector_dim");
    Scatter scatter{op->getOperand(0),
                    op->getOperand(1),
                    op->getOperand(2),
                    body.getArgument(0),
                    body.getArgument(1),
                    vectorDim.empty() ? 0 : vectorDim.front(),
                    parseDims(text, "scatter_dims_to_operand_dims"),
                    parseDims(text, "input_batching_dims"),
                    parseDims(text, "scatter_indices_batching_dims"),
                    parseDims(text, "update_window_dims")};
    Dims inserted = parseDims(text, "inserted_window_dims");
    for (int64_t dim : llvm::seq<int64_t>(getShape(scatter.output).size()))
      if (!llvm::is_contained(inserted, dim) &&
          !llvm::is_contained(scatter.outputBatchDims, dim))
        scatter.outputWindowDims.push_back(dim);
    return scatter;
  }

  auto map =
      dyn_cast_if_present<DenseI64ArrayAttr>(getField(op, "dimension_map"));
  if (!map)
    return std::nullopt;
  Scatter scatter{op->getOperand(2),
                  op->getOperand(1),
                  op->getOperand(0),
                  body.getArgument(1),
                  body.getArgument(0),
                  1,
                  Dims(map.asArrayRef()),
                  {},
                  {},
                  {}};
  int64_t rank = getShape(scatter.updates).size();
  // IREE's updates end with the output's dimensions that are not indexed.
  if (hasName(op, "iree_linalg_ext.scatter"))
    scatter.vectorDim = rank - getShape(scatter.output).size() + map.size();
  for (int64_t dim = std::max<int64_t>(scatter.vectorDim, 0); dim < rank;
       ++dim) {
    scatter.windowDims.push_back(dim);
    scatter.outputWindowDims.push_back(dim - rank +
                                       getShape(scatter.output).size());
  }
  return scatter;
}

/// Nothing has verified an unregistered op.
static bool isWellFormed(const Scatter &s) {
  ArrayRef<int64_t> indices = getShape(s.indices);
  int64_t rank = indices.size();
  Dims ofOutput = s.indexedDims;
  ofOutput.append(s.outputBatchDims);
  if (s.vectorDim < 0 || s.vectorDim > rank ||
      !getElementTypeOrSelf(s.indices).isInteger() ||
      !areDistinctDims(ofOutput, getShape(s.output).size()) ||
      !areDistinctDims(s.indicesBatchDims, rank) ||
      llvm::is_contained(s.indicesBatchDims, s.vectorDim) ||
      !areDistinctDims(s.windowDims, getShape(s.updates).size()) ||
      s.outputBatchDims.size() != s.indicesBatchDims.size())
    return false;
  Dims points(indices), updated;
  int64_t depth = 1;
  if (s.vectorDim < rank) {
    depth = indices[s.vectorDim];
    points.erase(points.begin() + s.vectorDim);
  }
  for (auto [dim, size] : llvm::enumerate(getShape(s.updates)))
    if (!llvm::is_contained(s.windowDims, dim))
      updated.push_back(size);
  for (auto [ours, theirs] : llvm::zip(s.outputBatchDims, s.indicesBatchDims)) {
    points.push_back(indices[theirs]);
    updated.push_back(getShape(s.output)[ours]);
  }
  return depth >= 1 && depth == static_cast<int64_t>(s.indexedDims.size()) &&
         succeeded(verifyCompatibleShape(points, updated)) &&
         getElementTypeOrSelf(s.update) == getElementTypeOrSelf(s.updates) &&
         getElementTypeOrSelf(s.old) == getElementTypeOrSelf(s.output);
}

/// The piece that was inserted into `indices` as its column `column`, or null.
static Value findColumn(Value indices, int64_t column) {
  while (auto insert = indices.getDefiningOp<tensor::InsertSliceOp>()) {
    SmallVector<int64_t> whole{getShape(indices).front(), 1};
    if (insert.getStaticSizes() != ArrayRef(whole) ||
        insert.getStaticOffsets()[0] != 0 || insert.getStaticOffsets()[1] < 0 ||
        !insert.hasUnitStride())
      break;
    if (insert.getStaticOffsets()[1] == column)
      return insert.getSource();
    indices = insert.getDest();
  }
  return nullptr;
}

/// Whether `position` is that of element `linalg.index 0` in an array of
/// `shape`, computed by a remainder and a division for each dimension.
static bool isUnravelled(ValueRange position, ArrayRef<int64_t> shape) {
  Value rest;
  for (auto [index, size] : llvm::zip(position, shape)) {
    auto digit = index.getDefiningOp<arith::RemSIOp>();
    if (!digit || getConstantIntValue(digit.getRhs()) != size)
      return false;
    auto higher = rest ? rest.getDefiningOp<arith::DivSIOp>() : nullptr;
    if (rest && (!higher || higher.getLhs() != digit.getLhs() ||
                 higher.getRhs() != digit.getRhs()))
      return false;
    rest = digit.getLhs();
  }
  return rest && rest.getDefiningOp<linalg::IndexOp>();
}

/// torch-mlir flattens a scatter along one axis: a single `linalg.generic`
/// lists each element of the updates, and its whole position in the output. If
/// that is what `flat` is, this gives the scatter of the original arrays.
static std::optional<Scatter> unflatten(const Scatter &flat) {
  auto list = flat.updates.getDefiningOp<linalg::GenericOp>();
  if (!list || list.getNumLoops() != 1 || flat.vectorDim != 1 ||
      !flat.windowDims.empty() || !flat.outputBatchDims.empty())
    return std::nullopt;
  auto getYielded = [&](Value result) -> Operation * {
    if (!result || result.getDefiningOp() != list)
      return nullptr;
    return list.getBody()
        ->getTerminator()
        ->getOperand(cast<OpResult>(result).getResultNumber())
        .getDefiningOp();
  };
  auto update =
      dyn_cast_if_present<tensor::ExtractOp>(getYielded(flat.updates));
  if (!update || update.getTensor().getParentBlock() == list.getBody())
    return std::nullopt;
  ShapedType type = update.getTensor().getType();
  if (type.getRank() != static_cast<int64_t>(getShape(flat.output).size()) ||
      !isUnravelled(update.getIndices(), type.getShape()) ||
      type.getNumElements() != getShape(flat.updates).front() ||
      static_cast<int64_t>(flat.indexedDims.size()) != type.getRank())
    return std::nullopt;

  Scatter whole{flat.output, nullptr,     update.getTensor(),
                flat.old,    flat.update, type.getRank(),
                {},          {},          {},
                {}};
  for (auto [column, dim] : llvm::enumerate(flat.indexedDims)) {
    Operation *index = getYielded(findColumn(flat.indices, column));
    auto id = dyn_cast_if_present<tensor::ExtractOp>(index);
    if (id && id.getIndices() == update.getIndices() &&
        id.getTensor().getParentBlock() != list.getBody()) {
      whole.indices = id.getTensor();
      whole.indexedDims.push_back(dim);
    } else if (isa_and_present<arith::IndexCastOp>(index) &&
               index->getOperand(0) == update.getIndices()[dim]) {
      whole.outputBatchDims.push_back(dim);
      whole.indicesBatchDims.push_back(dim);
    } else {
      return std::nullopt;
    }
  }
  return whole.indices && isWellFormed(whole) ? std::optional(whole)
                                              : std::nullopt;
}

std::optional<Scatter> Scatter::match(Operation *op) {
  if (!isForeignScatter(op) || op->getNumOperands() != 3 ||
      op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>) ||
      op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return std::nullopt;
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() != 2 || body.empty() ||
      body.back().getNumOperands() != 1)
    return std::nullopt;
  std::optional<Scatter> scatter = describe(op);
  if (!scatter || !isWellFormed(*scatter) ||
      scatter->output.getType() != op->getResult(0).getType())
    return std::nullopt;
  return unflatten(*scatter).value_or(*scatter);
}
