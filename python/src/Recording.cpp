//===- Recording.cpp - A launch that can run again ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Recording.h"

namespace nb = nanobind;
using namespace histo::python;

Recording::Recording(nb::object owner, const Runner &runner,
                     const Program &program,
                     const std::vector<Borrowed> &arrays, Sizes words)
    : owner(std::move(owner)), runner(runner), program(program),
      words(std::move(words)) {
  for (const Borrowed &array : arrays) {
    auto [data, type, rank, shape, strides] = array.view;
    layouts.push_back({type, Sizes(shape, shape + rank),
                       strides ? Sizes(strides, strides + rank) : Sizes()});
  }
}

bool Recording::replay(const std::vector<void *> &addresses) const {
  auto view = [&](size_t i) {
    const auto &[type, shape, strides] = layouts[i];
    return ArrayView{addresses.at(i), type, static_cast<int32_t>(shape.size()),
                     shape.data(), strides.empty() ? nullptr : strides.data()};
  };
  std::vector<Borrowed> arrays;
  arrays.reserve(layouts.size());
  for (size_t i = 0; i + 1 < layouts.size(); ++i)
    arrays.push_back({view(i), {}});
  ArrayView out = view(arrays.size());
  if (!canAddInto(out, arrays))
    return false;
  arrays.push_back({out, {}});
  runner.start(program, arrays, {words.data(), words.data() + words.size()},
               Faults::Ignored, /*isInterruptible=*/false);
  return true;
}
