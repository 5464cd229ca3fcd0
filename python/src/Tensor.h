//===- Tensor.h - Arrays that a framework lends -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_TENSOR_H
#define HISTO_PYTHON_SRC_TENSOR_H

#include "Layout.h"

#include <nanobind/ndarray.h>

#include <optional>

namespace histo::python {

using Tensor = nanobind::ndarray<nanobind::ro>;

/// A GPU's ordinal, or kCpu.
int getDevice(const Tensor &tensor);
Layout getLayout(const Tensor &tensor);
void *getAddress(const Tensor &tensor);

/// Whether the stretches of memory that two arrays span meet.
bool mayOverlap(const Tensor &a, const Tensor &b);

/// Arrays of one type, as stretches of a long one that has gaps between them.
struct Span {
  /// Gives nothing if they are all empty, or if one has gaps of its own.
  static std::optional<Span> cover(std::vector<Tensor> arrays);

  Tensor whole;
  /// In elements, for each array.
  Sizes starts, ends;
  std::vector<Tensor> arrays;
};

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_TENSOR_H
