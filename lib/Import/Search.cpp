//===- Search.cpp - A search among edges, as histo's ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `histo.range_bin` needs edges that are in order, but a front end's bisection
// gives a result for any. JAX relies on that: `digitize` searches its edges
// both forwards and backwards, and the rounding of `linspace` may swap two of
// them.
//
// A bisection reaches an edge only with samples that lie between the edges that
// it has met on the way. So clamping each edge to those changes no result, and
// leaves them in order. A small loop makes that table.
//
// `histo.range_bin` counts the edges that are not above a sample. To count
// those that are strictly below it, both the table and the sample are mirrored.
//
//===----------------------------------------------------------------------===//

#include "Search.h"
#include "StableHLO/StableHLO.h"
#include "Transforms/Arrays.h"
#include "Transforms/GenericBuilder.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {
/// Emits scalar ops on the samples and the edges of a search.
class Searcher {
public:
  Searcher(ImplicitLocOpBuilder &b, const Search &search)
      : b(b), search(search), element(getElementTypeOrSelf(search.edges)),
        type(getSignlessType(element)), length(getShape(search.edges).back()) {}

  Value bisectFor(Value sample, ValueRange entry);
  Value getTableElement(Value position);
  Value countNumbers();
  Value countByTable(Value sample, Value table, Value numbers);

private:
  Value i32(int64_t n) { return arith::ConstantIntOp::create(b, n, 32); }
  Value select(Value condition, Value x, Value y) {
    return arith::SelectOp::create(b, condition, x, y);
  }
  Value isNan(Value x) {
    return arith::CmpFOp::create(b, CmpFPredicate::UNO, x, x);
  }
  Value isLess(Value x, Value y);
  Value mirror(Value x);
  Value getExtreme(bool isGreatest);

  /// Takes the middle place and its edge, and gives whether to go left. It may
  /// change the values that the loop carries.
  using Step = function_ref<Value(Value, Value, MutableArrayRef<Value>)>;
  Value bisect(ValueRange entry, MutableArrayRef<Value> carried, Step step);

  ImplicitLocOpBuilder &b;
  const Search &search;
  Type element, type;
  int64_t length;
};
} // namespace

/// NaN is above all numbers here.
Value Searcher::isLess(Value x, Value y) {
  if (type.isInteger())
    return arith::CmpIOp::create(
        b, isUnsignedElement(element) ? CmpIPredicate::ult : CmpIPredicate::slt,
        x, y);
  return arith::AndIOp::create(
      b, arith::CmpFOp::create(b, CmpFPredicate::ULT, x, y),
      arith::CmpFOp::create(b, CmpFPredicate::ORD, x, x));
}

/// Reverses the order of numbers, exactly.
Value Searcher::mirror(Value x) {
  if (type.isInteger())
    return arith::XOrIOp::create(b, x,
                                 arith::ConstantIntOp::create(b, type, -1));
  return arith::NegFOp::create(b, x);
}

Value Searcher::getExtreme(bool isGreatest) {
  if (auto real = dyn_cast<FloatType>(type)) {
    const llvm::fltSemantics &format = real.getFloatSemantics();
    return arith::ConstantFloatOp::create(
        b, real,
        isGreatest ? APFloat::getNaN(format) : APFloat::getInf(format, true));
  }
  unsigned width = type.getIntOrFloatBitWidth();
  bool isUnsigned = isUnsignedElement(element);
  return arith::ConstantIntOp::create(
      b, type,
      isGreatest ? APSInt::getMaxValue(width, isUnsigned)
                 : APSInt::getMinValue(width, isUnsigned));
}

/// Takes the same steps as JAX's loop, and gives its result.
Value Searcher::bisect(ValueRange entry, MutableArrayRef<Value> carried,
                       Step step) {
  SmallVector<Value> state{i32(0), i32(length)};
  llvm::append_range(state, carried);
  auto loop = scf::ForOp::create(
      b, i32(0), i32(llvm::bit_width<uint64_t>(length)), i32(1), state);
  b.setInsertionPointToStart(loop.getBody());
  llvm::copy(loop.getRegionIterArgs(), state.begin());
  Value middle = arith::ShRUIOp::create(
      b, arith::AddIOp::create(b, state[0], state[1]), i32(1));
  SmallVector<Value> place(entry);
  place.push_back(arith::IndexCastUIOp::create(b, b.getIndexType(), middle));
  Value edge =
      castSign(b, tensor::ExtractOp::create(b, search.edges, place), type);
  Value goesLeft = step(middle, edge, MutableArrayRef(state).drop_front(2));
  state[0] = select(goesLeft, state[0], middle);
  state[1] = select(goesLeft, middle, state[1]);
  scf::YieldOp::create(b, state);
  b.setInsertionPointAfter(loop);
  llvm::copy(loop.getResults().drop_front(2), carried.begin());
  return loop.getResult(1);
}

Value Searcher::bisectFor(Value sample, ValueRange entry) {
  return bisect(entry, {}, [&](Value, Value edge, auto) -> Value {
    if (!search.isStrict)
      return isLess(sample, edge);
    return arith::XOrIOp::create(b, isLess(edge, sample),
                                 arith::ConstantIntOp::create(b, 1, 1));
  });
}

