//===- CheckedSums.h - Integer totals that may not fit ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CAPI_CHECKEDSUMS_H
#define HISTO_LIB_CAPI_CHECKEDSUMS_H

#include "ArgumentBuilder.h"

namespace mlir::histo {

/// For `checkedSums`, what to build in the place of `narrow`.
HistoDescriptor widenTotals(const HistoDescriptor &narrow);

/// Makes the output of that function a temporary, whose sums then go into an
/// output of the type that `narrow` has.
void narrowOutput(ArgumentBuilder &arguments, const HistoDescriptor &narrow);

} // namespace mlir::histo

#endif // HISTO_LIB_CAPI_CHECKEDSUMS_H
