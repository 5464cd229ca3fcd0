//===- Size.h - A number that only a call may know --------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_PLANNING_SIZE_H
#define HISTO_LIB_PLANNING_SIZE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <cstdint>
#include <memory>
#include <variant>

namespace mlir::histo {

/// A formula for a size, in unsigned 64-bit arithmetic. The planner decides the
/// formula, and the code of a call works out its value.
class Size {
public:
  /// What a formula can depend on.
  enum class Unknown {
    /// The batch entries, and the samples of each.
    Entries,
    Samples,
    /// The bins of an entry: in one group, and in all. A scan has one for each
    /// sum, and a quantile op one for each result.
    Bins,
    AllBins,
    /// The bins that a quantile op has for an entry, and its fractions. `Bins`
    /// is their product.
    QuantileBins,
    Fractions,
    /// The edges of one histo.range_bin.
    Edges,
    /// The elements of one of the op's params.
    Elements,
    /// The fewest slices that hold the bins.
    Slices,
    EntriesPerWindow,
    /// What a sort pads its bins to a multiple of.
    Alignment,
    /// The SMs of the device.
    SMs,
    /// The rest are known once the input is divided among the blocks.
    Blocks,
    Share,
    /// The bytes of scratch memory that the call may still take.
    FreeScratch,
  };
  enum class Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    CeilDivide,
    Min,
    Max,
    ShiftLeft,
    /// The bits that it takes to write the first operand. It has no second.
    BitWidth,
  };

  struct Variable {
    Unknown unknown;
    /// Which group, edges or param.
    unsigned number;
  };
  struct Operation;
  using Node = std::variant<int64_t, Variable, Operation>;

  Size(int64_t constant);
  explicit Size(Unknown unknown, unsigned number = 0);

  Size operator+(const Size &rhs) const { return apply(Operator::Add, rhs); }
  Size operator-(const Size &rhs) const {
    return apply(Operator::Subtract, rhs);
  }
  Size operator*(const Size &rhs) const {
    return apply(Operator::Multiply, rhs);
  }
  Size operator/(const Size &rhs) const { return apply(Operator::Divide, rhs); }
  Size operator<<(const Size &rhs) const {
    return apply(Operator::ShiftLeft, rhs);
  }
  Size ceilDiv(const Size &rhs) const {
    return apply(Operator::CeilDivide, rhs);
  }
  Size min(const Size &rhs) const { return apply(Operator::Min, rhs); }
  Size max(const Size &rhs) const { return apply(Operator::Max, rhs); }
  Size roundUp(const Size &rhs) const { return ceilDiv(rhs) * rhs; }
  /// 1 if this is greater than `rhs`, and otherwise 0.
  Size exceeds(const Size &rhs) const { return (max(rhs) - rhs).min(1); }
  /// The greatest power of two that is no greater, for a size from 1.
  Size bitFloor() const { return Size(1) << (bitWidth() - 1); }
  Size bitWidth() const { return apply(Operator::BitWidth, 0); }

  /// Empty if a variable that it depends on is. A product saturates.
  std::optional<int64_t>
  evaluate(function_ref<std::optional<int64_t>(Variable)> getValue) const;

  /// Copies of a size have the same node.
  const std::shared_ptr<const Node> &getNode() const { return node; }

private:
  explicit Size(std::shared_ptr<const Node> node) : node(std::move(node)) {}
  Size apply(Operator op, const Size &rhs) const;

  std::shared_ptr<const Node> node;
};

struct Size::Operation {
  Operator op;
  Size lhs, rhs;
};

} // namespace mlir::histo

#endif // HISTO_LIB_PLANNING_SIZE_H
