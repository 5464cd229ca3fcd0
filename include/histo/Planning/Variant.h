//===- Variant.h - One way to run an op on a GPU ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_VARIANT_H
#define HISTO_PLANNING_VARIANT_H

#include "histo/IR/HistoDialect.h"

#include <map>

namespace mlir::histo {

/// A field of a plan. The tier or the part that reads a field also declares it,
/// in the namespace `field`.
struct FieldInfo {
  StringLiteral name;
  /// The words that it takes, in the order of their enum, with a space between
  /// two. If there are none, it takes a positive number.
  StringLiteral words = "";
  /// Which numbers it takes, and the same in words.
  bool (*isValid)(int64_t) = nullptr;
  StringLiteral rule = "";

  std::string print(int64_t value) const;
  llvm::Expected<int64_t> parse(StringRef text) const;
};

template <typename T = int64_t>
struct Field : FieldInfo {
  std::string print(T value) const {
    return FieldInfo::print(static_cast<int64_t>(value));
  }
};

/// The algorithms. `TIER(X, "x")` stands for `Tier::X`, its model `XModel`, its
/// emitter `getEmitter<Tier::X>`, and its name in a plan.
#define HISTO_FOR_EACH_TIER(TIER)                                              \
  TIER(Register, "register")                                                   \
  TIER(Shared, "shared")                                                       \
  TIER(Values, "values")                                                       \
  TIER(Sliced, "sliced")                                                       \
  TIER(Packed, "packed")                                                       \
  TIER(Partitioned, "partitioned")                                             \
  TIER(Global, "global")                                                       \
  TIER(Private, "private")                                                     \
  TIER(Cached, "cached")                                                       \
  TIER(Exchange, "exchange")                                                   \
  TIER(Gather, "gather")                                                       \
  TIER(Atomics, "atomics")                                                     \
  TIER(Scan, "scan")                                                           \
  TIER(BlockSort, "block_sort")                                                \
  TIER(RadixSort, "radix_sort")                                                \
  TIER(Network, "network")                                                     \
  TIER(Select, "select")                                                       \
  TIER(GridSelect, "grid_select")                                              \
  TIER(SortSelect, "sort_select")                                              \
  TIER(BinSelect, "bin_select")

#define HISTO_TIER_CASE(Name, word) Name,
enum class Tier : uint8_t { HISTO_FOR_EACH_TIER(HISTO_TIER_CASE) };
/// Which threads read one batch entry. Under `Flat`, all of them do, and the
/// entry is part of the bin. Under `Rows`, each column of a row is an entry,
/// and neighbouring threads take neighbouring columns.
enum class Mapping : uint8_t { Flat, Block, Warp, Thread, Columns, Rows };
enum class Launch : uint8_t { SingleBlock, Cooperative, Plain, RollCall };

namespace field {
#define HISTO_TIER_WORD(Name, word) word " "
inline constexpr Field<Tier> kTier{
    {"tier", HISTO_FOR_EACH_TIER(HISTO_TIER_WORD)}};
inline constexpr Field<Mapping> kMapping{
    {"mapping", "flat block warp thread columns rows"}};
inline constexpr Field<> kWindow{{"window"}}, kWidth{{"width"}};
inline constexpr Field<Launch> kLaunch{
    {"launch", "single_block cooperative plain roll_call"}};
inline constexpr Field<> kFill{{"fill"}}, kThreads{{"threads"}},
    kItems{{"items"}}, kBlocksPerSM{{"blocks_per_sm"}};
} // namespace field

/// A VariantAttr in a form that can be changed. Its members say how the input
/// is divided among threads. The fields of the tier itself are looked up.
struct Variant {
  /// These check what does not depend on the op or the chip. `parse` takes the
  /// form of `--plan`, such as `tier=shared,threads=512`, which `str` gives.
  static llvm::Expected<Variant> parse(StringRef text);
  static llvm::Expected<Variant> read(VariantAttr attr);
  llvm::Error verify() const;

  std::string str() const;
  VariantAttr getAttr(MLIRContext *context) const;

  template <typename T>
  std::optional<T> get(const Field<T> &field) const {
    auto found = tierFields.find(&field);
    if (found == tierFields.end())
      return std::nullopt;
    return static_cast<T>(found->second);
  }
  template <typename T>
  void set(const Field<T> &field, llvm::type_identity_t<T> value) {
    tierFields[&field] = static_cast<int64_t>(value);
  }
  /// Sets a field unless it has a value already.
  template <typename T>
  void setDefault(const Field<T> &field, llvm::type_identity_t<T> value) {
    tierFields.try_emplace(&field, static_cast<int64_t>(value));
  }
  /// The same for each of the tier's own fields that `other` sets.
  void setTierDefaults(const Variant &other) {
    tierFields.insert(other.tierFields.begin(), other.tierFields.end());
  }
  /// Takes the value of each field that `other` sets.
  void overrideWith(const Variant &other);

  bool isFlat() const {
    return mapping.value_or(Mapping::Flat) == Mapping::Flat;
  }
  /// Whether all the blocks run at once, so that they may wait for each other.
  bool runsTogether() const {
    return launch == Launch::Cooperative || launch == Launch::RollCall;
  }
  /// Whether a block has counters for all of its bins in shared memory.
  bool isOnChip() const;
  /// Whether neighbouring blocks read the same samples, and each keeps a slice.
  bool isSliced() const;
  /// Whether each block counts in a copy of the bins in scratch memory.
  bool hasPrivateCopies() const;
  Variant withoutGuards() const;

  /// The name of a field that is set but means nothing in `candidate`, if any.
  std::optional<StringRef> findFieldForeignTo(Tier candidate) const;
  /// The name of a field that lowering needs but is not set, if any.
  std::optional<StringRef> findMissingField(bool hasEdges) const;

  std::optional<Tier> tier;
  std::optional<Mapping> mapping;
  std::optional<int64_t> window, width;
  std::optional<Launch> launch;
  std::optional<int64_t> fill, threads, items, blocksPerSM;
  /// A call whose sizes are outside these skips the variant.
  std::optional<int64_t> maxSamples, minSamples, maxBins, minBins,
      maxSamplesPerBin, minSamplesPerBin, maxPoints, minPoints, maxEntries,
      minEntries, maxResults, minResults;

private:
  /// The fields that are set, in the order in which they are printed.
  SmallVector<std::pair<const FieldInfo *, int64_t>> getFields() const;
  /// Sets a field that is not yet set.
  llvm::Error setField(StringRef name, StringRef text);

  struct ByName {
    bool operator()(const FieldInfo *a, const FieldInfo *b) const {
      return a->name < b->name;
    }
  };
  std::map<const FieldInfo *, int64_t, ByName> tierFields;
};

/// The variants of the `plan` of `op`, or one that sets nothing if it has none.
FailureOr<std::vector<Variant>> getPlan(Operation *op);
/// Emits an error unless the variants make a valid plan.
LogicalResult setPlan(Operation *op, ArrayRef<Variant> variants);

} // namespace mlir::histo

#endif // HISTO_PLANNING_VARIANT_H
