//===- CellMap.h - From keys to cells ---------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLMAP_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLMAP_H

#include "GPU/Tiers/Select/SortingNetwork.h"

namespace mlir::histo {

/// Cuts the keys of one entry into ranges, or *cells*, in the keys' order. Any
/// such map gives exact quantiles. This one is made from a sample, so that no
/// cell has many keys unless they are all equal. Cells and buckets are i32.
class CellMap {
public:
  /// The tables of some entries, each of which has one more than its buckets.
  struct Tables {
    /// A bucket's least key; and its first cell, above the bits that tell apart
    /// the keys of one cell.
    Array starts, words;
  };
  /// The same for all the entries of a call.
  struct Sizes {
    /// The first cell and the last three are special: those for the keys below
    /// and above the bracket, for the greatest key, and for dropped samples.
    Expr countOrdinary() const { return cells - 4; }
    Expr getAbove() const { return cells - 3; }
    Expr getGreatest() const { return cells - 2; }
    Expr getDropped() const { return cells - 1; }
    Expr isOutside(Expr cell) const {
      return (cell == 0) | (cell == getAbove());
    }

    Expr buckets, cells;
  };
  struct Range {
    Expr least, greatest;
  };

  /// A range of keys, and the ranks of the sampled keys that it has.
  struct Bracket {
    Range range;
    Expr first, count;
  };

  /// A group writes the map of its entry, from the `sampled` keys that it has
  /// sorted. Every thread of the block calls this.
  static void build(SortingNetwork &network, const Sizes &sizes, Expr sampled,
                    Expr entry, Expr isActive, const Bracket &bracket);

  /// The map of an entry, in scratch memory.
  CellMap(const Kernel &kernel, const Sizes &sizes, Expr entry);
  /// Copies the tables of neighbouring entries to shared memory, and from now
  /// on uses the `local`th of those. A block barrier must follow. Only then
  /// does `locate` work, and `getRange` no longer does.
  void moveToShared(Kernel &kernel, Expr firstEntry, Expr entries, Expr local);

  /// For keys in the bracket.
  SmallVector<Expr> locate(ArrayRef<Expr> keys) const;
  /// For a cell that has keys, and is not that of the greatest.
  Range getRange(Expr cell) const;

  /// The keys that ordinary cells count. It never has the greatest.
  Range bracket;

  /// The word of an entry's map that holds the scale of its weights.
  static constexpr int64_t kScaleWord = 3;

private:
  CellMap(const Kernel &kernel, const Sizes &sizes, Expr entry, Expr low,
          Expr high, Expr isSearched, const Range &bracket);

  Expr locateByBits(Expr key) const;
  SmallVector<Expr> locateBySearch(ArrayRef<Expr> keys) const;
  Expr at(Expr bucket) const { return first + bucket.to(first.getType()); }
  Expr getStart(Expr bucket) const { return tables.starts.load(at(bucket)); }
  Expr getWord(Expr bucket) const { return tables.words.load(at(bucket)); }
  void setBucket(Expr bucket, Expr start, Expr firstCell, Expr shift) const;
  void fillEvenly(const SortingNetwork &network, Expr numbers) const;
  void fillAtSamples(const SortingNetwork &network,
                     const Bracket &sampled) const;

  Emitter &e;
  const Keys &keys;
  Sizes sizes;
  Tables tables;
  /// Where the entry's buckets start in the tables.
  Expr first;
  /// Unless the buckets are searched, they divide the keys from `low` to `high`
  /// evenly, into runs of 2^`bucketBits`.
  Expr low, high, bucketBits, isSearched;
  /// Whether each of those keys has a cell of its own.
  Expr hasCellForEach;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLMAP_H
