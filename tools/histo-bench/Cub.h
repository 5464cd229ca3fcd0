//===- Cub.h - The calls of CUB ---------------------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_CUB_H
#define HISTO_TOOLS_HISTO_BENCH_CUB_H

#include "Device.h"

namespace bench {

/// Takes CUB's scratch memory, its size and a stream.
using CubCall = std::function<cudaError_t(void *, size_t &, cudaStream_t)>;

/// For a job that is more than a histogram of one array. Null if CUB has no
/// call for it.
CubCall getFusedCubCall(const Job &job, const Buffers &buffers);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_CUB_H
