//===- Counters.h - The private totals of a group ---------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_COUNTERS_H
#define HISTO_LIB_CONVERSION_CPU_COUNTERS_H

#include "CPU/Schedule.h"
#include "Common/Binner.h"

namespace mlir::histo {

/// A private copy of a group's outputs for each task, or one for all if they
/// own their entries. A key numbers an element of the outputs. Each key has
/// several slots side by side, so that adds to a hot bin do not wait for each
/// other, and each task has a spare key for the samples that it drops.
class Counters {
public:
  Counters(Emitter &e, GenericOp op, unsigned group, const Schedule &schedule,
           const OutputShape &sizes);

  /// False if there is too little memory, or too many slots.
  Expr exist() const;

  void clearCopy(Expr task) const;
  /// An i32. `turn` picks among the replicas.
  Expr getSlot(Expr task, Expr entry, const Contribution &contribution,
               Expr turn) const;

  /// Whether every update of an output is one, and so need not be kept.
  bool isCount(unsigned output) const { return parts[output].isCount; }
  /// These take and give values in the type of the output's counters.
  Expr getIdentity(unsigned output) const;
  Expr convert(unsigned output, Expr update) const;
  Expr combine(unsigned output, Expr lhs, Expr rhs) const;
  void update(unsigned output, Expr task, Expr slot, Expr value) const;

  /// Combines all copies and replicas into the outputs.
  void merge(bool overwrite) const;

  OutputGroup group;

private:
  struct Part {
    Combiner combiner;
    bool isCount;
    /// That of the counters; it states its signedness.
    Type type;
    /// Whether they are integers that stand for floats; see `toOrdinal`.
    bool isOrdinal;
    Array slots = {};
  };

  Expr getStart(Expr task) const;
  void mergeKey(Expr key, ArrayRef<Expr> position, bool overwrite) const;

  Emitter &e;
  const Schedule &schedule;
  SmallVector<Part> parts;
  const OutputShape &sizes;
  SmallVector<Expr> shape;
  Expr keys, log2Replicas, copies, slotsPerCopy;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_COUNTERS_H
