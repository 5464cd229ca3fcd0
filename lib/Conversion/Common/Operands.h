//===- Operands.h - What the host knows of an op ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_OPERANDS_H
#define HISTO_LIB_CONVERSION_COMMON_OPERANDS_H

#include "Common/Binner.h"
#include "Common/Quantiles.h"
#include "Common/RowScan.h"
#include "Common/Sorting.h"

namespace mlir::histo {

/// The sizes and outputs of a generic op on memrefs, with its region set up as
/// far as it can be without reading an array.
struct Operands {
  Operands(Emitter &e, StructuredOp op);

  mutable StructuredOp op;
  IndexSpace space;
  Binner binner;
  /// An op that is not a histogram has one of these.
  std::optional<Quantiles> quantiles;
  std::optional<RowScan> scan;
  std::optional<Sorting> sorting;
  /// What must hold before anything is read or written.
  SmallVector<Requirement> requirements;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_OPERANDS_H