Value Searcher::getTableElement(Value position) {
  if (search.isStrict)
    position = arith::SubIOp::create(b, i32(length - 1), position);
  Value limits[] = {getExtreme(false), getExtreme(true)};
  bisect({}, limits, [&](Value middle, Value edge, MutableArrayRef<Value> own) {
    edge = select(isLess(edge, own[0]), own[0], edge);
    edge = select(isLess(own[1], edge), own[1], edge);
    Value goesLeft =
        arith::CmpIOp::create(b, CmpIPredicate::ult, position, middle);
    own[0] = select(goesLeft, own[0], edge);
    own[1] = select(goesLeft, edge, own[1]);
    return goesLeft;
  });
  Value edge = limits[0];
  if (!type.isInteger())
    edge = select(isNan(edge), mirror(getExtreme(false)), edge);
  return search.isStrict ? mirror(edge) : edge;
}

/// The edges that are not NaN, once they are in order.
Value Searcher::countNumbers() {
  if (type.isInteger())
    return i32(length);
  return bisect({}, {}, [&](Value, Value edge, auto) { return isNan(edge); });
}

Value Searcher::countByTable(Value sample, Value table, Value numbers) {
  Value bin =
      RangeBinOp::create(b, search.isStrict ? mirror(sample) : sample, table,
                         /*bins=*/nullptr, isUnsignedElement(element),
                         Upper::Open, Outliers::Flow)
          .getBin();
  Value count = arith::IndexCastOp::create(b, b.getI32Type(), bin);
  if (search.isStrict)
    count = arith::SubIOp::create(b, i32(length), count);
  if (type.isInteger())
    return count;
  // An edge that was NaN is infinite in the table, but is above infinity.
  count = arith::MinUIOp::create(b, count, numbers);
  Value ofNan = !search.isNanGreatest ? i32(0)
                : search.isStrict     ? numbers
                                      : i32(length);
  return select(isNan(sample), ofNan, count);
}

/// The table, and an array that has the number of its true edges throughout.
/// One op makes both, so that they take one launch.
static ValueRange createTable(ImplicitLocOpBuilder &b, const Search &search) {
  auto type = cast<RankedTensorType>(search.edges.getType());
  Value inits[] = {tensor::EmptyOp::create(b, type, ValueRange()),
                   tensor::EmptyOp::create(b, type.getShape(), b.getI32Type())};
  auto compute = [&](OpBuilder &builder, Location loc, ValueRange) {
    ImplicitLocOpBuilder inside(loc, builder);
    Searcher searcher(inside, search);
    Value position = arith::IndexCastOp::create(
        inside, b.getI32Type(), linalg::IndexOp::create(inside, 0));
    Value edge = castSign(inside, searcher.getTableElement(position),
                          type.getElementType());
    linalg::YieldOp::create(inside, ValueRange{edge, searcher.countNumbers()});
  };
  return linalg::GenericOp::create(b, ValueRange(inits).getTypes(),
                                   ValueRange(), inits,
                                   SmallVector(2, b.getMultiDimIdentityMap(1)),
                                   utils::IteratorType::parallel, compute)
      ->getResults();
}

Value Search::create(Operation *anchor) const {
  ImplicitLocOpBuilder b(anchor->getLoc(), anchor);
  ArrayRef<int64_t> shape = getShape(samples);
  auto widen = [&](ImplicitLocOpBuilder &inside, Value count) {
    return countType.isInteger(32)
               ? count
               : arith::ExtUIOp::create(inside, b.getI64Type(), count);
  };
  // `histo.range_bin` takes one list of two edges or more.
  if (!batchDims.empty() || getShape(edges).back() < 2)
    return mapElements(
        b, getAsIndexOpFoldResult(b.getContext(), shape), countType, samples,
        b.getMultiDimIdentityMap(shape.size()),
        [&](ImplicitLocOpBuilder &inside, ValueRange sample) {
          auto entry =
              llvm::map_to_vector(batchDims, [&](int64_t dim) -> Value {
                return linalg::IndexOp::create(inside, dim);
              });
          return widen(inside,
                       Searcher(inside, *this).bisectFor(sample[0], entry));
        });

  ValueRange tables = createTable(b, *this);
  auto loops = llvm::to_vector(llvm::seq<unsigned>(shape.size()));
  GenericBuilder generic(anchor->getLoc(), loops.size());
  Value sample = generic.addInput(samples, loops),
        table = generic.addParam(tables[0]);
  Value numbers = tensor::ExtractOp::create(
      generic.b, generic.addParam(tables[1]),
      Value(arith::ConstantIndexOp::create(generic.b, 0)));
  Value count = Searcher(generic.b, *this).countByTable(sample, table, numbers);
  Value output = tensor::EmptyOp::create(b, shape, countType);
  generic.groups.push_back({loops,
                            /*bin=*/{},
                            /*keep=*/nullptr,
                            {output},
                            {widen(generic.b, count)},
                            {Combiner::Add}});
  GenericOp counts = generic.create(anchor);
  counts.setOverwrite(true);
  return counts.getResult(0);
}
