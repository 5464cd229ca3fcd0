//===- Handle.h - What a HistoProgram is ------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CAPI_HANDLE_H
#define HISTO_LIB_CAPI_HANDLE_H

#include "histo/Compiler/Program.h"

struct HistoProgram {
  std::shared_ptr<const mlir::histo::Program> program;
  std::string source;
  std::vector<HistoParameter> parameters;
};

#endif // HISTO_LIB_CAPI_HANDLE_H
