//===- Calls.h - The path of an eager call ----------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_CALLS_H
#define HISTO_PYTHON_SRC_CALLS_H

#include <nanobind/nanobind.h>

namespace histo::python {

/// Defines `Runner`, and the functions that prepare and repeat its calls.
void defineCalls(nanobind::module_ &module);

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_CALLS_H
