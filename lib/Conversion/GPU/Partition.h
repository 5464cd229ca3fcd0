//===- Partition.h - The sizes and the memory of a partition ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_PARTITION_H
#define HISTO_LIB_CONVERSION_GPU_PARTITION_H

#include "GPU/Histogram.h"
#include "GPU/Team.h"

namespace mlir::histo {

/// Keys are stored in 16 bits, and moved this many at a time.
constexpr int64_t kKeysPerVector = 8;

/// What the host works out for the partitioned tier. A *bucket* is a run of
/// neighbouring keys whose counters fit in shared memory. Blocks sort a number
/// of tiles each, and then count the buckets; that is one *round*.
struct Partition {
  /// Takes no more than `room` bytes of scratch memory.
  Partition(Emitter &e, const Histogram &histogram, const Workload &workload,
            const Division &division, Expr room);

  void setScratch(Emitter &e, Value scratch);

  /// In i32. There is a power of two of buckets, each of 2^shift keys.
  Expr buckets, shift;
  int64_t tileKeys;
  /// In i32: the tiles of one block in one round.
  Expr tilesPerRound;
  Expr scratchBytes;
  SmallVector<Requirement> requirements;

  /// The sorted tiles of a round, in vectors.
  Array keys;
  /// For each tile, an i16 for where each bucket starts, and one for its end.
  Array starts;
  /// The keys that each bucket has had in all rounds so far.
  Array totals;

private:
  Expr tiles;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_PARTITION_H
