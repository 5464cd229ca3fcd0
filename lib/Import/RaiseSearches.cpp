//===- RaiseSearches.cpp - Find the searches among edges ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Raising.h"
#include "Search.h"
#include "StableHLO/StableHLO.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static bool isCountType(Type type) {
  return type.isInteger(32) || type.isInteger(64);
}

//===----------------------------------------------------------------------===//
// JAX's bisection
//===----------------------------------------------------------------------===//

namespace {
/// Matches a `stablehlo.while` that does this, for all samples at once:
///
///   low, high = 0, len(edges)
///   repeat until they must have met:
///     middle = low + (high - low) / 2
///     low, high = (low, middle) if sample < edges[middle] else (middle, high)
class BisectionMatcher {
public:
  explicit BisectionMatcher(Operation *loop)
      : loop(loop),
        test(matchRegion(loop, 0, loop->getNumOperands(), /*results=*/1)),
        body(matchRegion(loop, 1, loop->getNumOperands(),
                         loop->getNumOperands())) {}

  /// `high` is the only result of the loop that is used.
  std::optional<Search> match(OpResult high) const;

private:
  /// What a value that the loop carries starts as, and becomes.
  Value getFirst(Value carried) const;
  Value getNext(Value carried) const {
    return body->back().getOperand(cast<BlockArgument>(carried).getArgNumber());
  }
  /// The same value outside the loop, or null if it changes.
  Value getInvariant(Value value) const;
  std::optional<int64_t> countIterations() const;
  bool matchEdges(Value edge, Value middle, Search &search) const;

  Operation *loop;
  Block *test, *body;
};
} // namespace

Value BisectionMatcher::getFirst(Value carried) const {
  auto argument = dyn_cast<BlockArgument>(carried);
  if (!argument || argument.getOwner() != body)
    return nullptr;
  Value first = loop->getOperand(argument.getArgNumber());
  return first.getType() == carried.getType() ? first : nullptr;
}

Value BisectionMatcher::getInvariant(Value value) const {
  if (!value || !loop->isAncestor(value.getParentRegion()->getParentOp()))
    return value;
  Value first = getFirst(value);
  return first && getNext(value) == value ? first : nullptr;
}

std::optional<int64_t> BisectionMatcher::countIterations() const {
  auto goesOn = Comparison::matchOrder(test->back().getOperand(0));
  auto counter = goesOn ? dyn_cast<BlockArgument>(goesOn->lhs) : nullptr;
  if (!counter || counter.getOwner() != test || goesOn->direction != "lt")
    return std::nullopt;
  Value inside = body->getArgument(counter.getArgNumber()),
        first = getFirst(inside);
  Operation *step = matchOp(getNext(inside), "add", 2);
  if (!first || getIntegerSplat(first) != 0 || !step ||
      step->getOperand(0) != inside ||
      getIntegerSplat(step->getOperand(1)) != 1)
    return std::nullopt;
  return getIntegerSplat(goesOn->rhs);
}

static bool isMiddle(Value middle, Value low, Value high) {
  Operation *sum = matchOp(middle, "add", 2);
  Operation *half = sum ? matchOp(sum->getOperand(1), "divide", 2) : nullptr;
  Operation *width =
      half ? matchOp(half->getOperand(0), "subtract", 2) : nullptr;
  return width && sum->getOperand(0) == low &&
         getIntegerSplat(half->getOperand(1)) == 2 &&
         width->getOperand(0) == high && width->getOperand(1) == low;
}

/// Matches `edge = edges[middle]`, and fills in those and their batch.
bool BisectionMatcher::matchEdges(Value edge, Value middle,
                                  Search &search) const {
  Operation *reshape = matchOp(edge, "reshape", 1);
  Value taken = reshape ? reshape->getOperand(0) : edge;
  if (Operation *slice = matchOp(taken, "dynamic_slice", 2)) {
    search.edges = getInvariant(slice->getOperand(0));
    return search.edges && getShape(search.edges).size() == 1 &&
           slice->getOperand(1) == middle;
  }
  std::optional<Gather> gather = taken.getDefiningOp()
                                     ? Gather::match(taken.getDefiningOp())
                                     : std::nullopt;
  if (!gather || getSqueezed(gather->indices) != middle ||
      gather->resultDims.back() >= 0)
    return false;
  search.edges = getInvariant(gather->operand);
  search.batchDims = gather->indicesBatchDims;
  int64_t last = gather->sliceSizes.size() - 1;
  return search.edges && gather->startIndexMap == Dims{last} &&
         gather->sliceSizes == Dims(last + 1, 1) &&
         llvm::equal(gather->operandBatchDims, llvm::seq(last));
}

