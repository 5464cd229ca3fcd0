//===- SampleTypes.h - The C++ type of each kind of sample ------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_SAMPLETYPES_H
#define HISTO_TOOLS_HISTO_BENCH_SAMPLETYPES_H

#include "Device.h"

#include <cuda_bf16.h>

namespace bench {

/// Calls `body` with a value of the C++ type of the samples.
template <typename Body>
auto withSampleType(SampleType type, Body body) {
  switch (type) {
  case SampleType::U8:
    return body(uint8_t{});
  case SampleType::U16:
    return body(uint16_t{});
  case SampleType::I32:
    return body(int32_t{});
  case SampleType::I64:
    return body(int64_t{});
  case SampleType::BF16:
    return body(__nv_bfloat16{});
  case SampleType::F32:
    return body(float{});
  case SampleType::F64:
    break;
  }
  return body(double{});
}

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_SAMPLETYPES_H
