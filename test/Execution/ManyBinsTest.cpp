//===- ManyBinsTest.cpp - Slices, the exchange and the partition ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "llvm/Support/FormatVariadic.h"

using namespace test;
using llvm::formatv;
using testing::IsSubstring;
using ManyBins = GpuTest;

/// Flat, constant, hot, sorted, cycling and changing ids.
static std::vector<Values> getShapes(int64_t count, int64_t bins) {
  std::mt19937_64 random(bins);
  std::vector<Values> shapes(6);
  for (int64_t i = 0; i < count; ++i) {
    int64_t any = static_cast<int64_t>(random() % (bins + 2)) - 1;
    int64_t ids[] = {any,
                     bins - 1,
                     random() % 10 ? bins / 3 : any,
                     i * bins / count,
                     i % bins,
                     i / 3000 % 2 ? any : i / 6000 * 977 % bins};
    for (auto [shape, id] : llvm::zip(shapes, ids))
      shape.push_back(id);
  }
  return shapes;
}

static void checkShapes(const std::string &plan, int64_t bins, Form form = {}) {
  form.plan = plan;
  NamedOp op({kI32, bins}, form);
  for (const Values &ids : getShapes(30001, bins))
    op.check(ids, /*misalignment=*/1);
}

TEST_F(ManyBins, OneTwoAndThreeSlices) {
  for (int64_t slice : {3001, 3000, 1001})
    checkShapes(formatv("tier=sliced,threads=64,slice={0}", slice), 3001);
}

TEST_F(ManyBins, SpreadCounters) {
  // One to six slices: odd numbers of them, even ones, and powers of two.
  for (int64_t bins : {31, 1001, 1537, 2047, 3001})
    checkShapes("tier=sliced,threads=64,slice=512,spread=hashed", bins,
                {Form::Constant, /*dynamicBins=*/true});
  for (int64_t bins : {1, 32, 33, 3001})
    checkShapes("tier=shared,threads=64,replicas=2,spread=hashed", bins);
}

TEST_F(ManyBins, PackedCountersCarry) {
  // So few bins fill whole words, and a carry runs through all their counters.
  for (int64_t bits : {4, 8})
    for (auto [bins, slice] : {std::pair(11, 8), {3001, 1024}})
      for (Type countType : {kI32, kI64})
        checkShapes(
            formatv("tier=packed,threads=64,bits={0},slice={1}", bits, slice),
            bins, {Form::Constant, false, true, countType});
}

TEST_F(ManyBins, PartitionsOfEveryWidth) {
  for (int64_t bins : {1, 9, 512, 513, 2000, 4096, 4097, 13000})
    checkShapes("tier=partitioned,threads=64,slice=64", bins,
                {Form::Constant, /*dynamicBins=*/true});
  checkShapes("tier=partitioned", 3000000);
}

TEST_F(ManyBins, AnExchangeAmongAnyNumberOfBlocks) {
  // One block group or several, of equal sizes or not.
  for (int multiprocessors : {4, 7}) {
    if (getSimulator())
      getSimulator()->multiprocessors = multiprocessors;
    for (int64_t slice : {3001, 1501, 1001})
      for (const char *launch : {"cooperative", "roll_call"})
        checkShapes(
            formatv("tier=exchange,threads=64,slots=32,slice={0},launch={1}",
                    slice, launch),
            3001);
  }
}

TEST_F(ManyBins, APartitionKeepsToTheScratchLimit) {
  int64_t blocks = getSimulator() ? 3 : 160;
  Form form{Form::Constant, false, /*overwrite=*/false,
            kI64,           "",    blocks * 1500};
  checkShapes("tier=partitioned,threads=32,slice=256", 5000, form);

  form.plan = "tier=partitioned";
  form.scratchLimit = 1000;
  NamedOp op({kI32, 5000}, form);
  std::vector<Data> arguments = op.getArguments({kI32, {1}});
  EXPECT_PRED_FORMAT2(IsSubstring, "scratch limit",
                      op.function.tryRun(arguments).message);
}

TEST_F(ManyBins, TheDefaultOnEveryShape) {
  if (getSimulator())
    getSimulator()->multiprocessors = 6;
  NamedOp op({kI32, 1}, {Form::Constant, /*dynamicBins=*/true});
  for (int64_t bins : {65536, 150000, 262144, 1000003}) {
    op.histogram.bins = bins;
    for (const Values &ids : getShapes(getSimulator() ? 20001 : 300001, bins))
      op.check(ids);
  }
}

/// Enough samples for a co-residency check, and for several rounds of a
/// partition.
TEST(Large, ManyBinsOnEveryShape) {
  constexpr int64_t count = 40000001;
  for (int64_t bins : {150000, 262144, 1000003, 5000000}) {
    NamedOp op({kI32, bins}, {Form::Constant, false, true, kI32, "",
                              /*scratchLimit=*/30000000});
    for (uint64_t hotShare : {0, 40, 90}) {
      std::mt19937_64 random(hotShare);
      std::vector<int32_t> ids(count), expected(bins);
      for (int32_t &id : ids) {
        uint64_t draw = random();
        id = draw % 100 < hotShare ? 7 : (draw >> 20) % bins;
        ++expected[id];
      }
      Data samples = Data::filled(kI32, count, 0);
      std::memcpy(samples.bytes.data(), ids.data(), samples.bytes.size());
      Data counts = op.function.run(op.getArguments(std::move(samples)));
      EXPECT_EQ(std::memcmp(counts.bytes.data(), expected.data(),
                            counts.bytes.size()),
                0)
          << bins << " bins, " << hotShare << "% in one";
    }
  }
}

using ValuesTier = GpuTest;

TEST_F(ValuesTier, EveryNarrowType) {
  for (Type type : {kBool, kI8, kU8, kI16, kU16, kF16, kBF16}) {
    Histogram histogram{type, 77, "edges", -3, 90};
    NamedOp(histogram, {Form::Array, true, true, kI64, "tier=values"})
        .check(getHardSamples(histogram), 1);
    histogram = {type, 0};
    histogram.setEdges(kF32, {-5, 0, 0.5, 1, 100});
    NamedOp(histogram,
            {Form::Array, true, false, kI32, "tier=values,threads=64"})
        .check(getHardSamples(histogram));
  }
}

TEST_F(ValuesTier, AnAbsoluteValueHalvesThem) {
  Function function(R"(
    func.func @f(%x: tensor<?xf16>, %init: tensor<3xi32>) -> tensor<3xi32> {
      %lo = arith.constant 0.0 : f32
      %hi = arith.constant 3.0 : f32
      %sizes = math.absf %x : tensor<?xf16>
      %counts = histo.even ins(%sizes : tensor<?xf16>) range(%lo, %hi : f32)
          outs(%init : tensor<3xi32>) -> tensor<3xi32>
      return %counts : tensor<3xi32>
    })",
                    "tier=values");
  EXPECT_EQ(
      function.run({{kF16, {-0.0L, 1, -1, -3, -4, -NAN}}, {kI32, {1, 1, 1}}})
          .values(),
      (Values{2, 3, 2}));
}
