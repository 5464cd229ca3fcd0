//===- Reader.h - Hand the samples to a kernel in tiles -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_GPU_READER_H
#define HISTO_LIB_CONVERSION_GPU_READER_H

#include "Common/Emitter.h"
#include "histo/Planning/Workload.h"

namespace mlir::histo {

class Kernel;

/// The input as the host describes it: a run of whole 16-byte vectors, between
/// the few samples that come before the first and after the last.
struct Input {
  Input(Emitter &e, GenericOp op, const Workload &workload);

  /// The vectors that each of `blocks` blocks reads: whole loads of a warp.
  Expr getShare(Expr blocks) const;

  Array elements;
  Expr samples;
  /// The samples before the first vector.
  Expr head;
  Expr vectors;
  /// The samples that are in no vector.
  Expr stragglers;
};

/// The samples that one thread takes from one load.
struct Tile {
  /// Each has an element of each input.
  SmallVector<SmallVector<Expr, 1>> samples;
  /// False if this thread has run out of input, and `samples` are arbitrary.
  Expr mask;
};

/// Gives each block one stretch of the input. A block's loads then differ by
/// constants, and it counts them in 32 bits.
class Reader {
public:
  /// Starts the first loads, so that they overlap the kernel's set-up.
  explicit Reader(Kernel &kernel);

  /// Calls `consume` for each of the thread's tiles, with the loads of later
  /// tiles in flight. The threads of a warp make each call together.
  void forEachTile(function_ref<void(const Tile &)> consume);

private:
  Expr isInside(Expr vector, int64_t ahead);
  Expr load(Expr vector, int64_t ahead);
  Tile unpack(Expr words, Expr mask);
  void consumeStragglers(function_ref<void(const Tile &)> consume);

  Kernel &kernel;
  Emitter &e;
  const Input &input;
  int64_t samplesPerVector;
  /// The block's first sample, and its number of vectors as an i32.
  Expr start, length;
  SmallVector<Variable> inFlight;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_GPU_READER_H
