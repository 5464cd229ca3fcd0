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

/// A sample as a selection sees it. One that is not kept has the greatest key,
/// as NaN does, so no rank of one that is kept changes.
struct Keyed {
  Expr key, keep;
  /// An f64, if the op has weights. It is 0 for a sample that is left out, and
  /// NaN if it was negative.
  Expr weight = {};
};

/// The samples that make one row of the output: those of a batch entry, or of
/// one of its bins.
struct Census {
  /// Indices. Only floats need the second, which counts the first's NaNs.
  Expr row, kept, nans;
  /// With weights, the sum of the masses.
  Expr mass = {};
};

/// One quantile, and the sorted samples that it is made of.
struct Target {
  Expr row, number;
  /// An index from 0. It is less than the number of samples, if there are any.
  /// With weights, a sample takes as many ranks as it has mass.
  Expr rank;
  /// Whether the sample after that one counts too, and how much, as an f64.
  Expr needsNext, weight;
  /// Whether the quantile is NaN whatever those samples are.
  Expr isVoid;
};

/// The operands of a quantile op, on memrefs.
class Quantiles {
public:
  Quantiles(GenericQuantileOp op, const IndexSpace &space);

  Keyed getKeyed(const Contribution &sample) const;

  /// Weights become integers, or *masses*, whose sums do not depend on their
  /// order. The scale comes from the sum of an entry's weights.
  Expr getScale(Expr sum) const;
  /// An i64, or null if there are no weights.
  Expr getMass(const Keyed &sample, Expr scale) const;

  Requirement checkFraction(Expr number) const;
  Target findTarget(const Census &census, Expr number,
                    Binner::FaultHandler onFault) const;
  /// `next` is not used unless the target needs it.
  void write(const Target &target, Expr key, Expr next) const;
  /// The same for an op that locates.
  void writePlace(const Target &target, Expr place) const;

  /// Finds one quantile in plain loops, a bit at a time.
  void selectInOrder(SampleReader read, Expr row, Expr number,
                     Binner::FaultHandler onFault) const;

  Emitter &e;
  const Keys keys;
  const bool locates, interpolates, isWeighted, isBinned;
  /// Whether the region may leave out a sample.
  const bool mayDrop;

  /// The batch entries, and the samples, bins and quantiles of each.
  Expr entries, length, bins, fractions;
  /// Unless it is set, `requirements` check the fractions.
  std::optional<Array> fractionArray;
  SmallVector<Requirement> requirements;

private:
  Expr getFraction(Expr number) const;
  Expr getVirtualRank(Expr fraction, Expr count) const;
  Expr interpolate(const Target &target, Expr lower, Expr upper) const;
  void store(const Target &target, Expr value) const;

  mutable GenericQuantileOp op;
  RowMajor output;
};

/// Whether the samples themselves may fail a call of `op`.
bool maySamplesFail(GenericQuantileOp op);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_QUANTILES_H
