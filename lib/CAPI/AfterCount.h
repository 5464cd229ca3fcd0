//===- AfterCount.h - A descriptor's sort, rows or quantiles ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CAPI_AFTERCOUNT_H
#define HISTO_LIB_CAPI_AFTERCOUNT_H

#include "ArgumentBuilder.h"

namespace mlir::histo {

/// Fills the function of a product from HistoOrder on.
void buildAfterCount(ArgumentBuilder &builder);

} // namespace mlir::histo

#endif // HISTO_LIB_CAPI_AFTERCOUNT_H
