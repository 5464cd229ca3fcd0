//===- Shared.cpp - Counters in shared memory -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each block counts its share of the input in shared memory, and then adds its
// counters to the outputs.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/BlockHistogram.h"
#include "GPU/Tiers/Common/TierEmitter.h"

using namespace mlir;
using namespace mlir::histo;

static void emitBody(Kernel &kernel) {
  Reader reader(kernel.team);
  BlockHistogram bins(kernel, reader);
  kernel.forEachUpdate(reader, [&](const Update &update) { bins.add(update); });
  bins.flush();
}

template <>
TierEmitter histo::getEmitter<Tier::Shared>() {
  return {emitBody};
}
