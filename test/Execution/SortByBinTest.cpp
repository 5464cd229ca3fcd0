//===- SortByBinTest.cpp - A stable counting sort -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dice.h"

#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;

namespace {
class Sort {
public:
  /// `parts` has a bit for each output that the op has.
  Sort(Type idType, Type placeType, const std::string &plan = "",
       int parts = 31)
      : idType(idType), placeType(placeType), parts(parts),
        function(getSource(plan)) {}

  std::vector<Data> getArguments(const Values &ids, int64_t bins,
                                 int64_t align) const {
    int64_t samples = ids.size(), places = samples + bins * (align - 1);
    std::vector<Data> arguments{
        {idType, ids}, Data::scalar(kI64, bins), Data::scalar(kI64, align)};
    for (int64_t size :
         {bins, bins + 1, places, samples, (places + align - 1) / align})
      arguments.push_back(Data::filled(placeType, size, 7));
    return arguments;
  }

  /// Returns the plan that ran.
  std::string check(const Values &ids, int64_t bins, int64_t align = 1) const {
    SCOPED_TRACE(
        formatv("{0} ids in {1} bins, aligned to {2}", ids.size(), bins, align)
            .str());
    std::vector<Data> arguments = getArguments(ids, bins, align);
    std::vector<std::vector<int64_t>> members(bins);
    for (auto [sample, id] : llvm::enumerate(arguments[0].values()))
      if (id >= 0 && id < bins)
        members[static_cast<int64_t>(id)].push_back(sample);
    Values counts, offsets{0}, order, position(ids.size(), -1), tileBins;
    for (const std::vector<int64_t> &samples : members) {
      counts.push_back(samples.size());
      for (int64_t sample : samples) {
        position[sample] = order.size();
        order.push_back(sample);
      }
      order.resize(llvm::alignTo(order.size(), align), -1);
      offsets.push_back(order.size());
      tileBins.resize(order.size() / align, counts.size() - 1);
    }
    order.resize(arguments[5].shape[0], -1);
    tileBins.resize(arguments[7].shape[0], -1);

    Outcome outcome = function.tryRun(arguments);
    EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
    for (auto [part, expected] : llvm::enumerate(
             std::array{counts, offsets, order, position, tileBins}))
      if (parts >> part & 1)
        EXPECT_EQ(arguments[3 + part].values(), expected) << kParts[part];
    return getTierAndMapping(outcome);
  }

  static constexpr const char *kParts[] = {"counts", "offsets", "order",
                                           "position", "tile_bins"};
  Type idType, placeType;
  int parts;
  Function function;

private:
  std::string getSource(const std::string &plan) const {
    std::string arguments, clauses;
    for (auto [part, name] : llvm::enumerate(kParts)) {
      arguments += formatv(", %{0}: memref<?x{1}>", name, placeType.name);
      if (parts >> part & 1)
        clauses += formatv("{0}(%{0} : memref<?x{1}>) ", name, placeType.name);
    }
    return formatv(R"(
    func.func @f(%ids: memref<?x{0}>, %bins: index, %align: index{1}) {{
      histo.sort_by_bin ins(%ids : memref<?x{0}>) bins(%bins) align(%align) {2}{3}
      return
    })",
                   idType.name, arguments, clauses, getPlanClause(plan));
  }
};
} // namespace

TEST(SortByBin, EverySizeOfOneDigit) {
  Sort sort(kI32, kI32);
  for (auto [samples, plan] : {std::pair(0, "tier=radix_sort"),
                               {1, "tier=block_sort"},
                               {512, "tier=block_sort"},
                               {513, "tier=block_sort"},
                               {4096, "tier=block_sort"},
                               {4097, "tier=radix_sort"},
                               {35000, "tier=radix_sort"}})
    for (auto [bins, align] : {std::pair(512, 1), {37, 48}}) {
      std::string taken = sort.check(getRandomIds(samples, bins), bins, align);
      if (getGpu())
        EXPECT_EQ(taken, plan);
    }
}

TEST(SortByBin, SeveralDigits) {
  Sort sort(kI64, kI64);
  for (auto [bins, align] : {std::pair(513, 1), {513, 4}, {262145, 1}})
    for (int samples : {0, getSimulator() && bins > 513 ? 0 : 100, 5000})
      if (samples != 0 || bins == 513)
        sort.check(getRandomIds(samples, bins), bins, align);
  sort.check(Values(3000, -1), 1000);
}

