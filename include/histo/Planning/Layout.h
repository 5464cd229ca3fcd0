//===- Layout.h - The order in which kernels read inputs --------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_LAYOUT_H
#define HISTO_PLANNING_LAYOUT_H

#include "histo/IR/HistoOps.h"
#include "histo/Planning/Variant.h"

#include <numeric>

namespace mlir::histo {

/// The widths of the vector loads that kernels read samples with.
constexpr int64_t kMinLoadBytes = 4, kMaxLoadBytes = 16;

/// An array in memory that one or more inputs are read from.
struct Source {
  /// How it changes from one point of a vector load to the next.
  enum Access {
    /// Its points are neighbours, so vector loads can read it.
    Contiguous,
    Constant,
    Strided,
    /// It is the same for all of a thread's samples.
    Fixed,
    /// It is no array, but the number of the batch entry in a group.
    Entry,
  };

  /// An input, and its place in each point of the source. The entries of the
  /// groups are numbered after the inputs.
  struct Channel {
    unsigned input;
    int64_t lane;
  };

  int64_t getPointBytes() const { return lanes * elementBytes; }
  /// The fewest points that fill whole loads of `bytes`.
  int64_t getPeriod(int64_t bytes) const {
    return bytes / std::gcd(getPointBytes(), bytes);
  }

  Access access;
  int64_t elementBytes;
  /// The elements of a point: more than one if channels are interleaved.
  int64_t lanes;
  SmallVector<Channel, 4> channels;
  int64_t loadBytes = 0;
};

/// The order in which a kernel walks the index space, and what it loads. It
/// takes a vector of neighbouring points at a time.
struct Layout {
  /// Without `mayCycle`, each dimension is either all batch or not at all.
  Layout(StructuredOp op, const Variant &variant, bool mayCycle = true);
  /// Under a flat mapping.
  explicit Layout(StructuredOp op);

  /// Whether neighbours in memory belong to different batch entries.
  static bool hasBatchInnermost(StructuredOp op);

  /// The loads that read one vector of a source, and of all those in memory.
  int64_t getLoads(const Source &source) const;
  int64_t getLoads() const;

  /// The bytes of all sources at one point.
  int64_t getPointBytes() const;
  int64_t getWidestElementBytes() const;

  /// The contiguous source that is hardest to align. It is null if there is
  /// none, or if vectors lie across the batch entries.
  const Source *getLeadingSource() const;

  /// Whether a thread can cheaply start anywhere in a vector that lies across
  /// the entries: that takes at most one load of each source.
  bool canRotate() const;

  /// The points of the innermost dimension that a vector covers.
  int64_t getColumnsPerVector() const {
    return vectorDim == 0 ? pointsPerVector : 1;
  }

  /// Whether the samples of an entry are numbered in row-major order.
  bool isOrdered;
  /// Loops that every source walks as one, innermost first, though a dimension
  /// may have no loop. A thread walks the first `numWalked`, at least one; the
  /// others pick its batch entry.
  SmallVector<SmallVector<unsigned>> dims;
  size_t numWalked;
  /// If the batch is innermost and the inputs have no gaps, a flat mapping
  /// reads them as one long row. The entries then repeat with these first
  /// loops.
  SmallVector<unsigned> cycle;
  /// The dimension that a vector lies along: 0, or `numWalked`.
  size_t vectorDim = 0;
  int64_t pointsPerVector = 1;
  SmallVector<Source> sources;
};

} // namespace mlir::histo

#endif // HISTO_PLANNING_LAYOUT_H
