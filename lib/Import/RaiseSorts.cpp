//===- RaiseSorts.cpp - Sorts of ids to counting sorts --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "Scatter.h"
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
/// A general sort is quick on a batch of rows that are shorter than this, since
/// each fits in shared memory.
static constexpr int64_t kShortestRow = 4096;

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

/// A row runs along the last dimension, so a list is one row.
static bool sortsRowsByIntegers(Operation *op) {
  std::optional<int64_t> axis = matchAscendingSort(op);
  if (!axis)
    return false;
  auto keys = cast<ShapedType>(op->getOperand(0).getType());
  return *axis == keys.getRank() - 1 && keys.getNumElements() <= kMaxBins &&
         keys.getElementType().isInteger();
}

static int64_t countRows(Value array) {
  return llvm::product_of(getShape(array).drop_back());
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
  if (!sortsRowsByIntegers(op) || getShape(op->getOperand(0)).size() != 1)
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

/// The bins that `use` puts ids in, or 0. It may be the indices of a scatter,
/// or a comparison with each bin's number, which makes a one-hot array.
static int64_t getBins(OpOperand &use) {
  Operation *user = use.getOwner();
  if (std::optional<Scatter> scatter = Scatter::match(user);
      scatter && scatter->indices == use.get())
    return getShape(scatter->output)[scatter->indexedDims.back()];
  if (!Comparison::match(user) || !hasStaticArrays(user))
    return 0;
  Value numbers = user->getOperand(1 - use.getOperandNumber());
  std::optional<int64_t> dim = getIotaDim(numbers);
  return dim ? getShape(numbers)[*dim] : 0;
}

/// The bins of an op that counts `ids`, or 0.
static int64_t findCountedBins(Value ids) {
  SetVector<Value> derived;
  derived.insert(skipReshapes(ids));
  for (size_t next = 0; next < derived.size(); ++next) {
    for (OpOperand &use : Value(derived[next]).getUses()) {
      if (int64_t bins = getBins(use))
        return bins;
      Operation *user = use.getOwner();
      if (isElementwiseStableHLO(user) || hasName(user, "stablehlo.reshape") ||
          hasName(user, "stablehlo.broadcast_in_dim"))
        derived.insert_range(user->getResults());
    }
  }
  return 0;
}

/// All the rows of `keys` as one list. Each row's keys are `step` more than the
/// last row's, so that a sort keeps the rows apart.
static Value joinRows(StableHLOBuilder &host, Value keys, int64_t step) {
  Value list = host.flatten(keys);
  if (countRows(keys) == 1)
    return list;
  list = host.convert(list, host.getI32Type());
  Value place =
      host.createValue("iota", list.getType(), {},
                       {{"iota_dimension", host.getI64IntegerAttr(0)}});
  Value row = host.combine("divide", place, getShape(keys).back());
  return host.createValue("add", list.getType(),
                          {list, host.combine("multiply", row, step)});
}

/// The results of `sort` that are used, for keys within an interval.
static SmallVector<Value> sortWithin(Operation *sort, Interval keys,
                                     Operation *anchor) {
  StableHLOBuilder host(anchor);
  Value ids = sort->getOperand(0);
  ArrayRef<int64_t> shape = getShape(ids);
  Value order = createOrder(
      anchor, joinRows(host, ids, keys.size()), countRows(ids) * keys.size(),
      [&](ImplicitLocOpBuilder &b, Value key) {
        return b.createOrFold<arith::SubIOp>(
            key, arith::ConstantIndexOp::create(b, keys.least));
      });
  auto reorder = [&](Value rows) -> Value {
    if (getIotaDim(rows) != static_cast<int64_t>(shape.size()) - 1)
      return host.gather(host.flatten(rows), order);
    return host.convert(countRows(ids) == 1
                            ? order
                            : host.combine("remainder", order, shape.back()),
                        getElementTypeOrSelf(rows));
  };
  SmallVector<Value> sorted;
  for (auto [rows, result] : llvm::zip(sort->getOperands(), sort->getResults()))
    if (!result.use_empty())
      sorted.push_back(host.reshape(reorder(rows), shape));
  return sorted;
}

/// A count drops the ids that lie outside its bins, so it does not bound
/// them. The original sort stays, in a branch for such ids.
static SmallVector<Value> sortIfWithin(Operation *sort, Interval keys,
                                       ValueRange used) {
  StableHLOBuilder host(sort);
  Value isWithin = host.areAllWithin(host.flatten(sort->getOperand(0)),
                                     keys.least, keys.most);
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
  if (!sortsRowsByIntegers(sort))
    return "it is not an ascending sort of rows by integers, and does not "
           "feed only quantiles";
  Value ids = sort->getOperand(0);
  if (countRows(ids) > 1 && getShape(ids).back() < kShortestRow)
    return "its rows are too short to gain from";
  int64_t mostBins = kMostBins / countRows(ids);
  SmallVector<Value> used =
      llvm::filter_to_vector(ValueRange(sort->getResults()),
                             [](Value result) { return !result.use_empty(); });
  SmallVector<Value> sorted;
  if (std::optional<Interval> known = Interval::find(ids);
      known && known->size() <= mostBins) {
    sorted = sortWithin(sort, *known, sort);
  } else if (int64_t bins = findCountedBins(ids);
             bins > 0 && bins < mostBins &&
             llvm::isIntN(getElementTypeOrSelf(ids).getIntOrFloatBitWidth(),
                          bins)) {
    // The ids just outside the bins are how programs mark padding.
    int64_t least = isUnsignedElement(getElementTypeOrSelf(ids)) ? 0 : -1;
    sorted = sortIfWithin(sort, {least, bins}, used);
  } else {
    return "nothing counts its keys or bounds them closely";
  }
  for (auto [result, replacement] : llvm::zip_equal(used, sorted))
    result.replaceAllUsesWith(replacement);
  eraseWithProducers(sort);
  return std::nullopt;
}
