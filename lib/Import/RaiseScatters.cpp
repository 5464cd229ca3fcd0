//===- RaiseScatters.cpp - Raise other projects' scatters -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "StableHLO/StableHLO.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr const char *kMalformed =
    "its operands or dimension numbers are not in a form that histo knows";

namespace {
/// The three ops in StableHLO's terms.
struct Scatter {
  Value output, indices, updates;
  BlockArgument old, update;
  /// The dimension of the indices that runs along one index; their rank if each
  /// is a scalar.
  int64_t vectorDim;
  /// For each component of an index, its dimension of the output.
  Dims indexedDims;
  /// Pairs of dimensions that the output and the indices share.
  Dims outputBatchDims, indicesBatchDims;
  /// The dimensions of the updates that the indices do not have.
  Dims windowDims;
  /// For each of those, its dimension of the output.
  Dims outputWindowDims = {};
};
} // namespace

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

static Refusal checkRegion(const Scatter &scatter, const Combination &match) {
  Block *body = scatter.old.getOwner();
  Operation *combine = *scatter.old.user_begin();
  if (isa<TensorType>(scatter.update.getType())) {
    if (match.update != scatter.update || body->getOperations().size() != 2 ||
        scatter.update.getType() != scatter.old.getType())
      return "its region does more than add, min or max";
    return std::nullopt;
  }
  for (Operation &op : llvm::drop_end(*body))
    if (&op != combine &&
        (!runsOnGpu(&op) || !isMemoryEffectFree(&op) ||
         op.getNumRegions() != 0 ||
         llvm::any_of(op.getOperandTypes(), llvm::IsaPred<ShapedType>)))
      return "its region has a '" + op.getName().getStringRef().str() + "'";
  if (match.update.getType() != getSignlessType(scatter.old.getType()) ||
      scatter.update.getType() != getSignlessType(scatter.update.getType()))
    return kMalformed;
  return std::nullopt;
}

/// A window that is wider than one element must span its dimension of the
/// output, which then is a batch dimension.
static Refusal checkRows(const Scatter &s) {
  for (auto [position, dim] : llvm::enumerate(s.windowDims)) {
    int64_t size = getShape(s.updates)[dim];
    if (size == 1)
      continue;
    if (s.outputWindowDims.size() != s.windowDims.size() ||
        s.outputWindowDims[position] < 0)
      return kMalformed;
    int64_t row = s.outputWindowDims[position];
    if (llvm::is_contained(s.indexedDims, row) ||
        size != getShape(s.output)[row])
      return "it scatters slices that are not whole rows";
  }
  return std::nullopt;
}

/// One component of the indices, if they are a concatenation of those.
static Value findPiece(const Scatter &scatter, unsigned component) {
  Operation *pieces =
      matchOp(scatter.indices, "concatenate", scatter.indexedDims.size());
  Dims shape(getShape(scatter.indices));
  if (!pieces || getDim(pieces, "dimension", shape.size()) != scatter.vectorDim)
    return nullptr;
  shape[scatter.vectorDim] = 1;
  Type column = cast<ShapedType>(scatter.indices.getType()).clone(shape);
  return llvm::all_of(pieces->getOperandTypes(),
                      [&](Type type) { return type == column; })
             ? pieces->getOperand(component)
             : nullptr;
}

/// An index for each dimension of the output that is indexed, and otherwise
/// null. The first loops are the dimensions of the indices.
static SmallVector<Value> readBin(GenericBuilder &generic, Operation *op,
                                  const Scatter &scatter) {
  OpBuilder before(op);
  auto loops =
      llvm::to_vector(llvm::seq<unsigned>(getShape(scatter.indices).size()));
  SmallVector<Value> bin(getShape(scatter.output).size());
  for (auto [component, dim] : llvm::enumerate(scatter.indexedDims)) {
    Value ids = scatter.indices;
    if (Value column = findPiece(scatter, component)) {
      ids = column;
    } else if (scatter.indexedDims.size() > 1) {
      OpFoldResult zero = before.getIndexAttr(0), one = before.getIndexAttr(1);
      SmallVector<Range> ranges;
      for (unsigned loop : loops)
        ranges.push_back({zero, getSize(before, ids, loop), one});
      ranges[scatter.vectorDim] = {before.getIndexAttr(component), one, one};
      ids = createSlice(before, ids, ranges)->getResult(0);
    }
    bin[dim] = generic.toBin(generic.addInput(ids, loops), ids);
  }
  return bin;
}

