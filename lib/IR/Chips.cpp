//===- Chips.cpp - What the planner knows about each GPU ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/IR/Chips.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kKiB = 1024;

// clang-format off
static constexpr Chip kChips[] = {
    // name    PTX  shared/block  shared/SM   threads/SM  blocks/SM  SMs, GB/s
    {"sm_75",  78,  64 * kKiB,    64 * kKiB,  1024,       16,        {40, 320}},
    {"sm_80",  78,  163 * kKiB,   164 * kKiB, 2048,       32,        {108, 2039}},
    {"sm_86",  78,  99 * kKiB,    100 * kKiB, 1536,       16,        {72, 600}},
    {"sm_87",  78,  163 * kKiB,   164 * kKiB, 1536,       16,        {16, 205}},
    {"sm_88",  90,  99 * kKiB,    100 * kKiB, 1536,       16,        {16, 205}},
    {"sm_89",  78,  99 * kKiB,    100 * kKiB, 1536,       24,        {142, 864}},
    {"sm_90",  78,  227 * kKiB,   228 * kKiB, 2048,       32,        {132, 3350}},
    {"sm_100", 86,  227 * kKiB,   228 * kKiB, 2048,       32,        {148, 8000}},
    {"sm_103", 88,  227 * kKiB,   228 * kKiB, 2048,       32,        {160, 8000}},
    {"sm_110", 90,  227 * kKiB,   228 * kKiB, 1536,       24,        {20, 273}},
    {"sm_120", 87,  99 * kKiB,    100 * kKiB, 1536,       24,        {170, 1792}},
    {"sm_121", 88,  99 * kKiB,    100 * kKiB, 1536,       24,        {48, 273}},
};
// clang-format on

ArrayRef<Chip> histo::getChips() { return kChips; }

const Chip *histo::lookupChip(StringRef name) {
  if (name.ends_with("a") || name.ends_with("f"))
    name = name.drop_back();
  for (const Chip &chip : kChips)
    if (chip.name == name)
      return &chip;
  return nullptr;
}

int64_t histo::getPortableSharedBytes(const Chip &chip) {
  int64_t bytes = chip.sharedBytesPerBlock;
  for (const Chip &later : kChips)
    if (later.getComputeCapability() > chip.getComputeCapability())
      bytes = std::min(bytes, later.sharedBytesPerBlock);
  return bytes;
}

const Chip *histo::getChipForDevice(int computeCapability) {
  for (; computeCapability > 0; --computeCapability)
    if (const Chip *chip = lookupChip("sm_" + llvm::itostr(computeCapability)))
      return chip;
  return nullptr;
}
