//===- TileSortTest.cpp - A payload moves with its key --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "TileSortKernel.h"

#include <set>

namespace test::tile_sort {
#include "TileSortKernel.inc"

/// Returns each of the columns.
static std::vector<Values> sort(Values data) {
  static HistoKernel kernel{};
  kernel.name = "histo_tile_sort";
  kernel.ptx = getSimulator() ? kIR : kPTX;
  data.resize(kNumColumns * kKeys, -1);
  HistoCall transfers{}, call{};
  GuardedCopy copy({kI64, data}, /*onHost=*/false, transfers);
  HistoEntry entry{
      1, [](const int64_t *words, HistoCall *call) {
        // The two pointers, offset, size and stride of a memref.
        int64_t fields[] = {words[0], words[0], 0, kNumColumns * kKeys, 1};
        void *arguments[] = {fields, fields + 1, fields + 2, fields + 3,
                             fields + 4};
        histoGetResidentBlocks(call, &kernel, 0, kThreads, kSharedBytes, 1);
        histoLaunch(call, &kernel, 0, kThreads, kSharedBytes, 1, arguments);
      }};
  auto address = reinterpret_cast<int64_t>(copy.get());
  EXPECT_EQ(histoInvoke(&call, &entry, 1, &address), HistoSuccess)
      << call.message;

  data = decode(kI64, copy.read());
  std::vector<Values> columns;
  for (auto first = data.begin(); first != data.end(); first += kKeys)
    columns.emplace_back(first, first + kKeys);
  return columns;
}

using TileSort = GpuTest;

TEST_F(TileSort, MovesEachPayloadWithItsKey) {
  constexpr int64_t kept = kBuckets * kBucketKeys;
  std::mt19937_64 random(1);
  // All in one bucket; in all; some dropped; and all dropped.
  for (auto [least, range] : {std::pair<int64_t, int64_t>(300, kBucketKeys),
                              {0, kept},
                              {kept - 250, 350},
                              {kept, kBucketKeys}}) {
    Values keys;
    std::vector<std::multiset<Number>> expected(kBuckets + 1);
    for (int64_t i = 0; i < kKeys; ++i) {
      int64_t key = least + random() % range;
      keys.push_back(key);
      expected[key / kBucketKeys].insert(i);
    }

    std::vector<Values> got = sort(keys);
    size_t place = 0;
    for (int64_t bucket = 0; bucket < kBuckets; ++bucket) {
      ASSERT_EQ(got[Starts][bucket], place);
      ASSERT_EQ(got[Lengths][bucket], expected[bucket].size());
      auto run = got[Origins].begin() + place;
      ASSERT_EQ(std::multiset<Number>(run, run + expected[bucket].size()),
                expected[bucket]);
      place += expected[bucket].size();
    }
    for (size_t i = 0; i < place; ++i) {
      EXPECT_EQ(got[SortedKeys][i], keys[static_cast<size_t>(got[Origins][i])]);
      EXPECT_EQ(got[TripledOrigins][i], 3 * got[Origins][i]);
    }
    EXPECT_EQ(std::count(got[Origins].begin(), got[Origins].end(), -1),
              expected.back().size());
  }
}

} // namespace test::tile_sort
