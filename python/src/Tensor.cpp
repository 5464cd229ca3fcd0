//===- Tensor.cpp - Arrays that a framework lends -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tensor.h"

#include "Program.h"

#include <algorithm>

namespace nb = nanobind;
using namespace histo::python;

int histo::python::getDevice(const Tensor &tensor) {
  switch (tensor.device_type()) {
  case nb::device::cpu::value:
  case nb::device::cuda_host::value:
    return kCpu;
  case nb::device::cuda::value:
  case nb::device::cuda_managed::value:
    return tensor.device_id();
  default:
    throw nb::value_error("an array is on neither the CPU nor an NVIDIA GPU");
  }
}

static HistoType getElementType(const Tensor &tensor) {
  using Code = nb::dlpack::dtype_code;
  int bytes = tensor.dtype().bits / 8, step = bytes == 8 ? 3 : bytes / 2;
  switch (static_cast<Code>(tensor.dtype().code)) {
  case Code::Bool:
    return HistoBool;
  case Code::Int:
    return static_cast<HistoType>(HistoI8 + step);
  case Code::UInt:
    return static_cast<HistoType>(HistoU8 + step);
  case Code::Bfloat:
    return HistoBF16;
  case Code::Float:
    return bytes == 2 ? HistoF16 : bytes == 4 ? HistoF32 : HistoF64;
  default:
    throw nb::type_error("histo has no such dtype");
  }
}

Layout histo::python::getLayout(const Tensor &tensor) {
  return {getElementType(tensor),
          {tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()},
          {tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()}};
}

void *histo::python::getAddress(const Tensor &tensor) {
  return const_cast<void *>(tensor.data());
}

bool histo::python::mayOverlap(const Tensor &a, const Tensor &b) {
  auto getSpan = [](const Tensor &tensor) {
    const char *first = static_cast<const char *>(tensor.data()), *last = first;
    for (size_t axis = 0; axis < tensor.ndim(); ++axis)
      (tensor.stride(axis) < 0 ? first : last) +=
          (tensor.shape_ptr()[axis] - 1) * tensor.stride(axis) *
          static_cast<int64_t>(tensor.itemsize());
    return std::pair(first, last + tensor.itemsize());
  };
  return getSpan(a).first < getSpan(b).second &&
         getSpan(b).first < getSpan(a).second;
}

/// Whether it fills its stretch of memory, with its axes in any order.
static bool isDense(const Tensor &tensor) {
  Layout layout = getLayout(tensor);
  Space space(layout.shape, /*kept=*/0, {layout});
  return classify(space.get(layout, /*onlyKept=*/false)) == HistoContiguous;
}

std::optional<Span> Span::cover(std::vector<Tensor> arrays) {
  auto locate = [](const Tensor &array) {
    return reinterpret_cast<uintptr_t>(array.data());
  };
  const Tensor *first = nullptr;
  for (const Tensor &array : arrays) {
    if (!isDense(array) || locate(array) % array.itemsize() != 0)
      return std::nullopt;
    if (array.size() != 0 && (!first || locate(array) < locate(*first)))
      first = &array;
  }
  if (!first)
    return std::nullopt;

  Span span;
  for (const Tensor &array : arrays) {
    size_t bytes = array.size() != 0 ? locate(array) - locate(*first) : 0;
    span.starts.push_back(bytes / array.itemsize());
    span.ends.push_back(span.starts.back() + array.size());
  }
  size_t size = *std::max_element(span.ends.begin(), span.ends.end());
  span.whole = Tensor(first->data(), {size}, /*owner=*/{}, /*strides=*/{},
                      first->dtype(), first->device_type(), first->device_id());
  span.arrays = std::move(arrays);
  return span;
}
