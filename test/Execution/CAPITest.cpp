//===- CAPITest.cpp - The C API, and its C++ wrapper ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "histo/Histo.h"

#include <dlfcn.h>
#include <thread>

using namespace test;
using testing::IsSubstring;

static constexpr const char *kSource = R"(
  func.func @f(%x: tensor<?xi32>, %bins: index) -> tensor<?xi64> {
    %init = tensor.empty(%bins) : tensor<?xi64>
    %0 = histo.bincount overwrite ins(%x : tensor<?xi32>)
        outs(%init : tensor<?xi64>) -> tensor<?xi64>
    return %0 : tensor<?xi64>
  })";

namespace {
/// kSource, with five ids and three counts on the device under test.
struct CAPI : testing::Test {
  void SetUp() override {
    if (getSimulator())
      GTEST_SKIP() << "the simulator runs no PTX";
    options.chip = getGpu() ? nullptr : "cpu";
    options.cacheDirectory = "";
    histo::Status status = program.compile(kSource, options);
    ASSERT_TRUE(status) << status.message;
    arguments = {{ids.get(), 1, &size, nullptr},
                 {&bins, 0, nullptr, nullptr},
                 {counts.get(), 1, &bins, nullptr}};
  }

  Values getCounts() { return decode(kI64, counts.read()); }

  HistoCall run(HistoCall call = {}) {
    histoRun(program.get(), arguments.data(), arguments.size(), &call);
    return call;
  }

  void expectRefusal(const char *text, const HistoCall &call) {
    EXPECT_EQ(call.status, HistoInvalidArgument) << text;
    EXPECT_PRED_FORMAT2(IsSubstring, text, call.message);
    EXPECT_EQ(getCounts(), (Values{7, 7, 7})) << text;
  }

  HistoCall transfers{};
  GuardedCopy ids{{kI32, {2, 0, 2, 9, 2}}, /*onHost=*/false, transfers};
  GuardedCopy counts{{kI64, {7, 7, 7}}, /*onHost=*/false, transfers};
  int64_t size = 5, bins = 3;
  HistoOptions options{};
  histo::Program program;
  std::vector<HistoArgument> arguments;
};
} // namespace

TEST_F(CAPI, Runs) {
  EXPECT_EQ(run().status, HistoSuccess);
  EXPECT_EQ(getCounts(), (Values{1, 0, 3}));
}

TEST_F(CAPI, DescribesItsParameters) {
  int32_t count;
  const HistoParameter *parameters = histoGetParameters(program.get(), &count);
  ASSERT_EQ(count, 3);
  EXPECT_EQ(parameters[0].type, HistoI32);
  EXPECT_EQ(parameters[0].shape[0], HISTO_DYNAMIC);
  EXPECT_EQ(parameters[0].output, -1);
  EXPECT_TRUE(parameters[1].isScalar);
  EXPECT_TRUE(parameters[2].isResult);
  EXPECT_EQ(parameters[2].output, 0);

  int64_t resultSize = 0;
  HistoCall call{};
  EXPECT_EQ(histoGetResultShapes(program.get(), arguments.data(), 2,
                                 &resultSize, &call),
            HistoSuccess);
  EXPECT_EQ(resultSize, 3);
}

TEST_F(CAPI, AQueryNeedsNoArrays) {
  size = int64_t{1} << 28;
  bins = 1 << 20;
  arguments[0].data = arguments[2].data = nullptr;
  HistoQuery query;
  HistoCall call{};
  ASSERT_EQ(histoQuery(program.get(), arguments.data(), 3, &query, &call),
            HistoSuccess)
      << call.message;
  EXPECT_EQ(query.scratchBytes > 0, getGpu() != nullptr);
  if (getGpu())
    EXPECT_PRED_FORMAT2(IsSubstring, "tier=", query.plan);
  else
    EXPECT_STREQ(query.plan, "");
}

