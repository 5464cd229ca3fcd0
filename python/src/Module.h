//===- Module.h - The parts of the extension --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_MODULE_H
#define HISTO_PYTHON_SRC_MODULE_H

#include "Arrays.h"
#include "Program.h"

namespace histo::python {

/// One framework's arrays on one device. histo/_native.pyi has the callbacks.
struct Runner {
  /// Whether the framework would take no notice of a read of these arrays.
  bool mayBypass(nanobind::handle arrays, nanobind::handle tables) const;
  Borrowed borrow(nanobind::handle array) const;
  std::vector<Borrowed> borrowAll(nanobind::handle arrays) const;
  Borrowed allocate(HistoType type, const int64_t *shape, int32_t rank) const;
  void *getStream() const;

  /// Runs a program, as a rule without the GIL, on the framework's stream and
  /// with its scratch memory, and tells `histo.explain`.
  void start(const Program &program, const std::vector<Borrowed> &arrays,
             CallWords words, Faults faults, bool isInterruptible) const;

  int device;
  nanobind::object getNotes, getThreadLimit;
  std::vector<nanobind::object> classes, watchers, dtypes;
  /// These are None for NumPy.
  nanobind::object toDLPack, empty, getAddress, streamGetter;
};

/// Takes one of the classes of histo/_core/requests.py.
mlir::histo::Request toRequest(nanobind::handle request);
/// See histo/_native.pyi.
nanobind::object readRanges(nanobind::handle bins, nanobind::handle ranges,
                            const nanobind::tuple &roundings);

/// Defines `Plan`, and `describe` for the frameworks that compile.
void definePlans(nanobind::module_ &module);

/// Defines the functions for the gates of `histo.accelerate`.
void defineGates(nanobind::module_ &module);

/// Defines the handlers for XLA's foreign function interface. A call's
/// attributes hold the source and the words, so it means the same in any
/// process.
void defineXlaHandlers(nanobind::module_ &module);

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_MODULE_H
