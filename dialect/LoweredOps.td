//===- LoweredOps.td - The ops that lowering makes ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LOWEREDOPS_TD
#define HISTO_LOWEREDOPS_TD

include "HostOps.td"
include "KernelOps.td"

#endif // HISTO_LOWEREDOPS_TD