TEST_F(CAPI, WrongArgumentsLeaveTheOutput) {
  auto expectAfter = [&](const char *text, auto spoil) {
    std::vector<HistoArgument> intact = arguments;
    spoil();
    expectRefusal(text, run());
    arguments = intact;
  };
  int64_t two = 2, negative = -1;
  expectAfter("argument 0 is null", [&] { arguments[0].data = nullptr; });
  expectAfter("argument 1 is null", [&] { arguments[1].data = nullptr; });
  expectAfter("argument 2 is null", [&] { arguments[2].data = nullptr; });
  expectAfter("argument 0 is not aligned",
              [&] { arguments[0].data = static_cast<char *>(ids.get()) + 2; });
  expectAfter("shape of ?xi32", [&] { arguments[0].rank = 0; });
  expectAfter("shape of ?xi32", [&] { arguments[0].shape = nullptr; });
  expectAfter("shape of ?xi32", [&] { arguments[0].shape = &negative; });
  expectAfter("strides", [&] { arguments[0].strides = &two; });
  expectAfter("the arguments imply", [&] { arguments[2].shape = &two; });
  expectAfter("expected 3 arguments", [&] { arguments.pop_back(); });

  HistoCall noProgram{}, noArguments{};
  histoRun(nullptr, arguments.data(), 3, &noProgram);
  expectRefusal("the program is null", noProgram);
  histoRun(program.get(), nullptr, 3, &noArguments);
  expectRefusal("the arguments are null", noArguments);
  EXPECT_EQ(histoRun(program.get(), arguments.data(), 3, nullptr),
            HistoInvalidArgument);
}

TEST_F(CAPI, TheWrapperChecksTypes) {
  auto *samples = static_cast<const int32_t *>(ids.get());
  histo::Status status = program.run(
      {{samples, {5}}, bins, {static_cast<double *>(counts.get()), {3}}});
  EXPECT_PRED_FORMAT2(IsSubstring, "argument 2 does not have the type",
                      status.message);
  EXPECT_TRUE(program.run(
      {{samples, {2}}, bins, {static_cast<int64_t *>(counts.get()), {3}}}));
  EXPECT_EQ(getCounts(), (Values{1, 0, 1}));
}

TEST_F(CAPI, DiagnosticsGoToTheCallback) {
  histo::Status status =
      program.compile("func.func @f() {\n  oops\n}", options);
  EXPECT_EQ(status.code, HistoCompileError);
  EXPECT_PRED_FORMAT2(IsSubstring, "<source>:2:3: error", status.message);
  EXPECT_EQ(program.get(), nullptr);

  options.chip = "sm_12";
  EXPECT_PRED_FORMAT2(IsSubstring, "sm_12",
                      program.compile(kSource, options).message);
  options.chip = "sm_90";
  options.explain = true;
  status = program.compile(kSource, options);
  EXPECT_TRUE(status);
  EXPECT_PRED_FORMAT2(IsSubstring, "shared", status.message);
  EXPECT_EQ(histoCompile(nullptr, nullptr, nullptr), HistoInvalidArgument);
}

TEST_F(CAPI, ThreadsShareTheCacheInMemory) {
  // Parameters point into the compiled program.
  auto identify = [&](const histo::Program &compiled) {
    return histoGetParameters(compiled.get(), nullptr)->shape;
  };
  histoClearMemoryCache();
  std::vector<histo::Program> programs(4);
  std::vector<std::thread> threads;
  threads.reserve(programs.size());
  for (histo::Program &each : programs)
    threads.emplace_back([&] { EXPECT_TRUE(each.compile(kSource, options)); });
  for (std::thread &thread : threads)
    thread.join();
  for (const histo::Program &each : programs)
    EXPECT_EQ(identify(each), identify(programs[0]));
  EXPECT_NE(identify(program), identify(programs[0]));

  options.plan = "tier=global";
  EXPECT_TRUE(programs[1].compile(kSource, options));
  EXPECT_NE(identify(programs[1]), identify(programs[0]));
}

