//===- Variant.h - One way to run a histogram on a GPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_VARIANT_H
#define HISTO_IR_VARIANT_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include "histo/HistoEnums.h.inc"

#include <optional>
#include <string>

namespace mlir::histo {

constexpr int64_t kMinSlots = 32;
/// The partition's keys have 16 bits, and its counters must fit beside a tile.
constexpr int64_t kMaxBucketBins = 32768;

/// An entry of a plan. PlanAttr's description gives the meaning of the fields.
struct Variant {
  std::optional<Tier> tier;
  std::optional<Mapping> mapping;
  std::optional<Launch> launch;
  std::optional<Hold> hold;
  std::optional<Cache> cache;
  std::optional<Aggregate> aggregate;
  std::optional<Spill> spill;
  std::optional<Memory> edges;
  std::optional<int64_t> window, width, threads, items, blocksPerSM;
  std::optional<int64_t> replicas, slice, bits, slots, cells;
  std::optional<int64_t> maxSamples, maxBins, maxEntries, maxRepeats;

  using Fields = SmallVector<std::pair<StringRef, std::string>>;

  /// The names and values of the fields that are set.
  Fields getFields() const;
  /// Sets a field that is not yet set.
  llvm::Error setField(StringRef name, StringRef value);
  /// Takes the value of each field that `other` sets.
  void overrideWith(const Variant &other);

  /// Reads and writes the form of `--plan`: `tier=shared,threads=512`.
  static llvm::Expected<Variant> parse(StringRef text);
  std::string str() const;

  /// Checks what does not depend on the op or the chip.
  llvm::Error verify() const;
  /// The name of a field that is set but means nothing in `candidate`, if any.
  std::optional<StringRef> findFieldForeignTo(Tier candidate) const;
  /// The name of a field that lowering needs but is not set, if any.
  std::optional<StringRef> findMissingField(bool hasEdges) const;

  bool isFlat() const {
    return mapping.value_or(Mapping::Flat) == Mapping::Flat;
  }
  /// Whether a block has counters for all of its bins in shared memory.
  bool isOnChip() const {
    return tier == Tier::Register || tier == Tier::Shared;
  }
  /// Whether neighbouring blocks read the same samples, and each keeps a slice.
  bool isSliced() const {
    return tier == Tier::Values || tier == Tier::Sliced || tier == Tier::Packed;
  }
  bool hasCache() const { return tier == Tier::Cached && cache != Cache::None; }
  /// Whether each block counts in a copy of the bins in scratch memory.
  bool hasPrivateCopies() const {
    return tier == Tier::Private || spill == Spill::Private;
  }

  bool hasGuards() const {
    return maxSamples || maxBins || maxEntries || maxRepeats;
  }
  /// Keeps the guard that the kernel checks.
  Variant withoutGuards() const;

  bool operator==(const Variant &other) const {
    return getFields() == other.getFields();
  }
};

// NOLINTNEXTLINE(readability-identifier-naming): LLVM looks this name up.
inline llvm::hash_code hash_value(const Variant &variant) {
  return llvm::hash_value(variant.str());
}

} // namespace mlir::histo

#endif // HISTO_IR_VARIANT_H
