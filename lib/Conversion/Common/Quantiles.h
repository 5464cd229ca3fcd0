//===- Quantiles.h - The definition of histo.quantile -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_QUANTILES_H
#define HISTO_LIB_CONVERSION_COMMON_QUANTILES_H

#include "Common/Binner.h"
#include "Common/FlatView.h"
#include "Common/Keys.h"

namespace mlir::histo {

/// One quantile of one batch entry, and the sorted samples that it is made of.
struct Target {
  Expr entry, number;
  /// From 0. It is less than the number of samples, if there are any.
  Expr rank;
  /// Whether the sample after that one counts too, and how much, as an f64.
  Expr needsNext, weight;
  /// Whether the quantile is NaN whatever those samples are.
  Expr isVoid;
};

/// The operands of a quantile op, on memrefs. Counts and ranks are indices.
class Quantiles {
public:
  Quantiles(GenericQuantileOp op, const IndexSpace &space);

  /// A sample that is not kept gets the greatest key, as NaN does, so no rank
  /// of one that is kept changes.
  Expr getKey(const Contribution &sample) const {
    return sample.keep.select(keys.encode(sample.updates.front()),
                              keys.getGreatest());
  }

  Requirement checkFraction(Expr number) const;
  /// `greatest` is how many of the entry's samples have the greatest key, and
  /// `dropped` how many of those are not kept. Only floats need the first.
  Target findTarget(Expr entry, Expr number, Expr greatest, Expr dropped) const;
  /// `next` is not used unless the target needs it.
  void write(const Target &target, Expr key, Expr next) const;
  /// The same for an op that locates.
  void writePlace(const Target &target, Expr column) const;

  /// Finds one quantile in plain loops, a bit at a time.
  void selectInOrder(SampleReader read, Expr entry, Expr number) const;

  Emitter &e;
  const Keys keys;
  const bool locates, interpolates;

  /// The samples and the quantiles that each entry has.
  Expr entries, length, fractions;
  /// Unless it is set, `requirements` check the fractions.
  std::optional<Array> fractionArray;
  SmallVector<Requirement> requirements;

private:
  Expr getFraction(Expr number) const;
  Expr getVirtualRank(Expr fraction, Expr count) const;
  Expr interpolate(const Target &target, Expr lower, Expr upper) const;

  mutable GenericQuantileOp op;
  RowMajor output;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_QUANTILES_H
