//===- Lowerings.h - The ways to count on a CPU -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_LOWERINGS_H
#define HISTO_LIB_CONVERSION_CPU_LOWERINGS_H

#include "CPU/Workers.h"
#include "Common/Input.h"
#include "Common/Operands.h"

namespace mlir::histo {

/// Reads any sample of any batch entry, for the lowerings below.
struct Samples {
  Samples(const Operands &operands, Mapping mapping);

  Contribution read(Expr entry, Expr sample) const;
  /// Fetches `count` samples some way after this one, if there are that many.
  void prefetch(const Input::Row &row, Expr column, int64_t count) const;

  const Operands &operands;
  const Layout layout;
  const Input input;
};

// These emit the work of an op whose arguments are valid, and whose binner is
// set up.

/// With `polls`, the caller can interrupt the loops.
void countInLoops(const Operands &operands, bool polls);
void countInThreads(const Operands &operands);
/// For a histogram that `combinesRows`.
void combineRows(const Operands &operands, const Workers &workers);
void sortByBin(const Operands &operands, const Workers &workers);
void selectQuantiles(const Operands &operands, const Workers &workers);

/// Checks the edges, and finds out how they can be searched.
BinRule setUpEdgeSearch(Emitter &e, RangeBinOp op, Expr samples);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_LOWERINGS_H
