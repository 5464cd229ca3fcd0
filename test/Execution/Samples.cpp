//===- Samples.cpp - Arrays of any sample type, for tests -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Samples.h"

#include "llvm/ADT/APFloat.h"

#include <algorithm>
#include <cmath>
#include <cstring>

using namespace test;
using llvm::APFloat;

static const llvm::fltSemantics &getSemantics(Type type) {
  if (type.bits == 16)
    return type.name[0] == 'b' ? APFloat::BFloat() : APFloat::IEEEhalf();
  return type.bits == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

static APFloat toFloat(Type type, Number value) {
  APFloat real(static_cast<double>(value));
  bool losesInfo;
  real.convert(getSemantics(type), APFloat::rmNearestTiesToEven, &losesInfo);
  return real;
}

Number Type::lowest() const {
  if (kind == Float)
    return -highest();
  return kind == Signed ? -highest() - 1 : 0;
}

Number Type::highest() const {
  if (kind == Float)
    return APFloat::getLargest(getSemantics(*this)).convertToDouble();
  return std::ldexp(1.0L, kind == Signed ? bits - 1 : bits) - 1;
}

Number Type::round(Number value) const {
  if (kind == Float)
    return toFloat(*this, value).convertToDouble();
  return std::clamp(std::round(value), lowest(), highest());
}

Number Type::neighbour(Number value, int steps) const {
  if (kind != Float)
    return round(value + steps);
  APFloat real = toFloat(*this, value);
  for (int step = 0; step < std::abs(steps); ++step)
    real.next(/*nextDown=*/steps < 0);
  return real.convertToDouble();
}

uint64_t test::toBits(Type type, Number value) {
  if (type.kind == Type::Float)
    return toFloat(type, value).bitcastToAPInt().getZExtValue();
  value = type.round(value);
  return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
}

Number test::fromBits(Type type, uint64_t bits) {
  if (type.kind == Type::Float)
    return APFloat(getSemantics(type), llvm::APInt(type.bits, bits))
        .convertToDouble();
  if (type.kind == Type::Signed)
    return llvm::SignExtend64(bits, type.bits);
  return bits;
}

std::string test::encode(Type type, const std::vector<Number> &values) {
  std::string bytes;
  for (Number value : values) {
    uint64_t bits = toBits(type, value);
    bytes.append(reinterpret_cast<const char *>(&bits), type.bytes());
  }
  return bytes;
}

std::vector<Number> test::decode(Type type, const std::string &bytes) {
  std::vector<Number> values;
  for (size_t at = 0; at < bytes.size(); at += type.bytes()) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[at], type.bytes());
    values.push_back(fromBits(type, bits));
  }
  return values;
}
