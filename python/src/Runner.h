//===- Runner.h - One framework's arrays on one device ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_RUNNER_H
#define HISTO_PYTHON_SRC_RUNNER_H

#include "Arrays.h"
#include "Program.h"

namespace histo::python {

/// histo/_native.pyi describes the callbacks.
struct Runner {
  Borrowed borrow(nanobind::handle array) const;
  std::vector<Borrowed> borrowAll(nanobind::handle arrays) const;
  nanobind::object allocate(HistoType type, const int64_t *shape,
                            size_t rank) const;
  void *getStream() const;

  /// Runs a program without the GIL, on the framework's stream and with its
  /// scratch memory, and tells `histo.explain`.
  void start(const Program &program, const std::vector<Borrowed> &arrays,
             CallWords words, Faults faults, bool isInterruptible) const;

  int device;
  nanobind::object getNotes, getThreadLimit;
  /// These are None for NumPy.
  nanobind::object exporter, allocator, streamGetter;
};

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_RUNNER_H
