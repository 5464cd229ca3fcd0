//===- Planner.h - What the select passes have in common --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_PLANNER_H
#define HISTO_LIB_PLANNING_PLANNER_H

#include "histo/Planning/Workload.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::histo {

/// Collects the variants that replace one variant of an op's plan.
class Planner {
public:
  using Selector = function_ref<void(Planner &, const Variant &)>;

  /// Replaces each variant of each plan in `module` with what `select` adds.
  /// It is an error if an added variant cannot run, or lacks a field that an
  /// earlier pass sets: `hasEarlierFields` checks for those of `earlierPass`.
  static LogicalResult
  run(ModuleOp module, bool explain, Selector select,
      StringRef earlierPass = "",
      function_ref<bool(const Variant &)> hasEarlierFields = nullptr);

  const Workload &getWorkload(const Variant &variant) const;

  /// Whether no static size fails the guards of `variant`.
  bool admits(const Variant &variant) const;
  /// Whether `part`, whose guards are no looser, takes all that `whole` does.
  bool covers(const Variant &part, const Variant &whole) const;

  /// Appends `variant`, with its reason, unless a static size fails its guards.
  void add(const Variant &variant, const Twine &reason = "");

  /// The same, with a launch.
  void addLaunch(Variant variant, Launch launch, const Twine &reason);

  /// Sets a field that is not yet set, and gives the reason.
  template <typename T>
  void choose(std::optional<T> &field, llvm::type_identity_t<T> value,
              const Twine &reason) {
    if (field)
      return;
    field = value;
    explain(reason);
  }

  template <typename T>
  void choose(Variant &variant, const Field<T> &field,
              llvm::type_identity_t<T> value, const Twine &reason) {
    if (!variant.get(field))
      explain(reason);
    variant.setDefault(field, value);
  }

  /// Gives the reason for a choice that several variants may share.
  void explain(const Twine &reason) { reasons.push_back(reason.str()); }

  /// The shared memory that `variant` leaves a block, which may be negative.
  int64_t getSpareBytes(const Variant &variant, int64_t bins) const;

  /// The most bins for which `variant` fits in shared memory, with
  /// `reservedPerBin` bytes left for each.
  int64_t getMostBins(const Variant &variant, int64_t reservedPerBin = 0) const;

  /// The most bins that `variant` will be run with.
  int64_t getExpectedBins(const Variant &variant) const {
    return getWorkload(variant).bins.value_or(
        variant.maxBins.value_or(kMaxBins));
  }

  /// The same for the samples of an entry.
  int64_t getExpectedSamples(const Variant &variant) const {
    return getWorkload(variant).samples.value_or(
        variant.maxSamples.value_or(INT64_MAX));
  }

  mutable StructuredOp op;
  const TargetAttr target;
  const Chip chip;

  /// Whether the target and `variant` allow blocks that wait for each other.
  bool mayCooperate(const Variant &variant) const {
    return chip.has(Feature::CooperativeLaunch) &&
           (variant.launch ? variant.runsTogether() : variant.fill <= 100);
  }

  /// The target's, or the one that is built in.
  TuningAttr getTuning() const;
  /// A tuning that is older than a tier gets its built-in cost.
  CostAttr getCost(Tier tier) const;
  /// What the tuning found best for a tier.
  Variant getTuned(Tier tier) const;
  /// The largest `slice` that fits beside the other fields of `variant`.
  int64_t getLargestSlice(Variant variant) const;

private:
  Planner(StructuredOp op, TargetAttr target)
      : op(op), target(target), chip(target.getDevice()) {}

  /// Removes the guards that static sizes have decided.
  Variant resolve(Variant variant) const;

  /// By tier, mapping, width and whether sums are wide.
  mutable std::map<std::tuple<std::optional<Tier>, Mapping, int64_t, bool>,
                   Workload>
      workloads;
  mutable TuningAttr tuning;
  std::vector<Variant> variants;
  SmallVector<std::string> reasons;
};

/// Parses a tuning file. If it is not one, this gives null and may emit errors.
TuningAttr parseTuning(StringRef text, MLIRContext *context);

/// Lowers `guard` to `limit`, unless it is lower already.
inline void tighten(std::optional<int64_t> &guard, int64_t limit) {
  guard = std::min(guard.value_or(limit), limit);
}

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_PLANNER_H
