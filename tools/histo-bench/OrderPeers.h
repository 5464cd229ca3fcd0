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
};
void fillRows(const RowsJob &job);
Work prepareAtomicRows(const RowsJob &job, const Memory &sums);
/// CUB sorts the ids, and a kernel sums the runs of rows.
Work prepareCubRows(const RowsJob &job, const Memory &sums);

enum class Spread { Normal, Const, Tied, Narrow };
void fillFloats(const Memory &samples, int64_t count, Spread spread);
/// Sorts each entry's f32 samples.
Work prepareCubSort(const Memory &samples, int entries, int length,
                    const Memory &sorted);

/// Whether the first `count` words are the same.
bool areEqual(const Memory &a, const Memory &b, int64_t count);

} // namespace bench

#endif // HISTO_TOOLS_HISTO_BENCH_ORDERPEERS_H
