//===- Main.cpp - Choose the device and run the tests ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

using mlir::histo::Gpu;

static std::optional<Gpu> gpu;

const Gpu *test::getGpu() { return gpu ? &*gpu : nullptr; }

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  std::string device = argc == 2 ? argv[1] : "";
  if (device == "--device=cuda") {
    HistoCall call{};
    gpu = Gpu::open(call);
    if (!gpu) {
      std::cerr << "error: " << call.message << '\n';
      return EXIT_FAILURE;
    }
    std::cout << "device: " << gpu->name << '\n';
  } else if (device != "--device=cpu") {
    std::cerr << "usage: " << argv[0] << " --device=cpu|cuda [--gtest_...]\n";
    return EXIT_FAILURE;
  }
  return RUN_ALL_TESTS();
}
