//===- OlderGlibc.cpp - What LLVM needs of glibc 2.36 ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Debian's LLVM names temporary files with arc4random. With a copy of its own,
// libhisto also loads on glibc 2.35, which is that of Ubuntu 22.04.
//
//===----------------------------------------------------------------------===//

#include <cstdint>
#include <random>

// NOLINTNEXTLINE(readability-identifier-naming): the C library's name.
extern "C" uint32_t arc4random() noexcept { return std::random_device()(); }
