//===- Register.h - The model of counters in registers ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_TIERS_REGISTER_H
#define HISTO_LIB_PLANNING_TIERS_REGISTER_H

#include "Planning/Tiers/Common/OnChip.h"

namespace mlir::histo {

/// The threads of a block merge their registers in shared memory.
class RegisterModel final : public OnChipModel {
  Fields getFields(const Variant &variant) const override {
    Fields fields{{}, {&field::kMapping, &field::kWidth}};
    if (variant.mapping == Mapping::Columns)
      fields.required = {&field::kWindow};
    return fields;
  }

  TierTraits getTraits() const override {
    TierTraits traits;
    traits.mostTotals = 64;
    return traits;
  }
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_TIERS_REGISTER_H
