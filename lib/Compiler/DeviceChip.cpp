//===- DeviceChip.cpp - The chip to compile for, given a GPU --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Compiler/DeviceChip.h"

#include "histo/IR/Chips.h"

std::string mlir::histo::getDeviceChip(const cuda::Driver &driver, int device,
                                       HistoCall &call) {
  if (const Chip *chip =
          getChipForDevice(driver.getComputeCapability(call, device)))
    return chip->name.str();
  histoFail(&call, HistoUnsupported, "the GPU is older than sm_75");
  return "";
}
