//===- BlockHistogram.h - A block's bins in shared memory -------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_BLOCKHISTOGRAM_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_BLOCKHISTOGRAM_H

#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Common/Kernel.h"

namespace mlir::histo {

/// The bins of each entry in the block's window.
class BlockHistogram {
public:
  /// Sets up the binner too, and ends with a block barrier.
  BlockHistogram(Kernel &kernel, const Reader &reader);

  void add(const Update &update) const;

  /// Follows the block's last add, and takes the bins to the outputs.
  void flush() const;

private:
  Expr getBins(unsigned group) const;
  Expr getCounter(unsigned group, Expr local, Expr bin, Expr point) const;
  State read(unsigned group, Expr local, Expr bin, Expr point) const;
  void flush(unsigned group) const;

  Kernel &kernel;
  Emitter &e;
  const Variant &variant;
  /// A block that has its entries to itself need not clear or add.
  bool storesTotals;
  std::vector<SharedCounters> counters;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_BLOCKHISTOGRAM_H
