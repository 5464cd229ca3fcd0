//===- SharedTier.cpp - Counters in shared memory -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each block counts its share of the input in shared memory, and then adds its
// counters to the outputs.
//
//===----------------------------------------------------------------------===//

#include "GPU/BlockHistogram.h"
#include "GPU/Tiers.h"

using namespace mlir;
using namespace mlir::histo;

void histo::emitSharedTier(Kernel &kernel) {
  Reader reader(kernel);
  BlockHistogram bins(kernel, reader);
  kernel.forEachUpdate(reader, [&](const Update &update) { bins.add(update); });
  bins.flush();
}
