//===- Bands.h - Sums that outgrow scratch memory ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_FIXEDPOINT_BANDS_H
#define HISTO_LIB_CONVERSION_FIXEDPOINT_BANDS_H

#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// Replaces a deterministic op with loops over bands of its outputs, each of
/// whose temporaries fit `limit` bytes. Returns the ops that now do its work;
/// one is null if its static sizes already fail the call.
SmallVector<GenericOp> divideIntoBands(GenericOp op, int64_t limit);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_FIXEDPOINT_BANDS_H
