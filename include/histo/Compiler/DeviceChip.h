//===- DeviceChip.h - The chip to compile for, given a GPU ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_COMPILER_DEVICECHIP_H
#define HISTO_COMPILER_DEVICECHIP_H

#include "histo/Runtime/Driver.h"

#include <string>

namespace mlir::histo {

/// Empty, with `call` failed, if the device is too old or cannot be asked.
std::string getDeviceChip(const cuda::Driver &driver, int device,
                          HistoCall &call);

} // namespace mlir::histo

#endif // HISTO_COMPILER_DEVICECHIP_H
