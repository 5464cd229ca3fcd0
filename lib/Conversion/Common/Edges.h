//===- Edges.h - Compare samples with explicit edges ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_EDGES_H
#define HISTO_LIB_CONVERSION_COMMON_EDGES_H

#include "Common/BinRule.h"

namespace mlir::histo {

/// The edges of a histo.range_bin. A sample's bin is the number of inner edges,
/// all but the first and the last, that are not above it.
class Edges {
public:
  /// A sample or an edge, in a form that compares exactly with both.
  struct Number {
    Expr value;
    /// What rounding `value` lost, if no one type holds samples and edges.
    Expr residual = {};
  };

  Edges(Emitter &e, RangeBinOp op);

  /// That there is the right number of edges, which the host can check.
  static Requirement checkSize(Emitter &e, RangeBinOp op);
  static Requirement requireOrder(Expr holds) {
    return {holds, "edges must not decrease or be NaN"};
  }

  Number operator[](Expr position) const;
  Expr isAtMost(const Number &a, const Number &b) const;
  Expr isInOrder(Expr bin) const {
    Number lower = (*this)[bin];
    return isAtMost(lower, (*this)[bin + 1]);
  }

  /// A float that never decreases as `number` grows.
  Expr approximate(const Number &number) const;

  /// The number of inner edges, from the first on, that are `isBelow`.
  Expr bisect(function_ref<Expr(const Number &)> isBelow) const;
  /// The inner edges that are not above each of `numbers`. They take the same
  /// steps, so their loads are in flight at once.
  SmallVector<Expr> bisectEach(ArrayRef<Number> numbers) const;
  /// As `bisect`, given that there are from `least` to `most`. It starts at a
  /// guess above `least`, with steps that double until they overshoot.
  Expr gallop(function_ref<Expr(const Number &)> isBelow, Expr least, Expr most,
              Expr guess) const;

  Number convertSample(Expr sample) const;
  /// Adds the handling of the ends to the count of a sample's inner edges.
  using Finisher = std::function<Bin(const Number &, Expr count)>;
  Finisher loadEnds() const;
  /// Both of those, round a way to count the inner edges.
  BinRule makeRule(const Requirement &valid,
                   const std::function<Expr(const Number &)> &findBin) const;

  /// A kernel may replace these with a copy of some of them in shared memory,
  /// and say where in it each position is.
  Array values;
  std::function<Expr(Expr)> arrange;
  /// An i32.
  Expr bins;

private:
  Number convert(Expr scalar, bool isSigned) const;

  Emitter &e;
  mutable RangeBinOp op;
  Type type;
  bool isSignedType = true;
  bool needsResidual = false;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_EDGES_H
