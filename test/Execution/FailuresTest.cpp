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
