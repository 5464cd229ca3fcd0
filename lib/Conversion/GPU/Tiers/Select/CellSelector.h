//===- CellSelector.h - The state of a selection by cells -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLSELECTOR_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLSELECTOR_H

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Select/CellMap.h"
#include "GPU/Tiers/Select/CellSelect.h"

namespace mlir::histo {

/// The sum of the counts up to the end of each cell. It has two parts, so that
/// a block can skip a row of 32 cells of which it has none.
struct RunningSums {
  /// The sum within the row for each cell, and the sum before each row.
  Array inRows, beforeRows;
};

/// A *pick* is a wanted rank. Each quantile has two: its own, and the next.
class CellSelector {
public:
  CellSelector(Launcher &launcher, const CellShape &shape,
               const LongEntries &source);
  void emit(QuantileSink sink);

private:
  using Part = LongEntries::Part;
  static constexpr int64_t kThreads = NetworkShape::kThreads;

  /// What the cells before one have, and what it has itself.
  struct Span {
    Expr before, size;
  };

  /// An entry's wanted cells, and the keys that they have.
  struct Wanted {
    Expr cells, keys;
  };

  Expr at(Expr entry, Expr cell) const {
    return entry * cells + cell.to(index);
  }
  Expr atRow(Expr entry, Expr cell) const {
    return entry * rows + cell.to(index) / kWarpSize;
  }
  Expr getSum(const RunningSums &running, Expr entry, Expr cell) const {
    return (running.beforeRows.load(atRow(entry, cell)) +
            running.inRows.load(at(entry, cell)))
        .to(index);
  }
  Span getSpan(const RunningSums &running, Expr entry, Expr cell) const;
  Expr getWant(Expr entry, int64_t word) const {
    return entry * CellShape::kWantWords + word;
  }
  Wanted countWanted(Expr entry) const;
  Expr getScale(const Kernel &kernel, Expr entry) const;
  Target findTargetOf(const Kernel &kernel, Expr entry, Expr number) const;
  /// Whether a cell's keys are in scratch memory in this round, and where.
  std::pair<Expr, Expr> findKept(Expr entry, Expr cell, Expr round) const;
  void forEachTarget(
      StringRef role,
      function_ref<void(Kernel &, Expr entry, const Target &, Expr pick)> body);

  /// The keys of a cell. One outside the bracket counts as too large to keep.
  Expr getSize(Expr entry, Expr cell) const;

  // These are in Bracket.cpp.
  CellMap::Bracket findBracket(SortingNetwork &network, Expr sampled, Expr kept,
                               Expr length) const;
  Expr hasBracket(const CellMap &map) const;
  Expr getStash(const Kernel &kernel, const Part &part) const;
  void countBracket(Kernel &kernel, const Part &part, const CellMap &map,
                    const SharedCounters &counters) const;
  void forEachInBracket(Kernel &kernel, const Part &part, const CellMap &map,
                        LongEntries::TileUser use) const;

  void sample();
  void count(Kernel &kernel, const Part &part) const;
  void flush(Kernel &kernel, const Part &part,
             const SharedCounters &counters) const;
  void want(Expr entry, Expr cell, Expr size,
            const CellMap::Range &range) const;
  void locate(Kernel &kernel, Expr entry, const Target &target,
              Expr firstPick) const;
  void collect(Kernel &kernel, const Part &part, Expr round) const;
  void sortCells(Kernel &kernel, Expr blocks, Expr round) const;
  void selectInCell(Kernel &kernel, Expr pick, Expr round) const;
  void finish(Expr round);

  Launcher &launcher;
  const CellShape &shape;
  const LongEntries &source;
  Emitter &e;
  const Quantiles &quantiles;
  const Keys &keys;
  Type i32, i64, index;
  /// The sizes of `shape`. `entries` is only a bound.
  Expr entries, window, cells, rows, picks, mostWanted, largestKept,
      largestSorted, keptPerRound, rounds, stashRows;
  CellMap::Sizes mapSizes;
  /// The samples of the cells, and their ranks. Those differ only with weights.
  RunningSums runningCounts, runningRanks;
  /// For each cell: where its keys start among the entry's kept ones, and one
  /// more than those that blocks have made room for.
  Array cellStarts, cellFills;
  /// What each part has of each cell.
  Array partCells;
  Array wants, wantedCells;
  /// For each pick: its cell, its rank there, and its key. Until that is known,
  /// it is the least that the cell can have, and the span says how many more.
  Array pickCells, pickRanks, pickKeys, pickSpans;
  /// The number of picks in cells that are too long to sort, and then those.
  Array openPicks;
  Array keptKeys, keptMasses;
  /// For each warp that counts: the rows that it had to stash, and their keys.
  Array stashedRows, stashedKeys;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLSELECTOR_H