TEST(SortByBin, LargeTiles) {
  Sort sort(kU16, kI32, "large_tiles");
  sort.check(getRandomIds(20000, 256), 256, 8);
  sort.check(getRandomIds(9000, 3000), 3000);
  sort.check(Values(8193, 1), 2);
}

TEST(SortByBin, EachOutputAlone) {
  for (int parts : {1, 2, 3, 4, 8, 16}) {
    Sort sort(kI16, kI32, "", parts);
    sort.check(getRandomIds(300, 9), 9, 2);
    sort.check(getRandomIds(4200, 9), 9);
    sort.check(getRandomIds(300, 600), 600, parts == 2 ? 2 : 1);
  }
}

TEST(Large, SortsOfSkewedAndOrderedIds) {
  Sort sort(kI32, kI32, "large_tiles");
  Values ids = getRandomIds(200000, 70000);
  for (size_t i : llvm::seq(ids.size()))
    if (i % 10 != 0)
      ids[i] = 12345;
  sort.check(ids, 70000);
  for (size_t i : llvm::seq(ids.size()))
    ids[i] = static_cast<int64_t>(i / 100);
  sort.check(ids, 70000);
}

TEST(Large, SortsOfManyTiles) {
  Sort sort(kI32, kI32, "small_tiles");
  Values ids = getRandomIds(3000000, 70000);
  sort.check(ids, 70000);
  sort.check(ids, 300, 16);
  sort.check(getRandomIds(100000, 9000000), 9000000);
}

TEST(SortByBin, SamplesInEvenBinsOfAStridedMatrix) {
  Function function(R"(
  func.func @f(%x: memref<2x3xf32, strided<[1, 2]>>, %order: memref<6xi32>) {
    %lo = arith.constant 0.0 : f32
    %hi = arith.constant 1.0 : f32
    %bins = arith.constant 2 : index
    histo.sort_by_bin ins(%x : memref<2x3xf32, strided<[1, 2]>>) range(%lo, %hi : f32) bins(%bins)
        order(%order : memref<6xi32>)
    return
  })");
  Data samples(kF32, {0.9, 0.1, NAN, 1, 0.2, 7}, {2, 3});
  samples.strides = {1, 2};
  EXPECT_EQ(function.run({samples, Data::filled(kI32, 6, 7)}).values(),
            (Values{2, 3, 0, 4, -1, -1}));
}

TEST(SortByBin, WrongSizesFailTheCall) {
  Sort sort(kI32, kI32);
  for (int part : {0, 1, 2, 3, 4}) {
    std::vector<Data> arguments = sort.getArguments({1, 0, 1}, 2, 2);
    arguments[3 + part] =
        Data::filled(kI32, arguments[3 + part].shape[0] - 1, 7);
    std::string old = arguments[4].bytes;
    EXPECT_EQ(sort.function.tryRun(arguments).status, HistoInvalidArgument);
    EXPECT_EQ(arguments[4].bytes, old);
  }
  std::vector<Data> arguments = sort.getArguments({1}, 2, 1);
  arguments[2] = Data::scalar(kI64, 0);
  EXPECT_EQ(sort.function.tryRun(arguments).message,
            "the alignment must be from 1 to 2^31 - 1");
}

TEST(Differential, RandomSortsMatchTheReference) {
  for (uint64_t seed : getSeeds(getSimulator() ? 2 : 6)) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    Type idType = dice.among(kIntegerTypes),
         placeType = dice.among<Type>({kI32, kI64});
    auto plan = dice.among<std::string>({"", "small_tiles", "large_tiles"});
    Sort sort(idType, placeType, plan, 1 + dice.below(31));
    for (int call = 0; call < (getSimulator() ? 4 : 20); ++call) {
      int64_t most = getSimulator() ? 1 << 13 : 1 << 19,
              bins = 1 + dice.nearBoundary(most);
      Values ids = getRandomIds(dice.nearBoundary(most), bins);
      sort.check(ids, bins, dice.oneIn(3) ? 1 + dice.below(5) : 1);
    }
  }
}
