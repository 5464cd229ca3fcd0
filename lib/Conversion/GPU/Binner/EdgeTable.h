//===- EdgeTable.h - Find a bin among edges by a table ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_BINNER_EDGETABLE_H
#define HISTO_LIB_CONVERSION_GPU_BINNER_EDGETABLE_H

#include "Common/EdgeMaps.h"
#include "GPU/Device/ThreadBlock.h"
#include "Planning/Parts/EdgeTables.h"

namespace mlir::histo {

/// A kernel's view of the buffers that the planner declared for the edges of a
/// histo.range_bin. Every thread of the block makes each call.
class EdgeTable {
public:
  EdgeTable(ThreadBlock &block, Buffers &scratch, RangeBinOp op, size_t number,
            const TableUse &use);

  /// For a table in scratch memory, these are two kernels that come first.
  void measureInGrid() const;
  void fillInGrid(int64_t tables) const;

  /// Fills what the block needs, given the slice of the bins that it has. Each
  /// thread checks the order of only some edges.
  BinRule setUp(Expr slice);

  /// A count of the inner edges that are not above `x`, which may be too high
  /// if it is unsure. From any such count, `search` emits the right one.
  struct Guess {
    Edges::Number x;
    Expr most, isUnsure;
    std::function<Expr(Expr)> search;
  };

private:
  using BinFinder = std::function<Guess(const Edges::Number &)>;
  /// Some threads that share work: those of the block, or of the grid.
  struct Team {
    Expr rank, size;
  };

  Team getBlock() const;
  Team getGrid() const;
  Expr narrowToSlice(Expr slice);
  Expr measureError(const Team &team) const;
  Expr gatherErrors() const;
  void sweep(const Team &team, Expr items, CellMap::Locator locate,
             CellMap::Visitor visit) const;
  CellMap getMap(bool hasFewCells) const;
  void fillSpans(const CellMap &map) const;
  /// `describe` takes the inner edges up to a cell's end, and those inside it.
  void fillCells(const Team &team, const CellMap &map,
                 function_ref<Expr(Expr, Expr)> describe) const;
  void fillWords(const Team &team, const CellMap &map) const;
  BinFinder findByHalfWords(Expr isWanted) const;
  BinFinder findByWords(Expr isWanted) const;

  ThreadBlock &block;
  Emitter &e;
  Buffers &scratch;
  RangeBinOp op;
  size_t number;
  TableUse use;
  bool isInScratch;
  /// Those that the table covers, where the block reads them.
  Edges edges;
  Array cells;
  Expr cellCount;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_BINNER_EDGETABLE_H
