//===- Temporaries.h - Arrays that only histograms use ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_HOST_TEMPORARIES_H
#define HISTO_LIB_CONVERSION_GPU_HOST_TEMPORARIES_H

#include "Common/Emitter.h"
#include "histo/IR/HistoDialect.h"

namespace mlir::histo {

/// Replaces each temporary under `root` with scratch memory.
void lowerTemporaries(Operation *root, TargetAttr target);

/// Lets each iteration of the loop round `op`, if any, use the same scratch
/// memory.
void reuseScratchInLoops(Operation *op);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_HOST_TEMPORARIES_H
