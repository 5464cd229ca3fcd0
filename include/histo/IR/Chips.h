//===- Chips.h - What the planner knows about each GPU --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IR_CHIPS_H
#define HISTO_IR_CHIPS_H

#include "histo/IR/HistoDialect.h"

namespace mlir::histo {

constexpr int64_t kWarpSize = 32;
constexpr int64_t kMaxThreadsPerBlock = 1024;

struct Chip {
  /// What the speed of a device goes by. Its bandwidth is in GB/s.
  struct Card {
    int64_t sms, bandwidth;
  };

  StringLiteral name;
  /// The PTX ISA version to emit, times ten.
  unsigned ptxVersion;
  /// Shared memory that one block can opt in to.
  int64_t sharedBytesPerBlock;
  int64_t sharedBytesPerSM;
  int64_t threadsPerSM;
  int64_t blocksPerSM;
  /// A common card with this chip, unless a target describes another.
  Card card;
  Feature features = Feature::CooperativeLaunch;
  /// Devices of one chip differ in these, so only a target can give them.
  std::optional<int64_t> sms = std::nullopt, l2Bytes = std::nullopt;

  bool has(Feature feature) const {
    return bitEnumContainsAll(features, feature);
  }

  /// 90 for sm_90.
  int getComputeCapability() const {
    int capability = 0;
    name.split('_').second.getAsInteger(10, capability);
    return capability;
  }

  /// The shared memory that each of `blocks` blocks on one SM can have.
  int64_t getSharedBytes(int64_t blocks) const {
    int64_t reservedPerBlock = sharedBytesPerSM - sharedBytesPerBlock;
    return sharedBytesPerSM / blocks - reservedPerBlock;
  }
};

/// Every supported chip, oldest first.
ArrayRef<Chip> getChips();

/// Returns null if there is no such chip. It takes sm_90a for sm_90, and
/// sm_100f for sm_100, since histo needs nothing that those suffixes add.
const Chip *lookupChip(StringRef name);

/// The shared memory that a block has on any chip that runs this one's PTX.
int64_t getPortableSharedBytes(const Chip &chip);

/// The newest chip whose PTX runs on a device of the given compute capability
/// (90 for 9.0), or null if the device is too old.
const Chip *getChipForDevice(int computeCapability);

} // namespace mlir::histo

#endif // HISTO_IR_CHIPS_H
