//===- EvenBinning.h - The arithmetic that even bins use ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_EVENBINNING_H
#define HISTO_IR_EVENBINNING_H

#include "histo/IR/HistoDialect.h"

namespace mlir::histo {

/// The options of histo.even or histo.even_bin with their defaults resolved.
struct EvenBinning {
  EvenBinning(Type sampleType, bool unsignedSample, Type boundType,
              std::optional<Rule> rule, std::optional<Type> precision);

  /// f32 for floats that it holds, and otherwise f64.
  static FloatType getDefaultPrecision(Type sampleType);

  /// Checks the types and, if they are constants, the bounds.
  LogicalResult verify(Operation *op, Value lo, Value hi) const;
  /// The same for bounds that are fitted to the samples.
  LogicalResult verifyFit(Operation *op, Upper upper) const;

  /// These are signless.
  Type sampleType, boundType;
  bool unsignedSample;
  bool unsignedBounds;
  Rule rule;
  /// The type in which a float rule compares; null if `exact` has none.
  FloatType precision;
};

} // namespace mlir::histo

#endif // HISTO_IR_EVENBINNING_H
