//===- RaiseScans.cpp - Cumulative sums to scans --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "StableHLO/StableHLO.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// A window that is as long as one dimension, and is padded to end at each
/// element.
static std::optional<int64_t> matchWindow(Operation *op) {
  auto padding =
      dyn_cast_if_present<DenseIntElementsAttr>(getField(op, "padding"));
  if (op->getNumResults() != 1 || !hasSumRegion(op) || !padding ||
      !padding.getElementType().isSignlessInteger(64))
    return std::nullopt;
  for (StringRef steps :
       {"base_dilations", "window_dilations", "window_strides"})
    if (llvm::any_of(getNumbers(op, steps),
                     [](int64_t step) { return step != 1; }))
      return std::nullopt;

  ArrayRef<int64_t> shape = getShape(op->getOperand(0));
  for (auto [dim, size] : llvm::enumerate(shape)) {
    Dims window(shape.size(), 1), pads(2 * shape.size(), 0);
    window[dim] = size;
    pads[2 * dim] = size - 1;
    if (getNumbers(op, "window_dimensions") == ArrayRef(window) &&
        llvm::equal(padding.getValues<int64_t>(), pads))
      return dim;
  }
  return std::nullopt;
}

/// A `chlo.scan` that gives each running sum, and whose last one is not used.
static std::optional<int64_t> matchScan(Operation *op) {
  Block *body = matchRegion(op, 0, /*arguments=*/2, /*results=*/2);
  auto isReverse = dyn_cast_if_present<BoolAttr>(getField(op, "is_reverse"));
  if (!body || op->getNumResults() != 2 || !op->getResult(1).use_empty() ||
      (isReverse && isReverse.getValue()) ||
      !llvm::all_equal(body->back().getOperands()))
    return std::nullopt;
  Operation *sum = matchOp(body->back().getOperand(0), "add", 2);
  if (!sum || !llvm::equal(sum->getOperands(), body->getArguments()))
    return std::nullopt;
  return getDim(op, "dimension", getShape(op->getOperand(0)).size());
}

/// The dimension that `op` sums along. JAX has two ways to write that.
static std::optional<int64_t> matchCumulativeSum(Operation *op) {
  if (op->getNumOperands() != 2 || !hasStaticArrays(op) ||
      op->getOperand(0).getType() != op->getResult(0).getType())
    return std::nullopt;
  TypedAttr start = getSplat(op->getOperand(1));
  if (!start ||
      !(matchPattern(start, m_Zero()) || matchPattern(start, m_AnyZeroFloat())))
    return std::nullopt;
  return isStableHLO(op) ? matchWindow(op) : matchScan(op);
}

bool histo::raiseCumulativeSum(Operation *op) {
  std::optional<int64_t> dim = matchCumulativeSum(op);
  if (!dim)
    return false;
  Value addends = op->getOperand(0);
  Type element = getElementTypeOrSelf(addends);
  if (element.isInteger(1) || llvm::is_contained(getShape(addends), 0))
    return false;
  StableHLOBuilder host(op);
  auto order = llvm::to_vector(llvm::seq<int64_t>(getShape(addends).size()));
  std::rotate(order.begin() + *dim, order.begin() + *dim + 1, order.end());
  Value rows = host.transpose(addends, order);
  if (isHalfFloat(element))
    rows = host.convert(rows, host.getF32Type());
  Value output = tensor::EmptyOp::create(host, rows.getType(), ValueRange());
  Value sums = ScanOp::create(host, rows.getType(), rows, output,
                              /*exclusive=*/false, /*plan=*/nullptr)
                   .getResult();
  op->getResult(0).replaceAllUsesWith(host.transpose(
      host.convert(sums, element), invertPermutationVector(order)));
  eraseWithProducers(op);
  return true;
}
