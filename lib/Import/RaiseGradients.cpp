//===- RaiseGradients.cpp - The gradient of a quantile --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// JAX differentiates a quantile through its sort. It puts the gradient at a few
// ranks of an array of zeros, and scatters that array back through the sort's
// order. Only the places of those ranks matter, so a `histo.quantile` finds
// them, and selects take the place of the scatter.
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "Scatter.h"
#include "Sorting.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// Each rank costs a select for every sample.
static constexpr int64_t kMostSelects = 32;

static Dims listOtherDims(Value array, int64_t axis) {
  Dims dims = llvm::to_vector(llvm::seq<int64_t>(getShape(array).size()));
  llvm::erase(dims, axis);
  return dims;
}

/// The only user of `order`, if it adds floats that are in that order back to
/// the places that they were sorted from. Otherwise it is null.
static Operation *matchUnsorting(Value order, int64_t axis) {
  if (!order.hasOneUse() || order.user_begin()->getNumResults() != 1)
    return nullptr;
  Value column = order.user_begin()->getResult(0);
  if (getSqueezed(column) != order || !column.hasOneUse())
    return nullptr;
  Operation *op = *column.user_begin();
  std::optional<Scatter> scatter = Scatter::match(op);
  Dims others = listOtherDims(order, axis);
  bool unsorts = scatter && isStableHLO(op) && hasSumRegion(op) &&
                 op->getBlock() == order.getParentBlock() &&
                 scatter->indices == column && scatter->windowDims.empty() &&
                 scatter->indexedDims == Dims{axis} &&
                 scatter->outputBatchDims == others &&
                 scatter->indicesBatchDims == others &&
                 scatter->updates.getType() == scatter->output.getType() &&
                 getShape(scatter->updates) == getShape(order) &&
                 isa<FloatType>(getElementTypeOrSelf(scatter->updates));
  return unsorts ? op : nullptr;
}

/// If an op makes `array` by changing its first operand at some places along
/// `axis`, this is the array of those places. Otherwise it is null.
static Value getChangedPlaces(Value array, int64_t axis) {
  size_t rank = getShape(array).size();
  if (Operation *op = matchOp(array, "dynamic_update_slice", rank + 2)) {
    ArrayRef<int64_t> slice = getShape(op->getOperand(1));
    return slice.size() == rank && slice[axis] == 1 ? op->getOperand(axis + 2)
                                                    : nullptr;
  }
  std::optional<Scatter> scatter = Scatter::match(matchOp(array, "scatter", 3));
  if (!scatter || scatter->indexedDims != Dims{axis})
    return nullptr;
  for (auto [ours, theirs] :
       llvm::zip(scatter->outputWindowDims, scatter->windowDims))
    if (ours == axis && getShape(scatter->updates)[theirs] != 1)
      return nullptr;
  return scatter->indices;
}

/// Arrays of places along `axis`, outside which `array` is zero. There are none
/// if the ops that make it do not show that.
static SmallVector<Value> findNonzeros(Value array, int64_t axis) {
  SmallVector<Value> places;
  SetVector<Value> terms;
  terms.insert(array);
  for (size_t next = 0; next < terms.size(); ++next) {
    Value term = terms[next];
    if (term.getType() != array.getType())
      return {};
    if (Operation *sum = matchOp(term, "add", 2)) {
      terms.insert_range(sum->getOperands());
    } else if (Value changed = getChangedPlaces(term, axis)) {
      places.push_back(changed);
      terms.insert(term.getDefiningOp()->getOperand(0));
    } else if (TypedAttr splat = getSplat(term);
               !splat || !matchPattern(splat, m_AnyZeroFloat())) {
      return {};
    }
  }
  return places;
}

