//===- Recording.h - A launch that can run again ----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_RECORDING_H
#define HISTO_PYTHON_SRC_RECORDING_H

#include "Module.h"

namespace histo::python {

/// A launch that adds into its last array. It keeps all but the addresses, so
/// it can run on any arrays of the same types, shapes and strides.
class Recording {
public:
  /// `owner` keeps the runner and the program alive.
  Recording(nanobind::object owner, const Runner &runner,
            const Program &program, const std::vector<Borrowed> &arrays,
            Sizes words);

  /// Does nothing, and gives false, if the last array overlaps another.
  bool replay(const std::vector<void *> &addresses) const;

private:
  struct Layout {
    HistoType type;
    Sizes shape, strides;
  };

  nanobind::object owner;
  const Runner &runner;
  const Program &program;
  std::vector<Layout> layouts;
  Sizes words;
};

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_RECORDING_H
