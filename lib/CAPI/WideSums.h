//===- WideSums.h - Totals that are summed in a wider type ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CAPI_WIDESUMS_H
#define HISTO_LIB_CAPI_WIDESUMS_H

#include "ArgumentBuilder.h"

namespace mlir::histo {

/// Rounds `totals` into the floats of `out`, at the end of the function.
void roundTotals(ArgumentBuilder &arguments, Value totals, Value out,
                 bool overwrites);

/// For `wideSums`, what to build in the place of `narrow`.
HistoDescriptor widenTotals(const HistoDescriptor &narrow);

/// Makes the output of that function a temporary, whose sums then go into an
/// output of the type that `narrow` has.
void narrowOutput(ArgumentBuilder &arguments, const HistoDescriptor &narrow);

} // namespace mlir::histo

#endif // HISTO_LIB_CAPI_WIDESUMS_H
