//===- CellSelect.h - Quantiles of long entries -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLSELECT_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLSELECT_H

#include "GPU/Tiers/Select/Selection.h"

namespace mlir::histo {

/// The entries that `selectByCells` selects from, wherever their keys are.
class LongEntries {
public:
  /// Indices: its row of the output, its samples, and where its kept keys go.
  struct Entry {
    Expr row, length, firstKept;
  };
  using TileUser = function_ref<void(ArrayRef<Keyed>)>;
  /// What a block reads at a time: some samples of neighbouring entries.
  struct Part {
    /// Indices. No two parts have the same number.
    Expr number, firstEntry;
    /// In i32: the entries, and which of them the thread reads.
    Expr entries, local;
    /// A whole warp runs any `afterEach` together, unless the entries are bins.
    function_ref<void(TileUser, Emitter::Body afterEach)> forEachTile;
  };
  using PartBody = function_ref<void(Kernel &, const Part &)>;

  virtual ~LongEntries() = default;

  /// Launches blocks that together take each part once.
  virtual void launchForParts(StringRef role, BufferList shared,
                              PartBody body) const = 0;

  // The rest are called in a kernel.

  virtual Expr count() const = 0;
  virtual Entry get(Expr entry) const = 0;
  virtual Keyed read(const Kernel &kernel, Expr entry, Expr index) const = 0;
  /// With weights: the sum of the entry's, in the same order in every run.
  virtual Expr sumWeights(Expr entry) const { return {}; }
};

/// Gets the keys that a quantile is made of, in a kernel.
using QuantileSink =
    function_ref<void(const Target &, Expr entry, Expr key, Expr next)>;

/// Finds all the quantiles of the entries in at most two reads, as a rule.
void selectByCells(Launcher &launcher, const CellShape &shape,
                   const LongEntries &entries, QuantileSink sink);

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_SELECT_CELLSELECT_H
