//===- Module.h - The parts of the extension --------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_MODULE_H
#define HISTO_PYTHON_SRC_MODULE_H

#include "histo/Builder/Request.h"

#include <nanobind/nanobind.h>

namespace histo::python {

/// Takes one of the classes of histo/_core/requests.py.
mlir::histo::Request toRequest(nanobind::handle request);

/// Defines `Plan`, and `describe` for the frameworks that compile.
void definePlans(nanobind::module_ &module);

/// Defines the handlers for XLA's foreign function interface. A call's
/// attributes hold the source and the words, so it means the same in any
/// process.
void defineXlaHandlers(nanobind::module_ &module);

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_MODULE_H