TEST_F(CAPI, AProgramBuiltWithOtherHeadersIsRefused) {
  std::string told;
  options.diagnoseData = &told;
  options.diagnose = [](void *data, HistoSeverity, const char *text) {
    static_cast<std::string *>(data)->append(text);
  };
  HistoProgram *compiled;
  EXPECT_EQ(
      histoCompileForAbi(HISTO_ABI_VERSION + 1, kSource, &options, &compiled),
      HistoUnsupported);
  EXPECT_PRED_FORMAT2(IsSubstring, "rebuild it", std::exchange(told, ""));
  // The first headers called this symbol, with no version.
  using Compile =
      HistoStatus(const void *, const HistoOptions *, HistoProgram **);
  auto *unversioned = reinterpret_cast<Compile *>(
      dlsym(RTLD_DEFAULT, "histoCompileDescriptor"));
  ASSERT_NE(unversioned, nullptr);
  EXPECT_EQ(unversioned(kSource, &options, &compiled), HistoUnsupported);
  EXPECT_PRED_FORMAT2(IsSubstring, "rebuild it", told);
}

using Graphs = SimulatorTest;

TEST_F(Graphs, HoldAKernelOnlyWhileTheyExist) {
  simulator::Device &device = *getSimulator();
  NamedOp op({kI32, 300});
  op.check(getRandomIds(200, 300));
  EXPECT_FALSE(op.function.program->isInGraph());
  device.isCapturing = true;
  op.check(getRandomIds(200, 300));
  device.isCapturing = false;
  EXPECT_TRUE(op.function.program->isInGraph());
  device.graph.clear();
  EXPECT_FALSE(op.function.program->isInGraph());
}

using DryRun = GpuTest;

TEST_F(DryRun, TooLittleScratchForALaterOpLaunchesNothing) {
  Function function(R"(
    func.func @f(%x: memref<?xi32>, %a: memref<3xi32>, %b: memref<3xi32>) {
      histo.bincount overwrite ins(%x : memref<?xi32>) outs(%a : memref<3xi32>)
      histo.bincount overwrite ins(%x : memref<?xi32>) outs(%b : memref<3xi32>)
          plan #histo.plan<{tier = private}>
      return
    })");
  std::vector<Data> arguments{
      {kI32, {1}}, {kI32, {7, 7, 7}}, {kI32, {7, 7, 7}}};
  HistoCall call{};
  mlir::histo::Gpu::Memory scratch = getGpu()->allocate(16, call);
  call.scratch = scratch.get();
  call.scratchBytes = 4;
  Outcome outcome = function.tryRun(arguments, call);
  EXPECT_PRED_FORMAT2(IsSubstring, "bytes of scratch memory", outcome.message);
  EXPECT_GT(outcome.scratchNeeded, 4);
  EXPECT_EQ(arguments[1].values(), (Values{7, 7, 7}));
}

TEST_F(CAPI, PassesOptionsToRaising) {
  const char *source = R"(
    func.func @f(%w: memref<4xf32>, %ids: memref<4xi32>, %sums: memref<2xf32>) {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      scf.for %i = %c0 to %c4 step %c1 {
        %id = memref.load %ids[%i] : memref<4xi32>
        %bin = arith.index_cast %id : i32 to index
        %weight = memref.load %w[%i] : memref<4xf32>
        %old = memref.load %sums[%bin] : memref<2xf32>
        %new = arith.addf %old, %weight : f32
        memref.store %new, %sums[%bin] : memref<2xf32>
      }
      return
    })";
  options.chip = "sm_90a";
  options.raise = true;
  EXPECT_PRED_FORMAT2(IsSubstring, "not raised",
                      program.compile(source, options).message);
  options.raiseOptions = "reassociate,distinct-arguments";
  EXPECT_TRUE(program.compile(source, options));
  options.raiseOptions = "fast";
  EXPECT_PRED_FORMAT2(IsSubstring, "unknown option 'fast'",
                      program.compile(source, options).message);
}
