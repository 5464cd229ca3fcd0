//===- DeviceHistogram.cu - Call histo as CUB is called -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Cub.h"

#include "histo/DeviceHistogram.h"

using namespace bench;

Work bench::prepareDeviceHistogram(const Job &job, const Buffers &buffers) {
  return prepareWithScratch(getSweepCall<histo::DeviceHistogram>(job, buffers));
}
