//===- EvenEdges.h - A function that makes edges ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CAPI_EVENEDGES_H
#define HISTO_LIB_CAPI_EVENEDGES_H

#include "ArgumentBuilder.h"

namespace mlir::histo {

/// The arithmetic of numpy.linspace, which a framework's compiler would
/// contract.
void buildEvenEdges(ArgumentBuilder &arguments);

} // namespace mlir::histo

#endif // HISTO_LIB_CAPI_EVENEDGES_H
