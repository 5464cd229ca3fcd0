//===- Scalars.cpp - StableHLO's arithmetic on scalars --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;
using arith::CmpFPredicate;
using arith::CmpIPredicate;

namespace {
/// An op that has one counterpart for each kind of scalar, or none.
struct Counterpart {
  StringRef name;
  unsigned operands;
  StringRef forFloats, forSigned = "", forUnsigned = forSigned;
};
} // namespace

// clang-format off
static const Counterpart kCounterparts[] = {
    {"abs",                    1, "math.absf",      "math.absi", ""},
    {"add",                    2, "arith.addf",     "arith.addi"},
    {"and",                    2, "",               "arith.andi"},
    {"atan2",                  2, "math.atan2"},
    {"cbrt",                   1, "math.cbrt"},
    {"ceil",                   1, "math.ceil"},
    {"cosine",                 1, "math.cos"},
    {"count_leading_zeros",    1, "",               "math.ctlz"},
    {"divide",                 2, "arith.divf",     "arith.divsi", "arith.divui"},
    {"exponential",            1, "math.exp"},
    {"exponential_minus_one",  1, "math.expm1"},
    {"floor",                  1, "math.floor"},
    {"log",                    1, "math.log"},
    {"log_plus_one",           1, "math.log1p"},
    {"maximum",                2, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {"minimum",                2, "arith.minimumf", "arith.minsi", "arith.minui"},
    {"multiply",               2, "arith.mulf",     "arith.muli"},
    {"negate",                 1, "arith.negf"},
    {"or",                     2, "",               "arith.ori"},
    {"popcnt",                 1, "",               "math.ctpop"},
    {"power",                  2, "math.powf"},
    {"remainder",              2, "arith.remf",     "arith.remsi", "arith.remui"},
    {"round_nearest_afz",      1, "math.round"},
    {"round_nearest_even",     1, "math.roundeven"},
    {"rsqrt",                  1, "math.rsqrt"},
    {"shift_left",             2, "",               "arith.shli"},
    {"shift_right_arithmetic", 2, "",               "arith.shrsi"},
    {"shift_right_logical",    2, "",               "arith.shrui"},
    {"sine",                   1, "math.sin"},
    {"sqrt",                   1, "math.sqrt"},
    {"subtract",               2, "arith.subf",     "arith.subi"},
    {"tan",                    1, "math.tan"},
    {"tanh",                   1, "math.tanh"},
    {"xor",                    2, "",               "arith.xori"},
};
// clang-format on

static const Counterpart *findCounterpart(StringRef name) {
  const auto *found = llvm::find_if(
      kCounterparts, [&](const Counterpart &row) { return row.name == name; });
  return found == std::end(kCounterparts) ? nullptr : found;
}

bool histo::isElementwiseStableHLO(Operation *op) {
  StringRef name = op->getName().getStringRef();
  return name.consume_front("stablehlo.") &&
         (findCounterpart(name) ||
          llvm::is_contained({"bitcast_convert", "clamp", "compare", "convert",
                              "is_finite", "logistic", "not", "select", "sign"},
                             name));
}

static Value getInteger(ImplicitLocOpBuilder &b, Type type, const APInt &bits) {
  return arith::ConstantOp::create(b, b.getIntegerAttr(type, bits));
}

static Value apply(ImplicitLocOpBuilder &b, StringRef name, Type element,
                   ValueRange scalars) {
  // The sum of two bools is their "or".
  const Counterpart &row =
      *findCounterpart(name == "add" && element.isInteger(1) ? "or" : name);
  StringRef chosen = isa<FloatType>(element)      ? row.forFloats
                     : isUnsignedElement(element) ? row.forUnsigned
                                                  : row.forSigned;
  if (chosen.empty() || scalars.size() != row.operands)
    return nullptr;
  OperationState state(b.getLoc(), chosen, scalars, scalars[0].getType());
  return static_cast<OpBuilder &>(b).create(state)->getResult(0);
}

/// As in XLA, dividing by 0 gives all ones and leaves the dividend, and the
/// quotient that overflows wraps.
static Value divide(ImplicitLocOpBuilder &b, StringRef name, Type element,
                    Value x, Value y) {
  unsigned width = element.getIntOrFloatBitWidth();
  auto equals = [&](Value value, const APInt &bits) -> Value {
    return arith::CmpIOp::create(b, CmpIPredicate::eq, value,
                                 getInteger(b, x.getType(), bits));
  };
  Value isByZero = equals(y, APInt::getZero(width)), traps = isByZero;
  if (!isUnsignedElement(element)) {
    Value isLeast = equals(x, APInt::getSignedMinValue(width));
    traps = arith::OrIOp::create(
        b, traps,
        arith::AndIOp::create(b, isLeast, equals(y, APInt::getAllOnes(width))));
  }
  Value divisor = arith::SelectOp::create(
      b, traps, getInteger(b, x.getType(), APInt(width, 1)), y);
  Value byZero = name == "divide"
                     ? getInteger(b, x.getType(), APInt::getAllOnes(width))
                     : x;
  return arith::SelectOp::create(b, isByZero, byZero,
                                 apply(b, name, element, {x, divisor}));
}

/// As in XLA, a shift by the width or more leaves only zeros, or the sign.
static Value shift(ImplicitLocOpBuilder &b, StringRef name, Type element,
                   Value x, Value amount) {
  unsigned width = element.getIntOrFloatBitWidth();
  Value most = getInteger(b, x.getType(), APInt(width, width - 1));
  Value shifted =
      apply(b, name, element, {x, arith::MinUIOp::create(b, amount, most)});
  if (name == "shift_right_arithmetic")
    return shifted;
  return arith::SelectOp::create(
      b, arith::CmpIOp::create(b, CmpIPredicate::ule, amount, most), shifted,
      getInteger(b, x.getType(), APInt::getZero(width)));
}

/// A zero or a NaN is its own sign.
static Value sign(ImplicitLocOpBuilder &b, Type element, Value x) {
  Type type = x.getType();
  Value one = arith::ConstantOp::create(b, b.getOneAttr(type));
  if (isUnsignedElement(element))
    return arith::MinUIOp::create(b, x, one);
  if (element.isInteger())
    return arith::MaxSIOp::create(b, arith::MinSIOp::create(b, x, one),
                                  arith::ConstantIntOp::create(b, type, -1));
  Value zero = arith::ConstantOp::create(b, b.getZeroAttr(type));
  return arith::SelectOp::create(
      b, arith::CmpFOp::create(b, CmpFPredicate::UEQ, x, zero), x,
      math::CopySignOp::create(b, one, x));
}

static Value logistic(ImplicitLocOpBuilder &b, Value x) {
  Value one = arith::ConstantOp::create(b, b.getOneAttr(x.getType()));
  Value power = math::ExpOp::create(b, arith::NegFOp::create(b, x));
  return arith::DivFOp::create(b, one, arith::AddFOp::create(b, one, power));
}

/// A signed integer that has the place of `x` in the total order of floats.
static Value getOrderedBits(ImplicitLocOpBuilder &b, Value x) {
  unsigned width = x.getType().getIntOrFloatBitWidth();
  Type type = b.getIntegerType(width);
  Value bits = arith::BitcastOp::create(b, type, x);
  Value signs = arith::ShRSIOp::create(
      b, bits, getInteger(b, type, APInt(width, width - 1)));
  Value flips = arith::AndIOp::create(
      b, signs, getInteger(b, type, APInt::getSignedMaxValue(width)));
  return arith::XOrIOp::create(b, bits, flips);
}

static Value compare(ImplicitLocOpBuilder &b, Operation *op, Type element,
                     Value x, Value y) {
  std::optional<Comparison> test = Comparison::match(op);
  if (!test)
    return nullptr;
  std::string name = test->direction;
  if (test->isTotal && isa<FloatType>(element)) {
    x = getOrderedBits(b, x);
    y = getOrderedBits(b, y);
    element = x.getType();
  }
  if (isa<FloatType>(element)) {
    auto predicate =
        arith::symbolizeCmpFPredicate((name == "ne" ? "u" : "o") + name);
    return predicate ? arith::CmpFOp::create(b, *predicate, x, y) : Value();
  }
  if (name != "eq" && name != "ne")
    name = (isUnsignedElement(element) ? "u" : "s") + name;
  auto predicate = arith::symbolizeCmpIPredicate(name);
  return predicate ? arith::CmpIOp::create(b, *predicate, x, y) : Value();
}

/// As in XLA, a float saturates, and NaN becomes 0.
static Value toInteger(ImplicitLocOpBuilder &b, Value x, Type to) {
  bool isSigned = !isUnsignedElement(to);
  unsigned width = to.getIntOrFloatBitWidth();
  Type type = getSignlessType(to);
  Value result = convertScalarToDtype(b, b.getLoc(), x, type, !isSigned);
  APInt least =
      isSigned ? APInt::getSignedMinValue(width) : APInt::getZero(width);
  for (const auto &[predicate, bound] :
       {std::pair(CmpFPredicate::OLE, least),
        {CmpFPredicate::OGE, ~least},
        {CmpFPredicate::UNO, APInt::getZero(width)}}) {
    Value limit = arith::ConstantOp::create(
        b, b.getFloatAttr(x.getType(), bound.roundToDouble(isSigned)));
    Value isBeyond = arith::CmpFOp::create(b, predicate, x, limit);
    result = arith::SelectOp::create(b, isBeyond, getInteger(b, type, bound),
                                     result);
  }
  return result;
}

static Value convert(ImplicitLocOpBuilder &b, Value x, Type from, Type to) {
  if (to.isInteger(1)) {
    Value zero = arith::ConstantOp::create(b, b.getZeroAttr(x.getType()));
    return isa<FloatType>(from)
               ? b.createOrFold<arith::CmpFOp>(CmpFPredicate::UNE, x, zero)
               : b.createOrFold<arith::CmpIOp>(CmpIPredicate::ne, x, zero);
  }
  if (isa<FloatType>(from) && to.isInteger())
    return toInteger(b, x, to);
  if (from != to && isa<Float16Type, BFloat16Type>(from))
    x = arith::ExtFOp::create(b, b.getF32Type(), x);
  return convertScalarToDtype(b, b.getLoc(), x, getSignlessType(to),
                              isUnsignedElement(from));
}

static Value importUnary(ImplicitLocOpBuilder &b, StringRef name, Type element,
                         Type result, Value x) {
  bool isFloat = isa<FloatType>(element);
  unsigned width = element.getIntOrFloatBitWidth();
  if (name == "convert")
    return convert(b, x, element, result);
  if (name == "bitcast_convert")
    return width == result.getIntOrFloatBitWidth()
               ? b.createOrFold<arith::BitcastOp>(getSignlessType(result), x)
               : Value();
  if (name == "is_finite")
    return isFloat && result.isInteger(1) ? math::IsFiniteOp::create(b, x)
                                          : Value();
  if (result != element)
    return nullptr;
  if (name == "sign")
    return sign(b, element, x);
  if (name == "logistic" && isFloat)
    return logistic(b, x);
  // Subtracting from all ones flips each bit.
  if ((name == "not" || name == "negate") && !isFloat)
    return arith::SubIOp::create(b,
                                 getInteger(b, x.getType(),
                                            name == "not"
                                                ? APInt::getAllOnes(width)
                                                : APInt::getZero(width)),
                                 x);
  return findCounterpart(name) ? apply(b, name, element, x) : Value();
}

Value histo::importScalar(ImplicitLocOpBuilder &b, Operation *op,
                          ValueRange scalars) {
  if (!isElementwiseStableHLO(op) || scalars.empty())
    return nullptr;
  StringRef name = op->getName().stripDialect();
  auto types = llvm::map_to_vector(op->getOperandTypes(), [](Type type) {
    return getElementTypeOrSelf(type);
  });
  Type element = types.back(), result = getElementTypeOrSelf(op->getResult(0));
  if (scalars.size() == 1)
    return importUnary(b, name, element, result, scalars[0]);
  if (name == "select")
    return types == SmallVector<Type>{b.getI1Type(), result, result}
               ? arith::SelectOp::create(b, scalars[0], scalars[1], scalars[2])
               : Value();
  if (!llvm::all_equal(types) ||
      result != (name == "compare" ? b.getI1Type() : element))
    return nullptr;
  if (name == "clamp" && scalars.size() == 3)
    return apply(
        b, "minimum", element,
        {apply(b, "maximum", element, scalars.take_front(2)), scalars[2]});
  if (scalars.size() != 2)
    return nullptr;

  if (name == "compare")
    return compare(b, op, element, scalars[0], scalars[1]);
  if (element.isInteger() && (name == "divide" || name == "remainder"))
    return divide(b, name, element, scalars[0], scalars[1]);
  if (element.isInteger() && name.starts_with("shift_"))
    return shift(b, name, element, scalars[0], scalars[1]);
  return findCounterpart(name) ? apply(b, name, element, scalars) : Value();
}
