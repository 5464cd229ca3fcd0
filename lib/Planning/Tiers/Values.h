//===- Values.h - The model of counting values first ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_VALUES_H
#define HISTO_LIB_PLANNING_TIERS_VALUES_H

#include "Planning/Parts/Counters.h"
#include "Planning/Tiers/Common/Slices.h"

namespace mlir::histo {

/// Its slices divide the values that a sample can have, not the bins.
class ValuesModel final : public SlicesModel {
public:
  static int64_t countValues(const Workload &workload) {
    return int64_t{1} << *workload.valueBits;
  }
  /// The values that one block counts.
  static int64_t getSlice(const Workload &workload, const Variant &variant) {
    return std::min(variant.get(field::kSlice).value_or(1),
                    countValues(workload));
  }

private:
  Fields getFields(const Variant &) const override {
    return {{&field::kReplicas, &field::kSlice}};
  }

  TierTraits getTraits() const override {
    TierTraits traits = SlicesModel::getTraits();
    traits.takesWeights = false;
    traits.takesOneNarrowInput = true;
    return traits;
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    BufferList buffers;
    // A spare counter takes the values of other slices.
    declareCounters(buffers, /*group=*/0, getCountTotal(workload.getContext()),
                    (getSlice(workload, variant) + 1) *
                        variant.get(field::kReplicas).value_or(1));
    return buffers;
  }

  void selectCache(Planner &planner, Variant variant) const override {
    const Workload &workload = planner.getWorkload(variant);
    variant.setDefault(field::kReplicas,
                       workload.valueBits <= 8 ? tuning::kByteReplicas : 1);
    addWithSlice(planner, variant, [&](int64_t largest) -> int64_t {
      return llvm::bit_floor<uint64_t>(
          std::min(largest, countValues(workload)));
    });
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_VALUES_H
