//===- RaiseQuantiles.cpp - Sorts that feed only quantiles ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// JAX finds a quantile by sorting, and then gathering a few ranks of the
// result. Here a `histo.quantile` finds just those ranks, and the gathers read
// its result. The program's own arithmetic still interpolates between them.
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "Sorting.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// An op that takes some ranks of a sorted array, the same for each entry.
struct Pick {
  Operation *op;
  /// An array of the ranks, or null if they run from `first` on.
  Value ranks;
  int64_t first, count;
};
} // namespace

/// Whether `sizes` has all of `array` along every dimension but `axis`.
static bool spansOthers(ArrayRef<int64_t> sizes, Value array, int64_t axis) {
  Dims whole(getShape(array));
  if (sizes.size() != whole.size())
    return false;
  whole[axis] = sizes[axis];
  return sizes == ArrayRef(whole);
}

static std::optional<Pick> matchPick(OpOperand &use, int64_t axis) {
  Operation *op = use.getOwner();
  Value sorted = use.get();
  if (use.getOperandNumber() != 0 || op->getNumResults() != 1 ||
      !hasStaticArrays(op) ||
      getElementTypeOrSelf(op->getResult(0)) != getElementTypeOrSelf(sorted))
    return std::nullopt;
  if (std::optional<Gather> gather = Gather::match(op)) {
    if (gather->startIndexMap != Dims{axis} || gather->sliceSizes[axis] != 1 ||
        !spansOthers(gather->sliceSizes, sorted, axis))
      return std::nullopt;
    return Pick{op, gather->indices, 0,
                computeProduct(getShape(gather->indices))};
  }
  ArrayRef<int64_t> sizes = getShape(op->getResult(0));
  if (!spansOthers(sizes, sorted, axis))
    return std::nullopt;
  if (matchOp(op->getResult(0), "dynamic_slice", sizes.size() + 1) &&
      sizes[axis] == 1 && getShape(op->getOperand(axis + 1)).empty())
    return Pick{op, op->getOperand(axis + 1), 0, 1};
  ArrayRef<int64_t> starts = getNumbers(op, "start_indices");
  if (hasName(op, "stablehlo.slice") && starts.size() == sizes.size() &&
      getNumbers(op, "strides") == ArrayRef(Dims(sizes.size(), 1)))
    return Pick{op, nullptr, starts[axis], sizes[axis]};
  return std::nullopt;
}

/// Whether `op` maps each element of `array` by itself, and the results are
/// only summed along `axis`. That is how `nanquantile` counts the sorted
/// numbers.
static bool ignoresOrder(Operation *op, Value array, int64_t axis) {
  for (; isElementwiseStableHLO(op); op = *array.user_begin()) {
    if (op->getNumResults() != 1 || !op->hasOneUse() ||
        !llvm::all_of(op->getOperands(), [&](Value x) { return x == array; }))
      return false;
    array = op->getResult(0);
  }
  return op->getNumResults() == 1 && matchOp(op->getResult(0), "reduce", 2) &&
         hasSumRegion(op) && op->getOperand(0) == array &&
         llvm::is_contained(getNumbers(op, "dimensions"), axis);
}

/// Moves the ops that compute `values` before `first`, unless one of those is
/// not simple or uses `sort`.
static LogicalResult hoistBefore(Operation *first, ValueRange values,
                                 Operation *sort) {
  SetVector<Value> pending(values.begin(), values.end());
  SmallVector<Operation *> late;
  for (size_t next = 0; next < pending.size(); ++next) {
    Operation *op = pending[next].getDefiningOp();
    if (op == sort)
      return failure();
    if (!op || op->getBlock() != first->getBlock() ||
        op->isBeforeInBlock(first))
      continue;
    if (!isSimpleStableHLO(op))
      return failure();
    late.push_back(op);
    pending.insert_range(op->getOperands());
    getUsedValuesDefinedAbove(op->getRegions(), pending);
  }
  llvm::sort(late, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *op : late)
    op->moveBefore(first);
  return success();
}

/// All the ranks, in one list.
static Value listRanks(StableHLOBuilder &host, ArrayRef<Pick> picks) {
  Type i32 = host.getI32Type();
  SmallVector<Value> pieces;
  for (const Pick &pick : picks)
    pieces.push_back(
        pick.ranks ? pick.ranks
                   : host.constant(pick.count, i32,
                                   llvm::to_vector(llvm::seq(
                                       pick.first, pick.first + pick.count))));
  // A narrower type would wrap a rank that is out of range.
  bool areNarrow = llvm::all_of(
      pieces, [&](Value piece) { return getElementTypeOrSelf(piece) == i32; });
  return host.join(pieces, areNarrow ? i32 : host.getI64Type());
}

