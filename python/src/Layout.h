//===- Layout.h - Arrays as a program is told of them -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_LAYOUT_H
#define HISTO_PYTHON_SRC_LAYOUT_H

#include "histo-c/Histo.h"

#include <string_view>
#include <vector>

namespace histo::python {

using Sizes = std::vector<int64_t>;

/// NumPy's name for a type, and the reverse.
const char *getName(HistoType type);
HistoType getType(std::string_view name);

/// An array, apart from its address. The strides are in elements.
struct Layout {
  static Layout dense(HistoType type, Sizes shape);

  HistoType type;
  Sizes shape, strides;
};

HistoLayout classify(const Layout &array);

/// Gives an array the shape of the samples. It has that, or 1 along some axes,
/// or no axes.
void broadcast(Layout &array, const Sizes &shape);

/// Arrays of one shape, with as few axes as will do. A transposed array thus
/// runs as fast as a plain one, with the same code.
class Space {
public:
  /// The last of `arrays` is the result. It has no stride along an axis that is
  /// not `kept`.
  Space(const Sizes &shape, uint64_t kept, const std::vector<Layout> &arrays);

  /// An array on all the axes, or only on those that are kept.
  Layout get(const Layout &array, bool onlyKept) const;

  struct Axis {
    int64_t size;
    /// The innermost of the original axes that it merges, or -1 if none.
    int innermost;
    bool isKept;
  };
  std::vector<Axis> axes;
  bool isEmpty;
};

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_LAYOUT_H
