//===- Global.h - The models of global and private --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_GLOBAL_H
#define HISTO_LIB_PLANNING_TIERS_GLOBAL_H

#include "Planning/Parts/Counters.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"

namespace mlir::histo {

class GlobalModel final : public TierModel {
  Fields getFields(const Variant &) const override {
    return {{}, {&field::kHold}};
  }
};

class PrivateModel final : public TierModel {
  Fields getFields(const Variant &) const override {
    return {{}, {&field::kHold}};
  }
  bool hasPrivateCopies(const Variant &) const override { return true; }
  BufferList getScratch(const Workload &workload,
                        const Variant &) const override {
    return getPrivateCopies(workload);
  }

  void selectLaunch(Planner &planner, const Variant &variant) const override {
    Variant sharing = variant;
    sharing.fill = variant.fill.value_or(tuning::kSharingFill);
    planner.addLaunch(sharing, Launch::Plain,
                      "a kernel of its own merges the copies");
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_GLOBAL_H
