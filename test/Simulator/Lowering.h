//===- Lowering.h - Compile a kernel for the simulator ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_SIMULATOR_LOWERING_H
#define HISTO_TEST_SIMULATOR_LOWERING_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <memory>

namespace simulator {

struct Kernel {
  /// As Launch::kernel describes.
  void (*entry)(void **) = nullptr;
  /// The scalars that a launch passes.
  size_t numArguments = 0;
  std::shared_ptr<void> code;
};

/// `text` is a gpu.module with one kernel, as histo-to-gpu made it.
llvm::Expected<Kernel> compile(llvm::StringRef text);

} // namespace simulator

#endif // HISTO_TEST_SIMULATOR_LOWERING_H
