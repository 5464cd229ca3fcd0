//===- Samples.h - Arrays of any sample type, for tests -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_SAMPLES_H
#define HISTO_TEST_EXECUTION_SAMPLES_H

#include <cstdint>
#include <string>
#include <vector>

namespace test {

/// Holds every value of every sample type exactly.
using Number = long double;
using Values = std::vector<Number>;

struct Type {
  enum Kind { Unsigned, Signed, Float };

  bool isInteger() const { return kind != Float; }
  int bytes() const { return (bits + 7) / 8; }
  /// The name of the type as a scalar, which has no signedness.
  std::string signless() const { return name[0] == 'u' ? name + 1 : name; }
  Number lowest() const;
  Number highest() const;
  /// The value of the type that is nearest to `value`.
  Number round(Number value) const;
  /// The `steps`-th value of the type after the one nearest to `value`.
  Number neighbour(Number value, int steps) const;

  const char *name;
  Kind kind;
  int bits;
};

inline constexpr Type kBool{"i1", Type::Unsigned, 1},
    kI8{"i8", Type::Signed, 8}, kU8{"ui8", Type::Unsigned, 8},
    kI16{"i16", Type::Signed, 16}, kU16{"ui16", Type::Unsigned, 16},
    kI32{"i32", Type::Signed, 32}, kU32{"ui32", Type::Unsigned, 32},
    kI64{"i64", Type::Signed, 64}, kU64{"ui64", Type::Unsigned, 64},
    kF16{"f16", Type::Float, 16}, kBF16{"bf16", Type::Float, 16},
    kF32{"f32", Type::Float, 32}, kF64{"f64", Type::Float, 64};

inline const std::vector<Type> kIntegerTypes = {kBool, kI8,  kU8,  kI16, kU16,
                                                kI32,  kU32, kI64, kU64};
inline const std::vector<Type> kFloatTypes = {kF16, kBF16, kF32, kF64};

/// The bits of the value of `type` that is nearest to `value`.
uint64_t toBits(Type type, Number value);
Number fromBits(Type type, uint64_t bits);

std::string encode(Type type, const std::vector<Number> &values);
std::vector<Number> decode(Type type, const std::string &bytes);

} // namespace test

#endif // HISTO_TEST_EXECUTION_SAMPLES_H
