//===- Main.cpp - Run the execution tests on one device -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/DynamicLibrary.h"

using llvm::sys::DynamicLibrary;
using mlir::histo::Gpu;

static std::optional<Gpu> gpu;
static DynamicLibrary standIn;

const Gpu *test::getGpu() { return gpu ? &*gpu : nullptr; }

template <typename Function>
static auto callStandIn(const char *name) {
  return reinterpret_cast<Function *>(standIn.getAddressOfSymbol(name))();
}

simulator::Device *test::getSimulator() {
  return standIn.isValid()
             ? callStandIn<simulator::GetDevice>(simulator::kGetDevice)
             : nullptr;
}

int64_t test::countSimulatedAllocations() {
  return callStandIn<simulator::CountAllocations>(simulator::kCountAllocations);
}

/// Gives each test the same device and schedules, whichever ran before it.
class ResetSimulator : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo &) override {
    *test::getSimulator() = {};
    test::getSimulator()->seed =
        static_cast<uint64_t>(GTEST_FLAG_GET(random_seed)) << 32;
  }
};

static int fail(const std::string &message) {
  std::cerr << "error: " << message << '\n';
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  std::string device = argc == 2 ? argv[1] : "";
  if (test::getTiers().empty())
    return fail("$HISTO_TIER names no tier");
  if (device == "--device=cpu")
    return RUN_ALL_TESTS();

  if (device == "--device=simulator") {
    // The runtime then finds it by the driver's name, among what is loaded.
    std::string error;
    standIn = DynamicLibrary::getPermanentLibrary(HISTO_SIMULATOR, &error);
    if (!standIn.isValid())
      return fail(error);
    testing::UnitTest::GetInstance()->listeners().Append(new ResetSimulator);
    // No test can fail the driver's start, which happens once.
    test::getSimulator()->callsBeforeFault = 0;
    if (HistoCall call{}; Gpu::open(call) || call.status != HistoDriverError)
      return fail("a driver that did not start was taken to work");
  } else if (device != "--device=cuda") {
    return fail("use --device=cpu, cuda or simulator, and any --gtest_ flags");
  }
  HistoCall call{};
  gpu = Gpu::open(call);
  if (!gpu)
    return fail(call.message);
  std::cout << "device: " << gpu->name << '\n';
  return RUN_ALL_TESTS();
}
