//===- GlobalTier.cpp - Counters in global memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The `global` tier adds to the outputs, and the `private` tier to a copy of
// them for each block.
//
//===----------------------------------------------------------------------===//

#include "GPU/GlobalCounters.h"
#include "GPU/Tiers.h"

using namespace mlir;
using namespace mlir::histo;

void histo::emitGlobalTier(Kernel &kernel) {
  Reader reader(kernel);
  kernel.setUpBinner(reader);
  GlobalCounters counters(kernel);
  kernel.forEachUpdate(reader,
                       [&](const Update &update) { counters.add(update); });
  counters.finish();
}
