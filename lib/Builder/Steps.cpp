//===- Steps.cpp - A producer, from a list of steps -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

namespace {
/// MLIR's ops for a step whose operands have the type of its result.
struct Arithmetic {
  StringLiteral step, onFloats, onIntegers = "";
};

struct Comparison {
  StringLiteral step;
  CmpFPredicate onFloats;
  CmpIPredicate onIntegers;
};
} // namespace

static constexpr Arithmetic kArithmetic[] = {
    {"abs", "math.absf", "math.absi"},
    {"add", "arith.addf", "arith.addi"},
    {"ceil", "math.ceil"},
    {"div", "arith.divf"},
    {"exp", "math.exp"},
    {"floor", "math.floor"},
    {"log", "math.log"},
    {"log10", "math.log10"},
    {"log1p", "math.log1p"},
    {"log2", "math.log2"},
    {"maximum", "arith.maximumf", "arith.maxsi"},
    {"minimum", "arith.minimumf", "arith.minsi"},
    {"mul", "arith.mulf", "arith.muli"},
    {"neg", "arith.negf"},
    {"sqrt", "math.sqrt"},
    {"sub", "arith.subf", "arith.subi"},
    {"tanh", "math.tanh"},
    {"trunc", "math.trunc"},
    {"where", "arith.select", "arith.select"}};

static constexpr Comparison kComparisons[] = {
    {"eq", CmpFPredicate::OEQ, CmpIPredicate::eq},
    {"ge", CmpFPredicate::OGE, CmpIPredicate::sge},
    {"gt", CmpFPredicate::OGT, CmpIPredicate::sgt},
    {"le", CmpFPredicate::OLE, CmpIPredicate::sle},
    {"lt", CmpFPredicate::OLT, CmpIPredicate::slt},
    {"ne", CmpFPredicate::UNE, CmpIPredicate::ne}};

/// It gives null if there is no such op on those operands.
static Value apply(ImplicitLocOpBuilder &b, StringRef step, Type type,
                   ValueRange operands) {
  bool hasFloats =
      !operands.empty() && isa<FloatType>(operands.back().getType());
  for (const Comparison &own : kComparisons) {
    if (own.step != step || operands.size() != 2)
      continue;
    if (hasFloats)
      return CmpFOp::create(b, own.onFloats, operands[0], operands[1]);
    return CmpIOp::create(b, own.onIntegers, operands[0], operands[1]);
  }
  for (const Arithmetic &own : kArithmetic)
    if (StringRef name = hasFloats ? own.onFloats : own.onIntegers;
        own.step == step && !name.empty())
      return b
          .OpBuilder::create(b.getLoc(), b.getStringAttr(name), operands, type)
          ->getResult(0);
  return nullptr;
}

OwningOpRef<func::FuncOp> histo::buildProducer(FunctionBuilder &f,
                                               ArrayRef<Step> steps) {
  Location loc = f.b.getLoc();
  OwningOpRef producer =
      func::FuncOp::create(loc, "sample", f.b.getFunctionType({}, {}));
  Block *body = producer->addEntryBlock();
  auto b = ImplicitLocOpBuilder::atBlockEnd(loc, body);
  SmallVector<Value> values;
  auto emit = [&](const Step &step) -> Value {
    Type type = getSignlessType(f.getType(step.type));
    SmallVector<Value> operands;
    for (size_t position : step.operands) {
      if (position >= values.size())
        return nullptr;
      operands.push_back(values[position]);
    }
    if (step.op == "input")
      return body->addArgument(type, loc);
    if (step.op == "constant")
      return isa<FloatType>(type)
                 ? getFloat(b, type, step.number)
                 : ConstantIntOp::create(b, type,
                                         static_cast<int64_t>(step.number));
    if (step.op != "convert" || operands.size() != 1)
      return apply(b, step.op, type, operands);
    Type source = f.getType(steps[step.operands.front()].type);
    return convertScalarToDtype(b, loc, operands.front(), type,
                                isUnsignedElement(source));
  };
  for (const Step &step : steps) {
    if (!values.emplace_back(emit(step))) {
      b.emitError("a producer cannot have the step '") << step.op << "' there";
      return nullptr;
    }
  }
  func::ReturnOp::create(b, values.back());
  producer->setType(
      b.getFunctionType(body->getArgumentTypes(), values.back().getType()));
  return succeeded(verify(*producer)) ? std::move(producer) : nullptr;
}
