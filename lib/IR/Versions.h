//===- Versions.h - Reading what older releases stored ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_IR_VERSIONS_H
#define HISTO_LIB_IR_VERSIONS_H

#include "histo/IR/HistoDialect.h"

namespace mlir::histo {

/// Makes bytecode record the dialect's version, and refuses a newer one.
void addBytecodeVersion(HistoDialect &dialect);

/// Rewrites a plan that an older release wrote to one that means the same now.
void upgradePlan(SmallVectorImpl<VariantAttr> &variants);

} // namespace mlir::histo

#endif // HISTO_LIB_IR_VERSIONS_H
