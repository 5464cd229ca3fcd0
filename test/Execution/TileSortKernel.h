//===- TileSortKernel.h - What the test of the sort launches ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TEST_EXECUTION_TILESORTKERNEL_H
#define HISTO_TEST_EXECUTION_TILESORTKERNEL_H

#include <cstdint>

namespace test::tile_sort {

constexpr int64_t kThreads = 64, kKeys = 384;
/// A key in the bucket after the last is dropped.
constexpr int64_t kBuckets = 16, kBucketKeys = 100;

/// The kernel's one array has kKeys i64s for each of these. It reads the first.
/// The payload of a key is its origin, as an i16, and that tripled, as an f64.
enum Column {
  Keys,
  Starts,
  Lengths,
  SortedKeys,
  Origins,
  TripledOrigins,
  kNumColumns
};

} // namespace test::tile_sort

#endif // HISTO_TEST_EXECUTION_TILESORTKERNEL_H
