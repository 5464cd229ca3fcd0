//===- FailuresTest.cpp - Calls that cannot finish say so -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <thread>

using namespace test;

/// One element, repeated by a stride of 0.
static Data repeat(Type type, Number value, int64_t times) {
  Data data(type, {value}, {times});
  data.strides = {0};
  return data;
}

TEST(Failures, NoMemoryForATemporary) {
  Function function = Function::onCpu(R"(
    func.func @f(%x: memref<?xf32, strided<[?]>>, %out: memref<2xi32>) {
      %first = arith.constant 0 : index
      %size = memref.dim %x, %first : memref<?xf32, strided<[?]>>
      %copy = memref.alloc(%size) : memref<?xf32>
      linalg.exp ins(%x : memref<?xf32, strided<[?]>>) outs(%copy : memref<?xf32>)
      %lo = memref.load %copy[%first] : memref<?xf32>
      %hi = arith.constant 9.0 : f32
      histo.even overwrite ins(%copy : memref<?xf32>) range(%lo, %hi : f32)
          outs(%out : memref<2xi32>)
      return
    })");
  std::vector<Data> arguments{repeat(kF32, 0, int64_t{1} << 55),
                              {kI32, {7, 7}}};
  EXPECT_EQ(function.tryRun(arguments).status, HistoOutOfMemory);
  EXPECT_EQ(arguments.back().values(), (Values{7, 7}));
  EXPECT_EQ(function.run({repeat(kF32, 0, 5), {kI32, {7, 7}}}).values(),
            (Values{5, 0}));
}

/// None of these calls would end, were it not interrupted.
TEST(Failures, ALongCallIsInterrupted) {
  Function function = Function::onCpu(R"(
    func.func @f(%x: memref<?x?xi32, strided<[?, ?]>>, %out: memref<2xi64>) {
      histo.bincount ins(%x : memref<?x?xi32, strided<[?, ?]>>) outs(%out : memref<2xi64>)
      return
    })");
  static std::thread::id caller = std::this_thread::get_id();
  static int polls;
  constexpr int64_t many = int64_t{1} << 42;
  for (const mlir::histo::Shape &shape :
       {mlir::histo::Shape{1, many}, {many, 1}, {many / 3, 3}}) {
    for (int threads : {1, 3}) {
      Data samples(kI32, {1}, shape);
      samples.strides = {0, 0};
      std::vector<Data> arguments{samples, {kI64, {7, 7}}};
      HistoCall call{};
      call.threads = threads;
      polls = 0;
      call.isInterrupted = [](HistoCall *) -> int32_t {
        EXPECT_EQ(std::this_thread::get_id(), caller);
        return ++polls == 3;
      };
      EXPECT_EQ(function.tryRun(arguments, call).status, HistoInterrupted);
      EXPECT_EQ(polls, 3);
      EXPECT_EQ(arguments.back().values(), (Values{7, 7}));
    }
  }
}

using DeviceFaults = GpuTest;

TEST_F(DeviceFaults, ShowInTheOutputsIfTheCallerAsks) {
  Function function(R"(
    func.func @f(%x: memref<?xf32>, %counts: memref<2xi32, strided<[2]>>, %sums: memref<?xf64>) {
      histo.even overwrite ins(%x : memref<?xf32>) range(auto)
          outs(%counts : memref<2xi32, strided<[2]>>)
      histo.even overwrite deterministic ins(%x : memref<?xf32>) weights(%x : memref<?xf32>)
          range(auto) outs(%sums : memref<?xf64>)
      return
    })");
  EXPECT_TRUE(function.program->mayFaultOnDevice());
  EXPECT_FALSE(NamedOp({kF32, 2, "edges", 0, 1}, {Form::Scalar})
                   .function.program->mayFaultOnDevice());
  auto run = [&](Number first, bool marks) {
    std::vector<Data> arguments{
        {kF32, {first, 1, 2}}, {kI32, {7, 7, 7}, {2}}, {kF64, Values(300, 7)}};
    arguments[1].strides = {2};
    HistoCall call{};
    call.markFaults = marks;
    EXPECT_EQ(function.tryRun(arguments, call).status,
              std::isfinite(first) ? HistoSuccess : HistoInvalidArgument);
    return std::pair(arguments[1].values(),
                     llvm::count_if(arguments[2].values(), [](Number sum) {
                       return std::isnan(sum);
                     }));
  };
  constexpr Number mark = static_cast<int32_t>(0x80808080);
  for (Number fault : {NAN, INFINITY})
    EXPECT_EQ(run(fault, true), std::pair(Values{mark, 7, mark}, 300L));
  EXPECT_EQ(run(1, true), std::pair(Values{2, 7, 1}, 0L));
  EXPECT_EQ(run(NAN, false).first, (Values{0, 7, 0}));
}
