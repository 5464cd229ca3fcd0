//===- Producer.h - The function that makes the samples ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CAPI_PRODUCER_H
#define HISTO_LIB_CAPI_PRODUCER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/Error.h"

namespace mlir::histo {

/// Reads a descriptor's producer, which must give a `sample`.
llvm::Expected<OwningOpRef<func::FuncOp>> parseProducer(StringRef text,
                                                        Type sample);

/// Copies its ops, and returns its result.
Value inlineProducer(OpBuilder &builder, func::FuncOp producer,
                     ValueRange arguments);

} // namespace mlir::histo

#endif // HISTO_LIB_CAPI_PRODUCER_H
