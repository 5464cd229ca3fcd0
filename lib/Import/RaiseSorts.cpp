//===- RaiseSorts.cpp - Sorts of ids to counting sorts --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "Sorting.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// With more, a counting sort takes as many passes as a general one.
static constexpr int64_t kMostBins = 1 << 18;
static constexpr unsigned kDigitBits = 16;

std::optional<int64_t> histo::matchAscendingSort(Operation *op) {
  Block *body = matchRegion(op, 0, 2 * op->getNumOperands(), 1);
  if (!body || !hasStaticArrays(op) ||
      op->getOperandTypes() != op->getResultTypes())
    return std::nullopt;
  ArrayRef<int64_t> shape = getShape(op->getOperand(0));
  std::optional<Comparison> less =
      Comparison::matchOrder(body->back().getOperand(0));
  if (!less || less->direction != "lt" || llvm::is_contained(shape, 0) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value operand) { return getShape(operand) == shape; }))
    return std::nullopt;
  if (isa<FloatType>(getElementTypeOrSelf(op->getOperand(0)))) {
    if (!less->isTotal)
      return std::nullopt;
    less->lhs = getUncanonical(less->lhs);
    less->rhs = getUncanonical(less->rhs);
  }
  if (less->lhs != body->getArgument(0) || less->rhs != body->getArgument(1))
    return std::nullopt;
  return getDim(op, "dimension", shape.size());
}

static bool sortsListByIntegers(Operation *op) {
  if (!matchAscendingSort(op))
    return false;
  auto keys = cast<ShapedType>(op->getOperand(0).getType());
  return keys.getRank() == 1 && keys.getNumElements() <= kMaxBins &&
         keys.getElementType().isInteger();
}

/// The indices of `keys`, in the stable order of their bins. `toBin` takes a
/// key as an index.
static Value
createOrder(Operation *anchor, Value keys, int64_t bins,
            function_ref<Value(ImplicitLocOpBuilder &, Value)> toBin) {
  GenericBuilder generic(anchor->getLoc(), 1);
  ImplicitLocOpBuilder &b = generic.b;
  Value key = generic.toBin(generic.addInput(keys, {0}), keys);
  generic.groups.push_back({{}, {toBin(b, key)}, /*keep=*/nullptr, {}, {}, {}});
  auto build = [&](ValueRange inputs, ValueRange params, ArrayAttr maps) {
    Value order = tensor::EmptyOp::create(b, getShape(keys), b.getI32Type());
    return GenericSortOp::create(
        b, order.getType(), inputs, params,
        arith::ConstantIndexOp::create(b, bins), /*align=*/nullptr,
        /*counts=*/nullptr, /*offsets=*/nullptr, order, /*position=*/nullptr,
        /*tile_bins=*/nullptr, maps, /*plan=*/nullptr);
  };
  return generic.create(anchor, build)->getResult(0);
}

SmallVector<Value> histo::importSort(Operation *op) {
  if (!sortsListByIntegers(op))
    return {};
  SmallVector<Value> lists = op->getOperands();
  Type element = getElementTypeOrSelf(lists.front());
  unsigned width = element.getIntOrFloatBitWidth();
  uint64_t sign = isUnsignedElement(element) ? 0 : uint64_t{1} << (width - 1);
  int64_t bins = 1 << std::min(width, kDigitBits);
  StableHLOBuilder host(op);
  for (unsigned shift = 0; shift < width; shift += kDigitBits) {
    auto getDigit = [&](ImplicitLocOpBuilder &b, Value key) -> Value {
      auto index = [&](int64_t n) {
        return arith::ConstantIndexOp::create(b, n);
      };
      Value ordered = arith::XOrIOp::create(b, key, index(sign));
      return arith::AndIOp::create(
          b, arith::ShRUIOp::create(b, ordered, index(shift)), index(bins - 1));
    };
    Value order = createOrder(op, lists.front(), bins, getDigit);
    for (Value &list : lists) {
      Operation *gather = host.gather(list, order).getDefiningOp();
      list = importGather(host, gather);
      gather->erase();
    }
  }
  return lists;
}

