//===- Runner.cpp - One framework's arrays on one device ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Runner.h"

#include "Interpreter.h"

#include <nanobind/stl/string.h>

#include <algorithm>

namespace nb = nanobind;
using namespace histo::python;

/// A CPU gives arrays with fewer elements than this to one thread, so there is
/// no need to ask for the limit.
static constexpr int64_t kFewElements = 4096;

Borrowed Runner::borrow(nb::handle array) const {
  static const nb::handle spanType = nb::type<Span>();
  if (array.type().is(spanType))
    return {nb::cast<const Span &>(array).getView(), nb::borrow(array)};
  return exporter.is_none() ? Borrowed::fromNumPy(array)
                            : Borrowed::fromDLPack(exporter(array), device);
}

std::vector<Borrowed> Runner::borrowAll(nb::handle arrays) const {
  std::vector<Borrowed> borrowed;
  for (nb::handle array : arrays)
    borrowed.push_back(borrow(array));
  return borrowed;
}

nb::object Runner::allocate(HistoType type, const int64_t *shape,
                            size_t rank) const {
  if (allocator.is_none())
    return makeNumPy(type, shape, rank);
  nb::object sizes = nb::steal(PyTuple_New(rank)),
             strides = nb::steal(PyTuple_New(rank));
  for (int64_t stride = 1; rank-- != 0;
       stride *= std::max<int64_t>(shape[rank], 1)) {
    PyTuple_SetItem(sizes.ptr(), rank, PyLong_FromLongLong(shape[rank]));
    PyTuple_SetItem(strides.ptr(), rank, PyLong_FromLongLong(stride));
  }
  return allocator(sizes, strides, getName(type));
}

void *Runner::getStream() const {
  return device == kCpu ? nullptr
                        : PyLong_AsVoidPtr(streamGetter(device).ptr());
}

void Runner::start(const Program &program, const std::vector<Borrowed> &arrays,
                   CallWords words, Faults faults, bool isInterruptible) const {
  std::vector<void *> addresses(arrays.size());
  int64_t largest = 0;
  for (size_t i = 0; i < arrays.size(); ++i) {
    addresses[i] = arrays[i].view.data;
    largest = std::max(largest, countElements(arrays[i].view));
  }
  HistoCall call{};
  call.stream = getStream();
  call.isInterrupted = isInterruptible ? checkSignals : nullptr;
  if (device == kCpu && largest < kFewElements) {
    call.threads = 1;
  } else if (device == kCpu) {
    // The runtime reads that variable itself, if it is given no limit.
    const char *chosen = std::getenv("HISTO_NUM_THREADS");
    call.threads = chosen && *chosen ? 0 : nb::cast<int64_t>(getThreadLimit());
  }
  std::vector<Borrowed> scratch;
  auto allocateScratch = [&](int64_t bytes) {
    runWithGil(
        [&] { scratch.push_back(borrow(allocate(HistoU8, &bytes, 1))); });
    return scratch.back().view.data;
  };
  auto run = [&] {
    program.run(addresses, words, call, faults, allocateScratch);
  };
  runWithoutGil(std::cref(run));

  if (nb::object notes = getNotes(); !notes.is_none())
    notes.attr("append")(nb::make_tuple(
        nb::make_tuple(program.getSource(), program.options.function,
                       program.options.plan, program.options.scratchLimit),
        nb::bytes(words.begin, (words.end - words.begin) * sizeof(int64_t)),
        device));
}
