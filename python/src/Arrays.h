//===- Arrays.h - Arrays that a framework lends -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_ARRAYS_H
#define HISTO_PYTHON_SRC_ARRAYS_H

#include "histo/Builder/Launch.h"

#include <nanobind/nanobind.h>

#include <optional>

namespace histo::python {

using mlir::histo::ArrayView;
using Sizes = std::vector<int64_t>;

/// Loads NumPy's C API.
void importNumPy();

/// NumPy's name for a type, and the reverse. That of no type is empty.
const char *getName(HistoType type);
HistoType getType(std::string_view name);

/// A view of an array, and what keeps that valid.
struct Borrowed {
  /// Copies an array only if it is misaligned, or in the other byte order.
  static Borrowed fromNumPy(nanobind::handle array);
  /// A new one with the type and the shape of `view`.
  static Borrowed makeNumPy(ArrayView view);
  /// Refuses an array that is on another device.
  static Borrowed fromDLPack(nanobind::object capsule, int device);

  ArrayView view;
  nanobind::object owner;
  Sizes strides = {};
};

int64_t countElements(const ArrayView &array);
std::vector<void *> getAddresses(const std::vector<Borrowed> &arrays);

/// Whether `out` is contiguous, and apart from all of `others` in memory.
bool canAddInto(const ArrayView &out, const std::vector<Borrowed> &others);

/// Arrays of one type, as stretches of a long one that has gaps between them.
struct Span {
  /// Gives nothing if they are all empty, or if one has gaps of its own.
  static std::optional<Span> cover(std::vector<Borrowed> arrays);
  ArrayView getView() const {
    return {first, arrays.front().view.type, 1, &size, nullptr};
  }

  std::vector<Borrowed> arrays;
  void *first = nullptr;
  /// All these are in elements.
  int64_t size = 0;
  Sizes starts = {}, ends = {};
};

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_ARRAYS_H
