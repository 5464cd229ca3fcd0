//===- Runner.cpp - One framework's arrays on one device ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Module.h"

#include "Interpreter.h"

#include <nanobind/stl/string.h>

#include <algorithm>

namespace nb = nanobind;
using namespace histo::python;

/// A CPU gives arrays with fewer elements than this to one thread, so there is
/// no need to ask for the limit.
static constexpr int64_t kFewElements = 4096;

bool Runner::mayBypass(nb::handle arrays, nb::handle tables) const {
  for (nb::handle given : {arrays, tables})
    for (size_t i = nb::len(given); i-- != 0;)
      if (std::none_of(classes.begin(), classes.end(),
                       [&](nb::handle own) { return given[i].type().is(own); }))
        return false;
  return std::none_of(watchers.begin(), watchers.end(),
                      [](nb::handle isOn) { return nb::bool_(isOn()); });
}

Borrowed Runner::borrow(nb::handle array) const {
  static const nb::handle spanType = nb::type<Span>();
  if (array.type().is(spanType))
    return {nb::cast<const Span &>(array).getView(), nb::borrow(array)};
  return toDLPack.is_none() ? Borrowed::fromNumPy(array)
                            : Borrowed::fromDLPack(toDLPack(array), device);
}

std::vector<Borrowed> Runner::borrowAll(nb::handle arrays) const {
  std::vector<Borrowed> borrowed;
  for (nb::handle array : arrays)
    borrowed.push_back(borrow(array));
  return borrowed;
}

Borrowed Runner::allocate(HistoType type, const int64_t *shape,
                          int32_t rank) const {
  ArrayView view{nullptr, type, rank, shape, nullptr};
  if (empty.is_none())
    return Borrowed::makeNumPy(view);
  nb::object sizes = nb::steal(PyTuple_New(rank)),
             strides = nb::steal(PyTuple_New(rank));
  for (int64_t stride = 1; rank-- != 0;
       stride *= std::max<int64_t>(shape[rank], 1)) {
    PyTuple_SetItem(sizes.ptr(), rank, PyLong_FromLongLong(shape[rank]));
    PyTuple_SetItem(strides.ptr(), rank, PyLong_FromLongLong(stride));
  }
  nb::object made = empty(sizes, strides, dtypes[type - 1]);
  view.data = PyLong_AsVoidPtr(getAddress(made).ptr());
  return {view, std::move(made)};
}

void *Runner::getStream() const {
  return device == kCpu ? nullptr
                        : PyLong_AsVoidPtr(streamGetter(device).ptr());
}

void Runner::start(const Program &program, const std::vector<Borrowed> &arrays,
                   CallWords words, Faults faults, bool isInterruptible) const {
  int64_t largest = 0;
  for (const Borrowed &array : arrays)
    largest = std::max(largest, countElements(array.view));
  bool isSmall = device == kCpu && largest < kFewElements;
  // Getting the GIL back would take longer than such a call.
  bool keepsGil = isSmall && program.options.scalesWithArrays;
  HistoCall call{};
  call.stream = getStream();
  call.isInterrupted = isInterruptible && !keepsGil ? checkSignals : nullptr;
  call.threads = isSmall;
  if (device == kCpu && !isSmall) {
    // The runtime reads that variable itself, if it is given no limit.
    const char *chosen = std::getenv("HISTO_NUM_THREADS");
    call.threads = chosen && *chosen ? 0 : nb::cast<int64_t>(getThreadLimit());
  }
  std::vector<Borrowed> scratch;
  auto allocateScratch = [&](int64_t bytes) {
    runWithGil([&] { scratch.push_back(allocate(HistoU8, &bytes, 1)); });
    return scratch.back().view.data;
  };
  auto run = [&] {
    program.run(getAddresses(arrays), words, call, faults, allocateScratch);
  };
  keepsGil ? run() : runWithoutGil(std::cref(run));

  if (nb::object notes = getNotes(); !notes.is_none())
    notes.attr("append")(nb::make_tuple(
        nb::make_tuple(program.getSource(), program.options.function,
                       program.options.plan, program.options.scratchLimit),
        nb::bytes(words.begin, (words.end - words.begin) * sizeof(int64_t)),
        device));
}
