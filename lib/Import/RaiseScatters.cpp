//===- RaiseScatters.cpp - Raise other projects' scatters -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "Scatter.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr const char *kMalformed =
    "its operands or dimension numbers are not in a form that histo knows";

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
  if (op->getNumOperands() != 3)
    return "it is not a scatter of one tensor of updates into one tensor";
  std::optional<Scatter> scatter = Scatter::match(op);
  if (!scatter)
    return kMalformed;
  if (Refusal refusal = checkRows(*scatter))
    return refusal;
  Combination match;
  if (Refusal refusal = matchCombination(
          scatter->old.getOwner()->back().getOperand(0), scatter->old,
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
