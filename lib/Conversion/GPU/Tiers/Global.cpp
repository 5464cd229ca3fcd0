//===- Global.cpp - The global and private tiers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every update is an atomic in global memory. Under `global` it goes to the
// outputs. Under `private` it goes to the block's own copy of them, and the
// copies are summed after a grid barrier, or by a second kernel.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/GlobalCounters.h"

using namespace mlir;
using namespace mlir::histo;

static void emitBody(Kernel &kernel) {
  Reader reader(kernel.threadGroup);
  kernel.setUpBinner(reader);
  GlobalCounters counters(kernel);
  kernel.forEachUpdate(reader,
                       [&](const Update &update) { counters.add(update); });
  counters.finish();
}

template <>
TierEmitter histo::getEmitter<Tier::Global>() {
  return {emitBody, GlobalCounters::getNeeds};
}

template <>
TierEmitter histo::getEmitter<Tier::Private>() {
  return {emitBody, GlobalCounters::getNeeds};
}