/// Keys that are all different, in the order that a stable sort gives the
/// samples. The low half of a key is its sample's place along `axis`.
static Value createKeys(ImplicitLocOpBuilder &b, Value samples, int64_t axis) {
  ArrayRef<int64_t> shape = getShape(samples);
  auto getKey = [&](ImplicitLocOpBuilder &inside, ValueRange sample) -> Value {
    auto number = [&](int64_t n) {
      return arith::ConstantIntOp::create(inside, n, /*width=*/64);
    };
    Value real = sample[0];
    if (isHalfFloat(real.getType()))
      real = arith::ExtFOp::create(inside, b.getF32Type(), real);
    Value bits = arith::ExtSIOp::create(
        inside, b.getI64Type(),
        arith::BitcastOp::create(inside, b.getI32Type(), real));
    // Both zeros become 0, and all NaNs the greatest number.
    Value isNegative = arith::CmpIOp::create(inside, arith::CmpIPredicate::slt,
                                             bits, number(0));
    Value isNan =
        arith::CmpFOp::create(inside, arith::CmpFPredicate::UNO, real, real);
    Value ordered = arith::SelectOp::create(
        inside, isNegative,
        arith::SubIOp::create(inside, number(INT32_MIN), bits), bits);
    ordered =
        arith::SelectOp::create(inside, isNan, number(INT32_MAX), ordered);
    Value place = arith::IndexCastOp::create(
        inside, b.getI64Type(), linalg::IndexOp::create(inside, axis));
    return arith::OrIOp::create(
        inside, arith::ShLIOp::create(inside, ordered, number(32)), place);
  };
  return mapElements(b, getAsIndexOpFoldResult(b.getContext(), shape),
                     b.getI64Type(), samples,
                     b.getMultiDimIdentityMap(shape.size()), getKey);
}

/// What `unsorting` gives, if its updates are zero but at `ranks`.
static Value unsortRanks(Operation *sort, int64_t axis, Operation *unsorting,
                         ArrayRef<Value> ranks) {
  StableHLOBuilder host(sort);
  Value samples = sort->getOperand(0), iota = sort->getOperand(1),
        updates = unsorting->getOperand(2);
  Type i64 = host.getI64Type();
  Value list = host.join(ranks, i64);
  Value keys = createRanked(sort, createKeys(host, samples, axis), axis, list);
  Value places = host.convert(host.combine("and", keys, UINT32_MAX),
                              getElementTypeOrSelf(iota));

  auto type = cast<ShapedType>(updates.getType());
  Dims dims = listOtherDims(samples, axis), slice(type.getShape());
  dims.push_back(axis);
  slice[axis] = 1;
  SmallVector<Value> operands(1 + slice.size(), host.constant({}, i64, 0));
  operands.front() = updates;
  Value gradient = host.createValue("constant", type, {},
                                    {{"value", host.getZeroAttr(type)}});
  // A rank may come twice, so a later select must not add to an earlier one.
  for (int64_t next : llvm::seq(getShape(list).front())) {
    operands[1 + axis] = host.reshape(host.slice(list, 0, next, 1), {});
    Value update =
        host.createValue("dynamic_slice", type.clone(slice), operands,
                         {{"slice_sizes", host.getDenseI64ArrayAttr(slice)}});
    Value place = host.slice(places, type.getRank() - 1, next, 1);
    gradient = host.createValue(
        "select", type,
        {host.areEqual(iota, host.broadcast(place, dims, type.getShape())),
         host.broadcast(update, llvm::to_vector(llvm::seq(type.getRank())),
                        type.getShape()),
         gradient});
  }
  return host.createValue("add", type, {unsorting->getOperand(0), gradient});
}

bool histo::raiseGradientOfQuantiles(Operation *sort) {
  std::optional<int64_t> axis = matchAscendingSort(sort);
  if (!axis || sort->getNumOperands() != 2 ||
      getIotaDim(sort->getOperand(1)) != axis)
    return false;
  Type element = getElementTypeOrSelf(sort->getOperand(0));
  Operation *unsorting = matchUnsorting(sort->getResult(1), *axis);
  if (!unsorting || !(element.isF32() || isHalfFloat(element)) ||
      getShape(sort->getOperand(0))[*axis] > kMaxBins ||
      getElementTypeOrSelf(sort->getOperand(1)).getIntOrFloatBitWidth() < 32)
    return false;
  SmallVector<Value> ranks = findNonzeros(unsorting->getOperand(2), *axis);
  int64_t total = 0;
  for (Value places : ranks) {
    if (!getElementTypeOrSelf(places).isSignlessInteger())
      return false;
    total += llvm::product_of(getShape(places));
  }
  if (total < 1 || total > kMostSelects)
    return false;

  // The gradient may depend on the quantiles, so it is found at a later copy of
  // the sort. The sort itself can be raised once nothing uses its order.
  OpOperand &order = *sort->getResult(1).use_begin();
  Operation *copy = OpBuilder(unsorting).clone(*sort);
  order.set(sort->getOperand(1));
  if (sort->use_empty()) {
    sort->erase();
  } else if (!raiseQuantiles(sort)) {
    order.set(sort->getResult(1));
    copy->erase();
    return false;
  }
  unsorting->replaceAllUsesWith(
      ValueRange(unsortRanks(copy, *axis, unsorting, ranks)));
  copy->erase();
  eraseWithProducers(unsorting);
  return true;
}