/// The bins of a scatter that takes its indices from `ids`, or 0.
static int64_t findCountedBins(Value ids) {
  SetVector<Value> derived;
  derived.insert(skipReshapes(ids));
  for (size_t next = 0; next < derived.size(); ++next) {
    for (OpOperand &use : Value(derived[next]).getUses()) {
      Operation *user = use.getOwner();
      if (hasName(user, "stablehlo.scatter") && use.getOperandNumber() == 1 &&
          hasStaticArrays(user) && !getShape(user->getOperand(0)).empty())
        return getShape(user->getOperand(0)).front();
      if (isElementwiseStableHLO(user) || hasName(user, "stablehlo.reshape") ||
          hasName(user, "stablehlo.broadcast_in_dim"))
        derived.insert_range(user->getResults());
    }
  }
  return 0;
}

/// The results of `sort` that are used, for keys within an interval.
static SmallVector<Value> sortWithin(Operation *sort, Interval keys,
                                     Operation *anchor) {
  Value order =
      createOrder(anchor, sort->getOperand(0), keys.most - keys.least + 1,
                  [&](ImplicitLocOpBuilder &b, Value key) {
                    return b.createOrFold<arith::SubIOp>(
                        key, arith::ConstantIndexOp::create(b, keys.least));
                  });
  StableHLOBuilder host(anchor);
  SmallVector<Value> sorted;
  for (auto [list, result] : llvm::zip(sort->getOperands(), sort->getResults()))
    if (!result.use_empty())
      sorted.push_back(matchOp(list, "iota", 0)
                           ? host.convert(order, getElementTypeOrSelf(list))
                           : host.gather(list, order));
  return sorted;
}

/// A scatter drops the ids that lie outside its bins, so it does not bound
/// them. The original sort stays, in a branch for such ids.
static SmallVector<Value> sortIfWithin(Operation *sort, Interval keys,
                                       ValueRange used) {
  StableHLOBuilder host(sort);
  Value isWithin =
      host.areAllWithin(sort->getOperand(0), keys.least, keys.most);
  Operation *branch =
      host.createOp("if", used.getTypes(), isWithin, {}, /*regions=*/2);
  host.createBlock(&branch->getRegion(0));
  Operation *end = host.createOp("return", {}, {});
  end->setOperands(sortWithin(sort, keys, end));

  host.createBlock(&branch->getRegion(1));
  IRMapping copies;
  keepUnraised(host.clone(*sort, copies));
  host.createOp("return", {}, llvm::map_to_vector(used, [&](Value result) {
                  return copies.lookup(result);
                }));
  return branch->getResults();
}

Refusal histo::raiseSortOfIds(Operation *sort) {
  if (!sortsListByIntegers(sort))
    return "it is not an ascending sort of a list by integers, and does not "
           "feed only quantiles";
  SmallVector<Value> used =
      llvm::filter_to_vector(ValueRange(sort->getResults()),
                             [](Value result) { return !result.use_empty(); });
  Value ids = sort->getOperand(0);
  SmallVector<Value> sorted;
  if (std::optional<Interval> known = Interval::find(ids);
      known && known->most - known->least < kMostBins) {
    sorted = sortWithin(sort, *known, sort);
  } else if (int64_t bins = findCountedBins(ids);
             bins > 0 && bins < kMostBins) {
    // The ids just outside the bins are how programs mark padding.
    int64_t least = isUnsignedElement(getElementTypeOrSelf(ids)) ? 0 : -1;
    sorted = sortIfWithin(sort, {least, bins}, used);
  } else {
    return "nothing counts or bounds its keys";
  }
  for (auto [result, replacement] : llvm::zip_equal(used, sorted))
    result.replaceAllUsesWith(replacement);
  eraseWithProducers(sort);
  return std::nullopt;
}
