//===- Kind.cpp - The kind of a call --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Kind.h"

#include <nanobind/stl/string_view.h>

#include <string>

namespace nb = nanobind;

/// A longer list holds samples or edges, and not bins or bounds.
static constexpr size_t kLongestList = 8;

namespace {
/// Parts a call's arguments into its arrays, its floats and its kind.
struct Splitter {
  /// False if the call has no kind.
  bool add(nb::handle value, int depth = 0);
  bool addArray(nb::handle array);
  template <typename Plain>
  void append(char tag, Plain value) {
    kind.push_back(tag);
    kind.append(reinterpret_cast<const char *>(&value),
                sizeof(Plain)); // NOLINT(bugprone-sizeof-expression)
  }

  std::string kind;
  nb::list arrays, floats, types;
  nb::object shape;
};
} // namespace

bool Splitter::addArray(nb::handle array) {
  static const nb::handle kShape = nb::str("shape").release(),
                          kDtypeName = nb::str("dtype").release();
  nb::object dtype = nb::getattr(array, kDtypeName, nb::handle()),
             sizes = nb::getattr(array, kShape, nb::handle());
  // A dtype, or a type that stands for one.
  if (PyType_Check(array.ptr()) || (!dtype && nb::hasattr(array, "itemsize") &&
                                    !PyObject_CheckBuffer(array.ptr()))) {
    kind.push_back('d');
    types.append(array);
    return true;
  }
  if (!dtype || !sizes || !PyTuple_Check(sizes.ptr()))
    return false;
  for (nb::handle size : sizes)
    if (!PyLong_CheckExact(size.ptr()))
      return false;
  // The samples' sizes matter only as far as which types can hold a count.
  if (!shape) {
    shape = sizes;
    uint64_t count = 1;
    for (nb::handle size : sizes)
      count *= nb::cast<uint64_t>(size);
    append('r', nb::len(sizes));
    for (uint64_t number : {count, count - 1})
      append('n', number ? __builtin_clzll(number) : 64);
  }
  kind.push_back('a');
  if (!shape.equal(sizes)) {
    append('r', nb::len(sizes));
    for (nb::handle size : sizes)
      append('n', nb::cast<int64_t>(size));
  }
  arrays.append(array);
  types.append(array.type());
  types.append(dtype);
  return true;
}

bool Splitter::add(nb::handle value, int depth) {
  PyObject *object = value.ptr();
  int overflows = 0;
  if (value.is_none() || PyBool_Check(object)) {
    append('c', object);
  } else if (PyLong_CheckExact(object)) {
    append('i', PyLong_AsLongLongAndOverflow(object, &overflows));
  } else if (PyFloat_CheckExact(object)) {
    // Bounds of 0 and 0 ask for another range.
    double number = PyFloat_AsDouble(object);
    append('f', number == 0 ? number : 1);
    if (number != 0)
      floats.append(value);
  } else if (PyUnicode_CheckExact(object)) {
    std::string_view text;
    if (!nb::try_cast(value, text))
      return false;
    append('s', text.size());
    kind += text;
  } else if (PyTuple_CheckExact(object) || PyList_CheckExact(object)) {
    append('l', nb::len(value));
    if (nb::len(value) > kLongestList || depth > 2)
      return false;
    for (nb::handle item : value)
      if (!add(item, depth + 1))
        return false;
  } else {
    return addArray(value);
  }
  return overflows == 0;
}

nb::object histo::python::splitCall(nb::handle function, const nb::tuple &args,
                                    const nb::dict &keywords) {
  Splitter splitter;
  splitter.kind.reserve(128);
  // Among keywords, there is no telling which array holds the samples.
  if (args.empty())
    splitter.shape = nb::none();
  for (nb::handle value : args)
    if (!splitter.add(value))
      return nb::none();
  splitter.kind.push_back('k');
  for (auto [name, value] : keywords)
    if (!splitter.add(name) || !splitter.add(value))
      return nb::none();
  if (splitter.arrays.empty())
    return nb::none();
  splitter.types.append(function);
  splitter.types.append(nb::bytes(splitter.kind.data(), splitter.kind.size()));
  return nb::make_tuple(nb::tuple(splitter.types), splitter.arrays,
                        splitter.floats);
}
