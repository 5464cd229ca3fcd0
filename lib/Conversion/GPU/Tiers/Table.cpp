//===- Table.cpp - Look up a tier's emitter -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Common/TierEmitter.h"

using namespace mlir;
using namespace mlir::histo;

#define DECLARE_EMITTER(Name, word)                                            \
  template <>                                                                  \
  TierEmitter histo::getEmitter<Tier::Name>();
HISTO_FOR_EACH_TIER(DECLARE_EMITTER)

TierEmitter histo::getEmitter(Tier tier) {
  switch (tier) {
#define EMITTER_CASE(Name, word)                                               \
  case Tier::Name:                                                             \
    return getEmitter<Tier::Name>();
    HISTO_FOR_EACH_TIER(EMITTER_CASE)
  }
  llvm_unreachable("unknown tier");
}
