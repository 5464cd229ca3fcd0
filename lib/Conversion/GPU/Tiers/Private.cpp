//===- Private.cpp - A copy of the outputs for each block -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each block adds to its own copy of the outputs, in scratch memory. The copies
// are then summed: after a grid barrier, or by a second kernel.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/GlobalCounters.h"

using namespace mlir;
using namespace mlir::histo;

template <>
TierEmitter histo::getEmitter<Tier::Private>() {
  return {countInGlobalMemory, GlobalCounters::getNeeds};
}
