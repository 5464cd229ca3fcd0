//===- Source.h - The IR and the arguments of each job ----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_SOURCE_H
#define HISTO_TOOLS_HISTO_BENCH_SOURCE_H

#include "Device.h"
#include "histo/Compiler/Program.h"

namespace bench {

/// The sizes of the input, the bounds and the edges are run-time values.
std::string getSource(const Job &job);

std::vector<mlir::histo::Argument> getArguments(const Job &job,
                                                const Buffers &buffers);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_SOURCE_H
