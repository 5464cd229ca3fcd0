//===- Workload.h - What an op asks of a GPU --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_WORKLOAD_H
#define HISTO_PLANNING_WORKLOAD_H

#include "histo/IR/Chips.h"
#include "histo/Planning/Layout.h"
#include "histo/Planning/TierTraits.h"
#include "histo/Planning/Variant.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::histo {

/// The unit that the size of a table over explicit edges is given in.
constexpr int64_t kCellBytes = 4;

enum class Sums : uint8_t { Narrow, Wide, Ordered };
enum class Scratch : uint8_t { Ample, Small };

namespace field {
/// With `small`, a tier that can take less scratch memory does so, though it
/// then reads more. By default it does not.
inline constexpr Field<Scratch> kScratch{{"scratch", "ample small"}};
/// Whether a block keeps its part of an f32 sum in f64. By default it does not.
/// Sums that are `ordered` are added in the same order in every run.
inline constexpr Field<Sums> kSums{{"sums", "narrow wide ordered"}};
} // namespace field

/// What one output holds in each bin.
struct Total {
  /// The type in which a block keeps a part of it.
  Type getStateType() const;
  /// Such a sum drifts once it has taken a few hundred addends, one by one.
  bool isF32Sum() const { return combiner == Combiner::Add && element.isF32(); }

  Combiner combiner;
  Type element;
  /// Whether every update adds one, so that a block can count in 32 bits.
  bool isCount;
  /// Whether a block keeps its part in f64, if this is a sum of f32.
  bool isWide = false;
};

/// Memory that grows linearly with the number of bins and edges.
struct Footprint {
  int64_t fixed = 0;
  int64_t perBin = 0;
  /// For each table whose edges are copied.
  SmallVector<int64_t> perEdge;
};

/// The most batch entries that a block of `variant` counts.
int64_t getEntriesPerBlock(const Variant &variant);
/// The copies of each bin that a block has, for all of those entries.
int64_t getCopiesPerBlock(const Variant &variant);

/// The cursors of a tile sort that one thread sums.
constexpr int64_t kCursorsPerThread = 4;
/// Places in a sorted tile are stored in 16 bits.
constexpr int64_t kMaxTileKeys = 32768;

/// The loads in the region that run along a row of a param, as the op's columns
/// do. One vector load can serve several neighbouring columns.
SmallVector<memref::LoadOp, 1> getRowLoads(StructuredOp op);

/// What a named or a generic op computes.
Work getWork(Operation *op);

/// The facts about a generic op that planning and GPU lowering agree on, as
/// they are under the mapping of one variant. A flat mapping has one entry.
/// Sizes are empty if they are known only at run time.
struct Workload {
  struct Group {
    /// The bytes of a state for each total.
    int64_t getStateBytes() const;

    /// Only a histogram has any.
    SmallVector<Total, 1> totals;
    /// Of one entry.
    std::optional<int64_t> bins;
  };

  /// The edges of one histo.range_bin.
  struct Table {
    int64_t edgeBytes;
    std::optional<int64_t> edges;
    /// Signless.
    Type edgeType = nullptr;
    /// The group whose key is its bin, if that is all that the bin is used for.
    std::optional<unsigned> group = std::nullopt;
  };

  /// A param that the region only loads from, at places that differ.
  struct Lookup {
    unsigned param;
    Type element;
  };

  /// Emits an error if the GPU lowering cannot run `op` with the fields of
  /// `variant` that are set.
  static LogicalResult verify(StructuredOp op, const Variant &variant,
                              TargetAttr target);

  Workload(StructuredOp op, const Variant &variant);

  /// The shared memory that a block needs. A field that the variant does not
  /// set counts as its cheapest value.
  Footprint getSharedMemory(const Variant &variant) const;
  /// The same in bytes. Edges that are not yet known are taken to be those of
  /// an equal share of the bins.
  int64_t getSharedBytes(const Variant &variant, int64_t withBins) const;
  /// What a bin takes, given that for each group: on average or, if sizes are
  /// not known, at most.
  int64_t getMeanPerBin(ArrayRef<int64_t> ofGroups) const;
  /// The same for the state of its totals.
  int64_t getBytesPerBin() const;

  MLIRContext *getContext() const { return context; }
  int64_t getFewestBins() const { return bins.value_or(groups.size()); }
  /// The totals of all bins of an entry.
  std::optional<int64_t> countTotals() const;
  bool hasTotal(function_ref<bool(const Total &)> predicate) const;

  bool onlyCounts() const {
    return !hasTotal([](const Total &total) { return !total.isCount; });
  }
  bool hasFloatTotal() const {
    return hasTotal(
        [](const Total &total) { return isa<FloatType>(total.element); });
  }
  bool hasBinRules() const { return !evenRules.empty() || !tables.empty(); }
  /// Whether a slice of the keys needs only a slice of the explicit edges.
  bool canSliceEdges() const {
    return !tables.empty() &&
           llvm::all_of(tables, [](auto &table) { return table.group; });
  }
  /// The keys that a block has loaded at a time: a multiple of 64.
  int64_t getTileKeys(const Variant &variant) const;

  /// If the op only counts, and its bins follow from one input of up to 16
  /// bits: how many of that input's low bits they depend on.
  std::optional<int64_t> valueBits;
  /// The rule of each histo.even_bin.
  SmallVector<Rule> evenRules;
  Layout layout;
  SmallVector<Group> groups;
  SmallVector<Table> tables;
  SmallVector<Lookup> lookups;
  /// The entries, and for each the points and the bins of all groups.
  std::optional<int64_t> entries = 1, samples = 1, bins = 0;
  bool overwrite = true;
  /// Whether an output is of f16 or bf16. Its total is one of f32.
  bool hasHalfOutput = false;
  std::optional<Hint> hint;
  /// For a scan or a quantile, the type of what its region yields.
  Type sampleType;
  /// For a quantile: whether the region also yields a weight, or a bin.
  bool isWeighted = false, isBinned = false;
  /// Whether the sorted samples alone give the quantiles: there is no weight or
  /// mask, and no place is wanted.
  bool needsOnlyKeys = false;
  MLIRContext *context;
};

} // namespace mlir::histo

#endif // HISTO_PLANNING_WORKLOAD_H
