//===- Layout.cpp - Arrays as a program is told of them -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Layout.h"

#include <algorithm>
#include <stdexcept>

using namespace histo::python;

/// Shorter rows have no use for vector loads.
static constexpr int64_t kShortestRow = 8;

/// In the order of HistoType.
static constexpr const char *kTypeNames[] = {
    "",       "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",
    "uint16", "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};

const char *histo::python::getName(HistoType type) { return kTypeNames[type]; }

HistoType histo::python::getType(std::string_view name) {
  for (int type = HistoF64; type != HistoNoType; --type)
    if (name == kTypeNames[type])
      return static_cast<HistoType>(type);
  throw std::invalid_argument("histo has no such dtype");
}

Layout Layout::dense(HistoType type, Sizes shape) {
  Sizes strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis > 1; --axis)
    strides[axis - 2] =
        strides[axis - 1] * std::max<int64_t>(shape[axis - 1], 1);
  return {type, std::move(shape), std::move(strides)};
}

HistoLayout histo::python::classify(const Layout &array) {
  int64_t dense = 1;
  for (size_t axis = array.shape.size(); axis-- != 0;
       dense *= array.shape[axis])
    if (array.shape[axis] > 1 && array.strides[axis] != dense)
      return array.strides.back() == 1 && array.shape.back() >= kShortestRow
                 ? HistoPaddedRows
                 : HistoStrided;
  return HistoContiguous;
}

Space::Space(const Sizes &shape, uint64_t kept,
             const std::vector<Layout> &arrays)
    : isEmpty(std::count(shape.begin(), shape.end(), 0) != 0) {
  std::vector<Axis> sorted;
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != 1)
      sorted.push_back(
          {shape[axis], static_cast<int>(axis), (kept >> axis & 1) != 0});
  // The order of the samples in memory. A stride of 0 comes first.
  auto getStep = [&](const Axis &axis) {
    return static_cast<uint64_t>(
               std::abs(arrays.front().strides[axis.innermost])) -
           1;
  };
  if (!isEmpty)
    std::sort(sorted.begin(), sorted.end(), [&](const Axis &a, const Axis &b) {
      return std::pair(getStep(a), b.innermost) >
             std::pair(getStep(b), a.innermost);
    });

  for (Axis axis : sorted) {
    auto followsOn = [&](const Layout &array) {
      return array.strides[axes.back().innermost] ==
             array.strides[axis.innermost] * std::max<int64_t>(axis.size, 1);
    };
    if (!axes.empty() && axes.back().isKept == axis.isKept &&
        std::all_of(arrays.begin(), arrays.end(), followsOn)) {
      axis.size *= axes.back().size;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  if (axes.empty())
    axes.push_back({1, -1, false});
}

Layout Space::get(const Layout &array, bool onlyKept) const {
  Layout collapsed{array.type, {}, {}};
  for (const Axis &axis : axes) {
    if (onlyKept && !axis.isKept)
      continue;
    collapsed.shape.push_back(axis.size);
    collapsed.strides.push_back(
        axis.innermost < 0 ? 1 : array.strides[axis.innermost]);
  }
  return isEmpty && !onlyKept ? Layout::dense(array.type, collapsed.shape)
                              : collapsed;
}

void histo::python::broadcast(Layout &array, const Sizes &shape) {
  if (array.shape.empty())
    array = Layout::dense(array.type, Sizes(shape.size(), 1));
  bool fits = array.shape.size() == shape.size();
  for (size_t axis = 0; fits && axis < shape.size(); ++axis) {
    if (array.shape[axis] == 1)
      array.strides[axis] = 0;
    else
      fits = array.shape[axis] == shape[axis];
  }
  if (!fits)
    throw std::invalid_argument("the arrays do not have one shape");
}
