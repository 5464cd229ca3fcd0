//===- Global.h - The model of atomics on the outputs -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_GLOBAL_H
#define HISTO_LIB_PLANNING_TIERS_GLOBAL_H

#include "Planning/Parts/Counters.h"
#include "Planning/Tiers/Common/TierModel.h"

namespace mlir::histo {

class GlobalModel final : public TierModel {
  Fields getFields(const Variant &) const override {
    return {{}, {&field::kHold}};
  }

  BufferList getShared(const Workload &, const Variant &) const override {
    return {};
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_GLOBAL_H
