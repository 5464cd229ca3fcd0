//===- Arrays.cpp - Arrays that a framework lends -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"

#include "Program.h"

#include <nanobind/ndarray.h>
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#include <numpy/ndarrayobject.h>

#include <algorithm>
#include <numeric>

namespace nb = nanobind;
using namespace histo::python;
using Code = nb::dlpack::dtype_code;

namespace {
struct TypeInfo {
  const char *name;
  Code code;
  int64_t bytes;
  char numpyKind;
  int numpyType;
};
} // namespace

/// In the order of HistoType.
static constexpr TypeInfo kTypes[] = {
    {"", Code::Int, 0, 0, NPY_NOTYPE},
    {"bool", Code::Bool, 1, 'b', NPY_BOOL},
    {"int8", Code::Int, 1, 'i', NPY_INT8},
    {"int16", Code::Int, 2, 'i', NPY_INT16},
    {"int32", Code::Int, 4, 'i', NPY_INT32},
    {"int64", Code::Int, 8, 'i', NPY_INT64},
    {"uint8", Code::UInt, 1, 'u', NPY_UINT8},
    {"uint16", Code::UInt, 2, 'u', NPY_UINT16},
    {"uint32", Code::UInt, 4, 'u', NPY_UINT32},
    {"uint64", Code::UInt, 8, 'u', NPY_UINT64},
    {"float16", Code::Float, 2, 'f', NPY_FLOAT16},
    {"bfloat16", Code::Bfloat, 2, 0, NPY_NOTYPE},
    {"float32", Code::Float, 4, 'f', NPY_FLOAT32},
    {"float64", Code::Float, 8, 'f', NPY_FLOAT64}};

template <typename Predicate>
static HistoType findType(Predicate matches) {
  const TypeInfo *found =
      std::find_if(std::begin(kTypes), std::end(kTypes), matches);
  if (found == std::end(kTypes))
    throw nb::type_error("histo has no such dtype");
  return static_cast<HistoType>(found - kTypes);
}

const char *histo::python::getName(HistoType type) { return kTypes[type].name; }

HistoType histo::python::getType(std::string_view name) {
  return findType([&](const TypeInfo &type) { return name == type.name; });
}

void histo::python::importNumPy() {
  if (PyArray_ImportNumPyAPI() != 0)
    throw nb::python_error();
}

static nb::object own(PyObject *made) {
  if (!made)
    throw nb::python_error();
  return nb::steal(made);
}

Borrowed Borrowed::makeNumPy(ArrayView view) {
  int type = kTypes[view.type].numpyType;
  nb::object array = own(PyArray_SimpleNew(view.rank, view.shape, type));
  view.data = PyArray_DATA(reinterpret_cast<PyArrayObject *>(array.ptr()));
  return {view, std::move(array)};
}

Borrowed Borrowed::fromNumPy(nb::handle given) {
  auto *array = reinterpret_cast<PyArrayObject *>(given.ptr());
  if (!PyArray_Check(given.ptr()) || !PyArray_ISALIGNED(array) ||
      !PyArray_ISNOTSWAPPED(array))
    return fromNumPy(own(PyArray_FROM_OF(
        given.ptr(), NPY_ARRAY_ALIGNED | NPY_ARRAY_NOTSWAPPED)));
  int64_t bytes = PyArray_ITEMSIZE(array);
  HistoType type = findType([&](const TypeInfo &type) {
    return type.numpyKind == PyArray_DESCR(array)->kind && type.bytes == bytes;
  });
  Borrowed borrowed{{PyArray_DATA(array), type, PyArray_NDIM(array),
                     PyArray_DIMS(array), nullptr},
                    nb::borrow(given)};
  if (PyArray_IS_C_CONTIGUOUS(array))
    return borrowed;
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis)
    borrowed.strides.push_back(PyArray_STRIDE(array, axis) / bytes);
  borrowed.view.strides = borrowed.strides.data();
  return borrowed;
}

Borrowed Borrowed::fromDLPack(nb::object capsule, int device) {
  const auto *tensor = static_cast<const nb::dlpack::dltensor *>(
      PyCapsule_GetPointer(capsule.ptr(), "dltensor"));
  if (!tensor)
    throw nb::python_error();
  HistoType type = findType([&](const TypeInfo &type) {
    return type.code == Code{tensor->dtype.code} &&
           8 * type.bytes == tensor->dtype.bits;
  });
  ArrayView view{static_cast<char *>(tensor->data) + tensor->byte_offset, type,
                 tensor->ndim, tensor->shape, tensor->strides};
  auto [kind, ordinal] = tensor->device;
  if (kind == nb::device::cpu::value || kind == nb::device::cuda_host::value)
    ordinal = kCpu;
  else if (kind != nb::device::cuda::value &&
           kind != nb::device::cuda_managed::value)
    throw nb::value_error("an array is on neither the CPU nor an NVIDIA GPU");
  if (ordinal != device && countElements(view) != 0)
    throw nb::value_error("the arrays are not all on one device");
  return {view, std::move(capsule)};
}

int64_t histo::python::countElements(const ArrayView &array) {
  return std::accumulate(array.shape, array.shape + array.rank, int64_t{1},
                         std::multiplies());
}

std::vector<void *>
histo::python::getAddresses(const std::vector<Borrowed> &arrays) {
  std::vector<void *> addresses(arrays.size());
  for (size_t i = 0; i < arrays.size(); ++i)
    addresses[i] = arrays[i].view.data;
  return addresses;
}

/// Its first byte, and the one after its last.
static std::pair<const char *, const char *> getExtent(const ArrayView &array) {
  int64_t bytes = kTypes[array.type].bytes;
  const char *first = static_cast<const char *>(array.data), *last = first;
  if (!array.strides)
    return {first, first + countElements(array) * bytes};
  for (int axis = 0; axis < array.rank; ++axis)
    (array.strides[axis] < 0 ? first : last) +=
        (array.shape[axis] - 1) * array.strides[axis] * bytes;
  return {first, last + bytes};
}

bool histo::python::canAddInto(const ArrayView &out,
                               const std::vector<Borrowed> &others) {
  int64_t dense = 1;
  for (int axis = out.strides ? out.rank : 0; axis-- != 0;
       dense *= out.shape[axis])
    if (out.shape[axis] > 1 && out.strides[axis] != dense)
      return false;
  return std::none_of(others.begin(), others.end(), [&](const Borrowed &other) {
    return getExtent(other.view).first < getExtent(out).second &&
           getExtent(out).first < getExtent(other.view).second;
  });
}

std::optional<Span> Span::cover(std::vector<Borrowed> arrays) {
  Span span{std::move(arrays)};
  int64_t bytes = kTypes[span.arrays.at(0).view.type].bytes;
  auto locate = [&](void *data) {
    return reinterpret_cast<int64_t>(data) / bytes;
  };
  for (const Borrowed &array : span.arrays) {
    if (!isDense(array.view) ||
        reinterpret_cast<int64_t>(array.view.data) % bytes != 0)
      return std::nullopt;
    if (countElements(array.view) != 0 &&
        (!span.first || array.view.data < span.first))
      span.first = array.view.data;
  }
  for (const Borrowed &array : span.arrays) {
    int64_t size = countElements(array.view);
    span.starts.push_back(
        size != 0 ? locate(array.view.data) - locate(span.first) : 0);
    span.size =
        std::max(span.size, span.ends.emplace_back(span.starts.back() + size));
  }
  return span.first ? std::optional(std::move(span)) : std::nullopt;
}
