//===- Layout.h - How the inputs of an op lie in memory ---------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_LAYOUT_H
#define HISTO_PLANNING_LAYOUT_H

#include "histo/IR/HistoOps.h"

#include <numeric>

namespace mlir::histo {

/// The width of the loads that kernels read samples with.
constexpr int64_t kLoadBytes = 16;

/// An array in memory that one or more inputs are read from.
struct Source {
  /// How it changes along the innermost dimension.
  enum Access {
    /// Its points are neighbours, so vector loads can read it.
    Contiguous,
    Constant,
    Strided,
  };

  /// An input, and its place in each point of the source.
  struct Channel {
    unsigned input;
    int64_t lane;
  };

  int64_t getPointBytes() const { return lanes * elementBytes; }

  /// The fewest points that fill whole vectors.
  int64_t getPeriod() const {
    return kLoadBytes / std::gcd(getPointBytes(), kLoadBytes);
  }

  Access access;
  int64_t elementBytes;
  /// The elements of a point: more than one if channels are interleaved.
  int64_t lanes;
  SmallVector<Channel, 4> channels;
};

/// The order in which a kernel walks the index space, and what it loads. It
/// takes the innermost dimension a chunk at a time.
struct Layout {
  explicit Layout(GenericOp op);

  /// The loads that read one chunk of a source, and of all of them.
  int64_t getLoads(const Source &source) const;
  int64_t getLoads() const;

  /// The bytes of all sources at one point.
  int64_t getPointBytes() const;

  /// The contiguous source that is hardest to align, or null if there is none.
  const Source *getLeadingSource() const;

  /// Loops that every input walks as one, innermost first. There is always a
  /// dimension, though it may have no loop.
  SmallVector<SmallVector<unsigned>> dims;
  SmallVector<Source> sources;
  int64_t pointsPerChunk = 1;
};

} // namespace mlir::histo

#endif // HISTO_PLANNING_LAYOUT_H
