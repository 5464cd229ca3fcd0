//===- Private.h - The model of a copy for each block -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_PRIVATE_H
#define HISTO_LIB_PLANNING_TIERS_PRIVATE_H

#include "Planning/Parts/Counters.h"
#include "Planning/Tiers/Common/TierModel.h"
#include "Planning/Tuning.h"

namespace mlir::histo {

class PrivateModel final : public TierModel {
  Fields getFields(const Variant &) const override {
    return {{}, {&field::kHold}};
  }

  BufferList getShared(const Workload &, const Variant &) const override {
    return {};
  }
  bool hasPrivateCopies(const Variant &) const override { return true; }
  BufferList getScratch(const Workload &workload,
                        const Variant &) const override {
    return getPrivateCopies(workload);
  }

  void selectLaunch(Planner &planner, const Variant &variant) const override {
    Variant roomy = variant;
    roomy.fill = variant.fill.value_or(tuning::kRoomyFill);
    planner.addLaunch(roomy, Launch::Plain,
                      "a kernel of its own merges the copies");
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_PRIVATE_H
