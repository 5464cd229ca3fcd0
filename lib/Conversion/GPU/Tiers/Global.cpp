//===- Global.cpp - Atomics on the outputs --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Every update is an atomic on the outputs, which needs nothing of the device.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/GlobalCounters.h"

using namespace mlir;
using namespace mlir::histo;

template <>
TierEmitter histo::getEmitter<Tier::Global>() {
  return {countInGlobalMemory, GlobalCounters::getNeeds};
}
