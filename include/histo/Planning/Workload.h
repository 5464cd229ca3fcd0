//===- Workload.h - What an op asks of a GPU ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_WORKLOAD_H
#define HISTO_PLANNING_WORKLOAD_H

#include "histo/IR/Chips.h"
#include "histo/IR/HistoOps.h"

namespace mlir::histo {

/// The width of the loads that kernels read samples with.
constexpr int64_t kLoadBytes = 16;
/// The width of a counter that a block keeps to itself.
constexpr int64_t kCounterBytes = 4;

/// Memory that grows linearly with the number of bins.
struct Footprint {
  int64_t fixed = 0;
  int64_t perBin = 0;

  int64_t getBytes(int64_t bins) const { return fixed + perBin * bins; }
};

/// The facts about a histo.generic that planning and GPU lowering agree on.
struct Workload {
  /// Emits an error if the GPU lowering cannot handle `op`.
  static FailureOr<Workload> get(GenericOp op);

  int64_t getSamplesPerLoad() const { return kLoadBytes / sampleBytes; }

  /// The shared memory that a block needs. A field that the variant does not
  /// set counts as its cheapest value.
  Footprint getSharedMemory(const Variant &variant) const;

  /// Emits an error on `op` unless the fields that are set can run on `chip`.
  LogicalResult verify(Operation *op, const Variant &variant,
                       const Chip &chip) const;

  /// Empty if known only at run time.
  std::optional<int64_t> samples, bins;
  int64_t sampleBytes = 0;
  bool overwrite = false;
};

} // namespace mlir::histo

#endif // HISTO_PLANNING_WORKLOAD_H
