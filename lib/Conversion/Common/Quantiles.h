//===- Quantiles.h - The definition of histo.quantile -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_QUANTILES_H
#define HISTO_LIB_CONVERSION_COMMON_QUANTILES_H

#include "Common/FlatView.h"
#include "Common/Keys.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// One quantile of one batch entry, and the sorted samples that it is made of.
struct Target {
  Expr entry, number;
  /// From 0. It is a sample's, if there is any.
  Expr rank;
  /// Whether the sample after that one counts too, and how much, as an f64.
  Expr needsNext, weight;
  /// Whether the quantile is NaN whatever those samples are.
  Expr isVoid;
};

/// The operands of a quantile op, on memrefs. Counts and ranks are indices.
class Quantiles {
public:
  Quantiles(Emitter &e, QuantileOp op);

  /// `start` is where `input` has the entry.
  Expr readKey(Expr start, Expr column) const {
    return keys.encode(input.view.elements.load(input.locate(start, column)));
  }

  Requirement checkFraction(Expr number) const;
  /// `nans` is the number of the entry's samples that are NaN.
  Target aim(Expr entry, Expr number, Expr nans) const;
  /// `next` is not used unless the target needs it.
  void write(const Target &target, Expr key, Expr next) const;
  /// The same for an op that locates.
  void writePlace(const Target &target, Expr column) const;

  /// Finds one quantile in plain loops, a bit at a time.
  void selectInOrder(Expr entry, Expr number) const;

  Emitter &e;
  const Keys keys;
  const bool locates, interpolates;
  RowMajor input;
  /// The samples and the quantiles that each entry has.
  Expr entries, length, fractions;
  /// Unless it is set, `requirements` check the fractions.
  std::optional<Array> fractionArray;
  SmallVector<Requirement> requirements;

private:
  Expr getFraction(Expr number) const;
  Expr getVirtualRank(Expr fraction, Expr count) const;
  Expr interpolate(const Target &target, Expr lower, Expr upper) const;

  mutable QuantileOp op;
  RowMajor output;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_QUANTILES_H
