//===- SideJobs.h - Loops that an op's kernel runs too ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_SIDEJOBS_H
#define HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_SIDEJOBS_H

#include "GPU/Device/ThreadBlock.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::histo {

/// Launches that come just before an op and are independent of it, such as the
/// one that makes a histogram's edges. A launch costs the host more than such a
/// loop costs the GPU, so one of the op's own kernels runs them if it can.
class SideJobs {
public:
  /// Finds those of `op`, and moves them behind it.
  explicit SideJobs(StructuredOp op);

  ArrayRef<gpu::LaunchOp> getLaunches() const { return launches; }

  /// Emits the host code that comes before the op's dispatch.
  void begin(Emitter &e);
  /// Emits the host's decision whether this grid is to run them. It gives null
  /// if there are none.
  Expr assignTo(Emitter &e, const Grid &grid);
  /// Emits them into that grid's kernel.
  void run(ThreadBlock &block, Expr isAssigned) const;
  /// After the dispatch, launches them if no kernel has run them.
  void finish(Emitter &e);

private:
  SmallVector<gpu::LaunchOp> launches;
  std::optional<Variable> isDone;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_TIERS_COMMON_SIDEJOBS_H