/// Adds a loop for each dimension of a window. Those of rows go in `batch`.
static Value readUpdate(GenericBuilder &generic, const Scatter &scatter,
                        const Combination &match, BatchLoops &batch) {
  TypedAttr splat = getSplat(scatter.updates);
  bool isRead = !splat && !scatter.update.use_empty();
  GenericBuilder::Loops loops;
  unsigned next = 0;
  for (auto [dim, size] : llvm::enumerate(getShape(scatter.updates))) {
    next += next == scatter.vectorDim;
    const auto *window = llvm::find(scatter.windowDims, dim);
    if (window == scatter.windowDims.end())
      loops.push_back(next++);
    else if (isRead || size != 1)
      loops.push_back(generic.addLoop());
    if (window != scatter.windowDims.end() && size != 1)
      batch[scatter.outputWindowDims[window - scatter.windowDims.begin()]] =
          loops.back();
  }

  IRMapping values;
  if (splat)
    values.map(scatter.update, arith::ConstantOp::create(generic.b, splat));
  else if (isRead)
    values.map(scatter.update, generic.addInput(scatter.updates, loops));
  for (Operation &op : llvm::drop_end(*scatter.old.getOwner()))
    if (!llvm::is_contained(op.getOperands(), scatter.old))
      generic.b.clone(op, values);
  return match.createUpdate(generic.b, values);
}

static void replace(Operation *op, const Scatter &scatter,
                    const Combination &match) {
  GenericBuilder generic(op->getLoc(), getShape(scatter.indices).size());
  BatchLoops batch;
  for (auto [dim, loop] :
       llvm::zip(scatter.outputBatchDims, scatter.indicesBatchDims))
    batch[dim] = loop;
  SmallVector<Value> bin = readBin(generic, op, scatter);
  Value update = readUpdate(generic, scatter, match, batch);
  op->replaceAllUsesWith(ValueRange(createHistogram(
      generic, op, scatter.output, batch, bin, update, match.combiner)));
  eraseWithProducers(op);
}

Refusal histo::raiseScatter(Operation *op, const RaisingOptions &options) {
  if (op->getNumOperands() != 3 || op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return "it is not a scatter of one tensor of updates into one tensor";
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return kMalformed;
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() != 2 || body.empty() ||
      body.back().getNumOperands() != 1)
    return kMalformed;
  std::optional<Scatter> scatter = describe(op);
  if (!scatter || !isWellFormed(*scatter) ||
      scatter->output.getType() != op->getResult(0).getType())
    return kMalformed;

  scatter = unflatten(*scatter).value_or(*scatter);
  if (Refusal refusal = checkRows(*scatter))
    return refusal;
  Combination match;
  if (Refusal refusal =
          matchCombination(body.back().getOperand(0), scatter->old,
                           getElementTypeOrSelf(scatter->output), match))
    return refusal;
  for (const Refusal &refusal :
       {checkRegion(*scatter, match),
        checkOutput(scatter->output, match, options),
        checkInput(scatter->indices), checkInput(scatter->updates)})
    if (refusal)
      return refusal;
  // Front ends turn ids into a column, which would cost a copy or block fusion.
  if (Value ids = getSqueezed(scatter->indices);
      ids && scatter->vectorDim == static_cast<int64_t>(getShape(ids).size()) &&
      scatter->vectorDim != 0)
    scatter->indices = ids;
  replace(op, *scatter, match);
  return std::nullopt;
}
