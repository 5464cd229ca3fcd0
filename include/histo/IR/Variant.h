//===- Variant.h - One way to run a histogram on a GPU ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_VARIANT_H
#define HISTO_IR_VARIANT_H

#include "histo/IR/HistoDialect.h"
#include "mlir/IR/DialectInterface.h"
#include "llvm/Support/Error.h"

#include "histo/VariantEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "histo/Variant.h.inc"

#include <optional>
#include <string>

namespace mlir::histo {

constexpr int64_t kMinSlots = 32;
/// Sorted keys have 16 bits, and a bucket's counters must fit beside a tile.
constexpr int64_t kMaxBucketBins = 32768;

/// The fields of a VariantAttr, in a form that can be changed.
struct Variant : VariantAttr::Values {
  using Fields = SmallVector<std::pair<StringRef, std::string>>;

  /// The names and values of the fields that are set.
  Fields getFields() const;
  /// Sets a field that is not yet set.
  llvm::Error setField(StringRef name, StringRef value);
  /// Takes the value of each field that `other` sets.
  void overrideWith(const Variant &other);

  /// Writes the form of `--plan`: `tier=shared,threads=512`.
  std::string str() const;
  VariantAttr getAttr(MLIRContext *context) const;

  /// Checks what holds in every tier, and does not depend on the op or the
  /// chip.
  llvm::Error verifyValues() const;

  bool isFlat() const {
    return mapping.value_or(Mapping::Flat) == Mapping::Flat;
  }
  /// Whether all the blocks run at once, so that they may wait for each other.
  bool runsTogether() const {
    return launch == Launch::Cooperative || launch == Launch::RollCall;
  }
  bool hasGuards() const {
    return maxRepeats || !(withoutSizeGuards() == *this);
  }
  /// Leaves only the guard that the kernel checks, `maxRepeats`.
  Variant withoutSizeGuards() const;

  bool operator==(const Variant &other) const { return tie() == other.tie(); }

  // The rest ask the model of a tier, so the planning library defines them.

  /// Reads the form of `--plan`, and verifies it.
  static llvm::Expected<Variant> parse(StringRef text);
  /// Checks what does not depend on the op or the chip.
  llvm::Error verify() const;
  /// The name of a field that is set but means nothing in `candidate`, if any.
  std::optional<StringRef> findFieldForeignTo(Tier candidate) const;
  /// The name of a field that lowering needs but is not set, if any.
  std::optional<StringRef> findMissingField(bool hasEdges) const;

  /// Whether a block has counters for all of its bins in shared memory.
  bool isOnChip() const;
  /// Whether neighbouring blocks read the same samples, and each keeps a slice.
  bool isSliced() const;
  bool hasCache() const;
  /// Whether each block counts in a copy of the bins in scratch memory.
  bool hasPrivateCopies() const;
};

// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks this name up.
inline llvm::hash_code hash_value(const Variant &variant) {
  return llvm::hash_value(variant.tie());
}

/// What the verifiers need to know of the tiers, whose models are the
/// planner's. `registerTierModels` attaches it to the dialect.
class TierRules : public DialectInterface::Base<TierRules> {
public:
  explicit TierRules(Dialect *dialect) : Base(dialect) {}

  virtual llvm::Error verify(const Variant &variant) const = 0;
  /// The tiers that a tuning must have a cost for.
  virtual SmallVector<Tier> getTunedTiers() const = 0;
};

} // namespace mlir::histo

#endif // HISTO_IR_VARIANT_H