Value histo::createRanked(Operation *anchor, Value samples, int64_t axis,
                          Value ranks) {
  ImplicitLocOpBuilder b(anchor->getLoc(), anchor);
  Dims shape(getShape(samples));
  int64_t last = shape[axis] - 1, count = getShape(ranks).front();
  Value fractions = mapElements(
      b, {b.getIndexAttr(count)}, b.getF64Type(), ranks,
      b.getMultiDimIdentityMap(1),
      [&](ImplicitLocOpBuilder &inside, ValueRange rank) -> Value {
        auto real = [&](int64_t n) {
          return arith::ConstantOp::create(inside, b.getF64FloatAttr(n));
        };
        Value place = arith::SIToFPOp::create(inside, b.getF64Type(), rank[0]);
        return arith::MinimumFOp::create(
            inside, arith::MaximumFOp::create(inside, place, real(0)),
            real(last));
      });
  shape.erase(shape.begin() + axis);
  shape.push_back(count);
  Value output =
      tensor::EmptyOp::create(b, shape, getElementTypeOrSelf(samples));
  return QuantileOp::create(b, output.getType(), QuantileMethod::Rank, samples,
                            fractions, output, Nans::Last, /*locate=*/false,
                            /*plan=*/nullptr, b.getDenseI64ArrayAttr(axis),
                            /*has_weights=*/false, /*has_mask=*/false,
                            /*has_ids=*/false)
      .getResult();
}

bool histo::raiseQuantiles(Operation *sort) {
  std::optional<int64_t> axis = matchAscendingSort(sort);
  if (!axis || !llvm::all_of(sort->getResults().drop_front(),
                             std::mem_fn(&Value::use_empty)))
    return false;
  Value samples = sort->getOperand(0);
  int64_t length = getShape(samples)[*axis], total = 0;
  SmallVector<Pick> picks;
  SmallVector<Value> ranks;
  Value sorted = sort->getResult(0);
  for (Operation *user :
       SetVector<Operation *>(sorted.user_begin(), sorted.user_end()))
    if (hasName(user, "stablehlo.compare") && ignoresOrder(user, sorted, *axis))
      user->replaceUsesOfWith(sorted, samples);
  for (OpOperand &use : sorted.getUses()) {
    std::optional<Pick> pick = matchPick(use, *axis);
    if (!pick || pick->op->getBlock() != sort->getBlock() || pick->count < 1 ||
        pick->first < 0 || pick->first >= length)
      return false;
    total += picks.emplace_back(*pick).count;
    if (!pick->ranks)
      continue;
    Type element = getElementTypeOrSelf(ranks.emplace_back(pick->ranks));
    if (!element.isInteger() || element.isUnsignedInteger(64))
      return false;
  }
  if (picks.empty() || total > kMostRanks || length > kMaxBins ||
      getElementTypeOrSelf(samples).isInteger(1))
    return false;
  llvm::sort(picks, [](const Pick &a, const Pick &b) {
    return a.op->isBeforeInBlock(b.op);
  });
  Operation *first = picks.front().op;
  if (failed(hoistBefore(first, ranks, sort)))
    return false;

  // What is built stands for the sort, and so has its location.
  sort->moveBefore(first);
  StableHLOBuilder host(sort);
  Value ranked = createRanked(sort, samples, *axis, listRanks(host, picks));
  auto order =
      llvm::to_vector(llvm::seq<int64_t>(getShape(samples).size() - 1));
  order.insert(order.begin() + *axis, order.size());
  ranked = host.transpose(ranked, order);
  int64_t place = 0;
  for (const Pick &pick : picks) {
    if (hasName(pick.op, "stablehlo.gather")) {
      Value places =
          host.constant(getShape(pick.ranks), host.getI32Type(),
                        llvm::to_vector(llvm::seq(place, place + pick.count)));
      pick.op->setOperands({ranked, places});
    } else {
      pick.op->replaceAllUsesWith(
          ValueRange(host.slice(ranked, *axis, place, pick.count)));
      pick.op->erase();
    }
    place += pick.count;
  }
  eraseWithProducers(sort);
  return true;
}
