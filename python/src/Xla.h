//===- Xla.h - Programs as XLA custom calls ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_XLA_H
#define HISTO_PYTHON_SRC_XLA_H

namespace histo::python {

/// Handlers of XLA's foreign function interface. A call's attributes hold the
/// source and the words, so it means the same in any process.
void *getXlaCpuHandler();
void *getXlaCudaHandler();

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_XLA_H
