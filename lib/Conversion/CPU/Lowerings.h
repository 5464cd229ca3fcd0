//===- Lowerings.h - The ways to count on a CPU -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_LOWERINGS_H
#define HISTO_LIB_CONVERSION_CPU_LOWERINGS_H

#include "Common/Binner.h"
#include "Common/IndexSpace.h"

namespace mlir::histo {

/// These emit the work of an op whose arguments are valid, and whose binner is
/// set up.
void countInLoops(Emitter &e, GenericOp op, const IndexSpace &space,
                  const Binner &binner);
void countInThreads(Emitter &e, GenericOp op, const IndexSpace &space,
                    const Binner &binner);

/// The plain loops, in a form that the caller can interrupt.
void countInPolledLoops(Emitter &e, GenericOp op, const IndexSpace &space,
                        const Binner &binner);

/// Checks the edges, and finds out how they can be searched.
BinRule setUpEdgeSearch(Emitter &e, RangeBinOp op);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_LOWERINGS_H
