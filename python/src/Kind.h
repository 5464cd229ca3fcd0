//===- Kind.h - The kind of a call ------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_KIND_H
#define HISTO_PYTHON_SRC_KIND_H

#include <nanobind/nanobind.h>

namespace histo::python {

/// See `split_call` in histo/_core.pyi.
nanobind::object splitCall(nanobind::handle function,
                           const nanobind::tuple &args,
                           const nanobind::dict &keywords);

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_KIND_H
