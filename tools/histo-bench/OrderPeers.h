//===- OrderPeers.h - The same jobs, with CUB -------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TOOLS_HISTO_BENCH_ORDERPEERS_H
#define HISTO_TOOLS_HISTO_BENCH_ORDERPEERS_H

#include "Device.h"

namespace bench {

/// i32 arrays, as `histo.sort_by_bin` has them.
struct Order {
  Memory counts, offsets, order;
};
/// A radix sort of the bins' bits and, unless it `onlySorts`, a histogram and a
/// scan.
Work prepareCubOrder(const Memory &ids, int samples, int bins,
                     const Order &outputs, bool onlySorts);

/// f32 rows, whose elements are small integers, and their i32 ids.
struct RowsJob {
  Memory rows, ids;
  int count, width, bins;
  /// For a graph layer, `rows` has one for each bin. Each id then has the i32
  /// of the row that it takes, and an f32 to scale that by.
  Memory sources = nullptr, scales = nullptr;
};
void fillRows(const RowsJob &job);
Work prepareAtomicRows(const RowsJob &job, const Memory &sums);
/// CUB sorts the ids, and a kernel sums the runs of rows.
Work prepareCubRows(const RowsJob &job, const Memory &sums);

/// Whether the first `count` words are the same.
bool areEqual(const Memory &a, const Memory &b, int64_t count);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_ORDERPEERS_H
