//===- Raft.cu - RAFT's histogram -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Device.h"

#include <raft/stats/histogram.cuh>

using namespace bench;

template <typename Id>
static Work prepare(const Job &job, const Buffers &buffers) {
  return [=](cudaStream_t stream) {
    raft::stats::histogram<Id, int>(
        raft::stats::HistTypeAuto, get<int>(buffers.counts),
        static_cast<int>(job.bins), get<const Id>(buffers.input),
        static_cast<int>(job.elements), /*ncols=*/1, stream);
  };
}

Work bench::prepareRaft(const Job &job, const Buffers &buffers) {
  if (!job.isListOfIds() || job.weights || job.countBytes != sizeof(int) ||
      job.elements > INT32_MAX || job.type != SampleType::I32)
    return nullptr;
  return prepare<int32_t>(job, buffers);
}
