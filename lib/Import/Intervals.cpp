//===- Intervals.cpp - Bounds on StableHLO's integers ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Sorting.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// Paths through a graph may join again, so the work doubles with each level.
static constexpr int kDeepest = 10;

static Interval getLimits(Type element) {
  unsigned width = element.getIntOrFloatBitWidth();
  if (isUnsignedElement(element))
    return {0, static_cast<int64_t>(llvm::maxUIntN(std::min(width, 63U)))};
  return {llvm::minIntN(width), llvm::maxIntN(width)};
}

static Interval join(Interval a, Interval b) {
  return {std::min(a.least, b.least), std::max(a.most, b.most)};
}

/// A reduction that only selects among its operands, as an argmax does.
static bool onlySelects(Operation *reduce, unsigned result) {
  unsigned count = reduce->getNumResults();
  Block *body = matchRegion(reduce, 0, 2 * count, count);
  Operation *select =
      body ? matchOp(body->back().getOperand(result), "select", 3) : nullptr;
  return select && reduce->getNumOperands() == 2 * count &&
         select->getOperand(1) == body->getArgument(result) &&
         select->getOperand(2) == body->getArgument(count + result);
}

static Interval findInterval(Value array, int depth);

static std::optional<Interval> inferFromOperands(OpResult array, int depth) {
  Operation *op = array.getOwner();
  auto of = [&](unsigned operand) {
    return findInterval(op->getOperand(operand), depth + 1);
  };
  if (hasName(op, "chlo.top_k") && array.getResultNumber() == 1 &&
      op->getNumOperands() == 1 && hasStaticArrays(op) &&
      !getShape(op->getOperand(0)).empty())
    return Interval{0, getShape(op->getOperand(0)).back() - 1};
  if (matchOp(array, "iota", 0))
    if (auto dim = getDim(op, "iota_dimension", getShape(array).size()))
      return Interval{0, getShape(array)[*dim] - 1};
  for (StringRef name : {"broadcast_in_dim", "convert", "reshape", "reverse",
                         "slice", "transpose"})
    if (matchOp(array, name, 1))
      return of(0);
  if (matchOp(array, "gather", 2))
    return of(0);
  if (matchOp(array, "select", 3))
    return join(of(1), of(2));
  if (hasName(op, "stablehlo.reduce") && hasStaticArrays(op) &&
      onlySelects(op, array.getResultNumber()))
    return join(of(array.getResultNumber()),
                of(op->getNumResults() + array.getResultNumber()));
  if (matchOp(array, "minimum", 2)) {
    Interval a = of(0), b = of(1);
    return Interval{std::min(a.least, b.least), std::min(a.most, b.most)};
  }
  if (matchOp(array, "maximum", 2)) {
    Interval a = of(0), b = of(1);
    return Interval{std::max(a.least, b.least), std::max(a.most, b.most)};
  }
  if (matchOp(array, "add", 2)) {
    Interval a = of(0), b = of(1), sum;
    if (!llvm::AddOverflow(a.least, b.least, sum.least) &&
        !llvm::AddOverflow(a.most, b.most, sum.most))
      return sum;
  }
  if (matchOp(array, "remainder", 2))
    if (Interval divisor = of(1); divisor.least > 0)
      return Interval{1 - divisor.most, divisor.most - 1};
  if (matchOp(array, "clamp", 3)) {
    Interval high = of(2);
    return Interval{std::min(of(0).least, high.least), high.most};
  }
  return std::nullopt;
}

/// Floats, and integers past the range of an i64, may be any i64.
static Interval findInterval(Value array, int depth) {
  Type element = getElementTypeOrSelf(array);
  if (!element.isInteger() || element.isUnsignedInteger(64))
    return {INT64_MIN, INT64_MAX};
  if (std::optional<int64_t> splat = getIntegerSplat(array))
    return {*splat, *splat};
  Interval limits = getLimits(element);
  auto result = dyn_cast<OpResult>(array);
  std::optional<Interval> found = result && depth < kDeepest
                                      ? inferFromOperands(result, depth)
                                      : std::nullopt;
  return found && limits.least <= found->least && found->least <= found->most &&
                 found->most <= limits.most
             ? *found
             : limits;
}

std::optional<Interval> Interval::find(Value array) {
  Interval found = findInterval(array, /*depth=*/0);
  constexpr int64_t kFar = 1 << 30;
  return found.least > -kFar && found.most < kFar ? std::optional(found)
                                                  : std::nullopt;
}
