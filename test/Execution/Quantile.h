//===- Quantile.h - Quantiles, and their reference --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_QUANTILE_H
#define HISTO_TEST_EXECUTION_QUANTILE_H

#include "Dice.h"

namespace test {

/// Quantiles along one axis of a matrix. NumPy is the reference for the methods
/// that these tests do not know.
struct QuantileForm {
  Type type = kF32;
  std::string method = "mean", nans = "omit";
  /// One of the op's words, or the fields of a variant.
  std::string plan = "";
  int axis = 1;
  bool hasWeights = false, hasMask = false, hasIds = false;
  std::optional<uint64_t> scratchLimit = std::nullopt;
};

/// The arrays are in the input's order. Any that the form needs and that is
/// empty gets random elements.
struct QuantileCall {
  Values samples;
  int64_t entries = 1;
  Values fractions = {0.5, 1, 0.0625};
  int64_t bins = 1;
  Values weights = {}, mask = {}, ids = {};
};

class Quantile {
public:
  explicit Quantile(const QuantileForm &form);

  std::vector<Data> getArguments(QuantileCall call) const;
  /// Returns the plan that ran.
  std::string check(const QuantileCall &call) const;

  const QuantileForm form;
  const Type result;
  const std::string source;
  const Function function;
};

/// What decides how the keys are cut into cells, and how many passes they need.
enum class Spread : uint8_t {
  AnyBits,
  Bell,
  Ties,
  Neighbours,
  Constant,
  Clusters
};
inline const std::vector<Spread> kSpreads = {
    Spread::AnyBits,    Spread::Bell,     Spread::Ties,
    Spread::Neighbours, Spread::Constant, Spread::Clusters};

Values draw(Type type, Spread spread, int64_t count);
/// From 0 to 1, in no order.
Values drawFractions(int64_t count);

} // namespace test

#endif // HISTO_TEST_EXECUTION_QUANTILE_H
