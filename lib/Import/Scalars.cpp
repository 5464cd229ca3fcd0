//===- Scalars.cpp - StableHLO's arithmetic on scalars --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StableHLO.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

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
    {"abs",                   1, "math.absf",      "math.absi", ""},
    {"add",                   2, "arith.addf",     "arith.addi"},
    {"and",                   2, "",               "arith.andi"},
    {"ceil",                  1, "math.ceil"},
    {"cosine",                1, "math.cos"},
    {"divide",                2, "arith.divf",     "arith.divsi", "arith.divui"},
    {"exponential",           1, "math.exp"},
    {"exponential_minus_one", 1, "math.expm1"},
    {"floor",                 1, "math.floor"},
    {"log",                   1, "math.log"},
    {"log_plus_one",          1, "math.log1p"},
    {"maximum",               2, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {"minimum",               2, "arith.minimumf", "arith.minsi", "arith.minui"},
    {"multiply",              2, "arith.mulf",     "arith.muli"},
    {"negate",                1, "arith.negf"},
    {"or",                    2, "",               "arith.ori"},
    {"power",                 2, "math.powf"},
    {"remainder",             2, "arith.remf",     "arith.remsi", "arith.remui"},
    {"round_nearest_even",    1, "math.roundeven"},
    {"rsqrt",                 1, "math.rsqrt"},
    {"sine",                  1, "math.sin"},
    {"sqrt",                  1, "math.sqrt"},
    {"subtract",              2, "arith.subf",     "arith.subi"},
    {"tanh",                  1, "math.tanh"},
    {"xor",                   2, "",               "arith.xori"},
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
          llvm::is_contained({"clamp", "compare", "convert", "not", "select"},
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

static Value compare(ImplicitLocOpBuilder &b, Operation *op, Type element,
                     Value x, Value y) {
  Attribute direction = getField(op, "comparison_direction"),
            order = getField(op, "compare_type");
  if (!direction ||
      (order && StringRef(debugString(order)).contains("TOTALORDER")))
    return nullptr;
  // The text ends with two letters, such as "LT", and a bracket.
  std::string name =
      StringRef(debugString(direction)).rtrim('>').take_back(2).lower();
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

Value histo::importScalar(ImplicitLocOpBuilder &b, Operation *op,
                          ValueRange scalars) {
  if (!isElementwiseStableHLO(op) || scalars.empty())
    return nullptr;
  StringRef name = op->getName().stripDialect();
  auto types = llvm::map_to_vector(op->getOperandTypes(), [](Type type) {
    return getElementTypeOrSelf(type);
  });
  Type element = types.back(), result = getElementTypeOrSelf(op->getResult(0));
  if (name == "convert")
    return scalars.size() == 1 ? convert(b, scalars[0], element, result)
                               : Value();
  if (name == "select")
    return types == SmallVector<Type>{b.getI1Type(), result, result}
               ? arith::SelectOp::create(b, scalars[0], scalars[1], scalars[2])
               : Value();
  if (!llvm::all_equal(types) ||
      result != (name == "compare" ? b.getI1Type() : element))
    return nullptr;

  if (name == "compare")
    return scalars.size() == 2 ? compare(b, op, element, scalars[0], scalars[1])
                               : Value();
  if (name == "clamp")
    return scalars.size() == 3
               ? apply(b, "minimum", element,
                       {apply(b, "maximum", element, scalars.take_front(2)),
                        scalars[2]})
               : Value();
  if (!element.isInteger())
    return name == "not" ? Value() : apply(b, name, element, scalars);

  Type type = scalars[0].getType();
  unsigned width = type.getIntOrFloatBitWidth();
  if (name == "not" || name == "negate") {
    // Subtracting from all ones flips each bit.
    Value from = getInteger(b, type,
                            name == "not" ? APInt::getAllOnes(width)
                                          : APInt::getZero(width));
    return scalars.size() == 1 ? arith::SubIOp::create(b, from, scalars[0])
                               : Value();
  }
  if ((name == "divide" || name == "remainder") && scalars.size() == 2)
    return divide(b, name, element, scalars[0], scalars[1]);
  return apply(b, name, element, scalars);
}
