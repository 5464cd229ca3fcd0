//===- Histo.td - Everything ----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TD
#define HISTO_TD

include "OrderOps.td"
include "LoweredOps.td"
include "ImportPasses.td"
include "TransformPasses.td"
include "PlanningPasses.td"
include "ConversionPasses.td"

#endif // HISTO_TD