std::optional<Search> BisectionMatcher::match(OpResult result) const {
  if (!test || !body || !hasStaticArrays(loop) ||
      loop->getOperandTypes() != loop->getResultTypes())
    return std::nullopt;
  Value high = body->getArgument(result.getResultNumber());
  Operation *nextHigh = matchOp(getNext(high), "select", 3);
  if (!nextHigh || nextHigh->getOperand(2) != high || !getFirst(high))
    return std::nullopt;
  Value goesLeft = nextHigh->getOperand(0), middle = nextHigh->getOperand(1);
  auto *low = llvm::find_if(body->getArguments(), [&](Value carried) {
    Operation *next = matchOp(getNext(carried), "select", 3);
    return next && llvm::equal(next->getOperands(),
                               ArrayRef{goesLeft, carried, middle});
  });
  std::optional<Comparison> order = Comparison::matchOrder(goesLeft);
  if (low == body->args_end() || !getFirst(*low) ||
      getIntegerSplat(getFirst(*low)) != 0 || !isMiddle(middle, *low, high) ||
      !order)
    return std::nullopt;

  if (isa<FloatType>(getElementTypeOrSelf(order->lhs))) {
    order->lhs = getUncanonical(order->lhs);
    order->rhs = getUncanonical(order->rhs);
    if (!order->isTotal || !order->lhs || !order->rhs)
      return std::nullopt;
  }
  Search search{getInvariant(order->lhs),
                nullptr,
                {},
                /*isStrict=*/order->direction == "le",
                /*isNanGreatest=*/true,
                getElementTypeOrSelf(result)};
  if (!search.samples || !matchEdges(order->rhs, middle, search) ||
      getShape(search.samples) != getShape(result) ||
      getElementTypeOrSelf(search.samples) !=
          getElementTypeOrSelf(search.edges) ||
      !isCountType(search.countType))
    return std::nullopt;
  int64_t length = getShape(search.edges).back();
  if (length < 1 || length >= kMaxBins / 2 ||
      getIntegerSplat(getFirst(high)) != length ||
      countIterations() != llvm::bit_width<uint64_t>(length))
    return std::nullopt;
  return search;
}

bool histo::raiseBisection(Operation *loop) {
  auto used = llvm::filter_to_vector(
      loop->getResults(), [](Value result) { return !result.use_empty(); });
  // Any other op in the loop may have an effect.
  if (used.size() != 1 || containsOp(loop, [&](Operation *op) {
        return op != loop && !isSimpleStableHLO(op) &&
               !hasName(op, "stablehlo.return");
      }))
    return false;
  std::optional<Search> search = BisectionMatcher(loop).match(used[0]);
  if (!search)
    return false;
  used[0].replaceAllUsesWith(search->create(loop));
  eraseWithProducers(loop);
  return true;
}

//===----------------------------------------------------------------------===//
// A comparison with all the edges
//===----------------------------------------------------------------------===//

/// An operand of the comparison, from before it was broadcast. It is empty if
/// floats are in their total order, but their zeros or NaNs may differ.
static std::optional<Broadcast> traceOperand(Value operand, bool isTotal) {
  Broadcast outer = Broadcast::trace(operand);
  if (!isTotal || getElementTypeOrSelf(operand).isInteger())
    return outer;
  Value floats = getUncanonical(outer.source);
  if (!floats)
    return std::nullopt;
  Broadcast inner = Broadcast::trace(floats);
  for (int64_t &dim : inner.dims)
    dim = outer.dims[dim];
  return inner;
}

/// Matches `sum(edges < samples[..., None], axis=-1)`, along any axis.
static std::optional<Search> matchComparisonWithAll(Operation *sum) {
  Value result = sum->getResult(0);
  if (!matchOp(result, "reduce", 2) || !hasSumRegion(sum) ||
      getIntegerSplat(sum->getOperand(1)) != 0 ||
      !isCountType(getElementTypeOrSelf(result)))
    return std::nullopt;
  Value addends = sum->getOperand(0);
  while (Operation *convert = matchOp(addends, "convert", 1))
    addends = convert->getOperand(0);
  std::optional<Comparison> order = Comparison::matchOrder(addends);
  if (!order)
    return std::nullopt;
  std::optional<Broadcast> edges = traceOperand(order->lhs, order->isTotal),
                           samples = traceOperand(order->rhs, order->isTotal);
  if (!edges || !samples || edges->dims.size() != 1 ||
      getNumbers(sum, "dimensions") != ArrayRef(edges->dims) ||
      getShape(samples->source) != getShape(result))
    return std::nullopt;
  Dims shape(getShape(result)), dims = samples->dims;
  int64_t axis = edges->dims[0], length = getShape(edges->source)[0];
  if (axis > static_cast<int64_t>(shape.size()))
    return std::nullopt;
  // With more edges than samples, the two have the opposite roles.
  if (length < 2 || length > std::min(kMostRanks, llvm::product_of(shape)))
    return std::nullopt;
  shape.insert(shape.begin() + axis, length);
  dims.insert(dims.begin() + axis, axis);
  if (getShape(order->lhs) != ArrayRef(shape) ||
      !llvm::equal(dims, llvm::seq<int64_t>(shape.size())))
    return std::nullopt;
  return Search{samples->source,
                edges->source,
                {},
                /*isStrict=*/order->direction == "lt",
                /*isNanGreatest=*/order->isTotal,
                getElementTypeOrSelf(result)};
}

bool histo::raiseComparisonWithAll(Operation *sum) {
  std::optional<Search> search = matchComparisonWithAll(sum);
  if (!search || getElementTypeOrSelf(search->edges).isInteger(1))
    return false;
  // The count does not depend on the order of the edges, so they are sorted.
  StableHLOBuilder host(sum);
  int64_t length = getShape(search->edges)[0];
  Value ranks = host.constant(length, host.getI32Type(),
                              llvm::to_vector(llvm::seq(length)));
  search->edges = createRanked(sum, search->edges, /*axis=*/0, ranks);
  sum->getResult(0).replaceAllUsesWith(search->create(sum));
  eraseWithProducers(sum);
  return true;
}
