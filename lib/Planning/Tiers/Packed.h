//===- Packed.h - The model of narrow counters ------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_PACKED_H
#define HISTO_LIB_PLANNING_TIERS_PACKED_H

#include "Planning/Tiers/Common/Slices.h"

namespace mlir::histo {

namespace field {
/// The width of a counter.
inline constexpr Field<> kBits{
    {"bits", "", [](int64_t n) { return n == 4 || n == 8; }, "4 or 8"}};
} // namespace field

class PackedModel final : public SlicesModel {
  Fields getFields(const Variant &) const override {
    return {{&field::kSlice, &field::kBits}};
  }

  TierTraits getTraits() const override {
    TierTraits traits = SlicesModel::getTraits();
    traits.takesWeights = false;
    traits.sweep = {1 << 18, /*isUnsliced=*/false, {"bits=4", "bits=8"}};
    return traits;
  }

  BufferList getShared(const Workload &workload,
                       const Variant &variant) const override {
    int64_t perWord = 32 / variant.get(field::kBits).value_or(4);
    return {{{"words"},
             IntegerType::get(workload.getContext(), 32),
             Size(Size::Unknown::AllBins)
                 .ceilDiv(Size(Size::Unknown::Slices) * perWord)}};
  }

  std::optional<TierCost> getCost(const Planner &planner, const Variant &given,
                                  const Rates &rates) const override {
    Variant variant = given;
    variant.set(field::kBits,
                planner.getTuned(Tier::Packed).get(field::kBits).value_or(4));
    return SlicesModel::getCost(planner, variant, rates);
  }

  void selectCache(Planner &planner, Variant variant) const override {
    variant.setDefault(
        field::kBits,
        planner.getTuned(Tier::Packed).get(field::kBits).value_or(8));
    SlicesModel::selectCache(planner, variant);
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_PACKED_H
