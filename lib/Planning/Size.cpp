//===- Size.cpp - A number that only a call may know ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Planning/Size.h"

#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::histo;

Size::Size(int64_t constant) : node(std::make_shared<Node>(constant)) {}

Size::Size(Unknown unknown, unsigned number)
    : node(std::make_shared<Node>(Variable{unknown, number})) {}

Size Size::apply(Operator op, const Size &rhs) const {
  return Size(std::make_shared<Node>(Operation{op, *this, rhs}));
}

std::optional<int64_t>
Size::evaluate(function_ref<std::optional<int64_t>(Variable)> getValue) const {
  if (const auto *constant = std::get_if<int64_t>(node.get()))
    return *constant;
  if (const auto *variable = std::get_if<Variable>(node.get()))
    return getValue(*variable);

  const auto &operation = std::get<Operation>(*node);
  std::optional<int64_t> first = operation.lhs.evaluate(getValue),
                         second = operation.rhs.evaluate(getValue);
  if (!first || !second)
    return std::nullopt;
  uint64_t lhs = *first, rhs = *second;
  switch (operation.op) {
  case Operator::Add:
    return lhs + rhs;
  case Operator::Subtract:
    return lhs - rhs;
  case Operator::Multiply:
    return std::min<uint64_t>(llvm::SaturatingMultiply(lhs, rhs), INT64_MAX);
  case Operator::Divide:
    return lhs / rhs;
  case Operator::CeilDivide:
    return llvm::divideCeil(lhs, rhs);
  case Operator::Min:
    return std::min(lhs, rhs);
  case Operator::Max:
    return std::max(lhs, rhs);
  case Operator::ShiftLeft:
    return lhs << rhs;
  case Operator::BitWidth:
    return llvm::bit_width(lhs);
  }
  llvm_unreachable("unknown operator");
}
