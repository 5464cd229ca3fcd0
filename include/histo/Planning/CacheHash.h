//===- CacheHash.h - Which slots of the cache a bin can take ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNING_CACHEHASH_H
#define HISTO_PLANNING_CACHEHASH_H

#include <cstdint>

namespace mlir::histo {

/// Probe `p` of a cache of 2^k slots tries the top k bits of the bin times the
/// p-th of these. The first, 2^32 over the golden ratio, spreads any run of
/// neighbouring bins almost evenly.
constexpr uint32_t kProbeMultipliers[] = {0x9e3779b1, 0x85ebca6b};

} // namespace mlir::histo

#endif // HISTO_PLANNING_CACHEHASH_H
