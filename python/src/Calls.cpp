//===- Calls.cpp - The path of an eager call ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Calls.h"

#include "Interpreter.h"
#include "Job.h"
#include "Kind.h"
#include "Program.h"
#include "Tensor.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstring>

namespace nb = nanobind;
using namespace histo::python;

static nb::tuple toTuple(const Sizes &sizes) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(sizes.size()));
  for (size_t i = 0; i < sizes.size(); ++i)
    PyTuple_SetItem(tuple.ptr(), i, PyLong_FromLongLong(sizes[i]));
  return tuple;
}

static nb::bytes pack(const Sizes &words) {
  return nb::bytes(words.data(), words.size() * sizeof(int64_t));
}

static nb::bytes pack(std::string_view text) {
  return nb::bytes(text.data(), text.size());
}

/// All that a Launch takes from its operands.
static Sizes getSignature(const std::vector<Tensor> &tensors,
                          nb::handle bounds) {
  Sizes words;
  words.reserve(32);
  for (const Tensor &tensor : tensors) {
    words.push_back(tensor.ndim() << 16 | tensor.dtype().code << 8 |
                    tensor.dtype().bits);
    for (size_t axis = 0; axis < tensor.ndim(); ++axis)
      words.insert(words.end(),
                   {tensor.shape_ptr()[axis], tensor.stride(axis)});
  }
  for (size_t i = 0, count = nb::len(bounds); i < count; ++i) {
    auto bound = nb::cast<double>(bounds[i]);
    std::memcpy(&words.emplace_back(), &bound, sizeof(bound));
  }
  return words;
}

namespace {
/// A launch, with what it was made from and all that it needs to start.
struct ReadyLaunch {
  nb::object job;
  Sizes signature;
  Launch launch;
  nb::object resultShape, resultType;
  std::shared_ptr<const Program> program;
};

/// The last launch of one step of a prepared call. In a loop, the next is
/// usually the same.
struct LastLaunch {
  /// Shared, as another thread may replace it while this one lacks the GIL.
  std::shared_ptr<const ReadyLaunch> ready;
};

/// Runs programs on one framework's arrays on one device.
class Runner {
public:
  Runner(int device, nb::object exporter, nb::object allocator,
         nb::object streamGetter, nb::object threadGetter)
      : device(device), exporter(std::move(exporter)),
        allocator(std::move(allocator)), streamGetter(std::move(streamGetter)),
        threadGetter(std::move(threadGetter)) {}

  nb::object run(nb::handle job, nb::handle arrays, nb::handle tables,
                 nb::handle bounds, bool marksFaults, nb::handle out,
                 nb::handle noted, LastLaunch *last) const;
  void call(const Program &program, nb::handle arrays,
            const nb::bytes &words) const;
  Sizes measure(const Program &program, nb::handle arrays,
                const nb::bytes &words) const;
  nb::tuple getStrides(nb::handle array) const {
    return toTuple(getLayout(borrow(array)).strides);
  }
  std::optional<Span> cover(nb::handle arrays) const {
    std::vector<Tensor> tensors;
    borrowAll(arrays, tensors);
    return Span::cover(std::move(tensors));
  }

private:
  Tensor borrow(nb::handle array) const;
  /// Appends to `tensors`, and returns the addresses.
  std::vector<void *> borrowAll(nb::handle arrays,
                                std::vector<Tensor> &tensors) const;
  void *getStream() const;
  std::shared_ptr<const ReadyLaunch>
  makeReady(nb::handle job, const std::vector<Tensor> &tensors, size_t tables,
            nb::handle bounds, bool accumulates) const;
  void start(const Program &program, const std::vector<void *> &addresses,
             CallWords words, bool marksFaults, bool isInterruptible) const;

  int device;
  nb::object exporter, allocator, streamGetter, threadGetter;
};
} // namespace

Tensor Runner::borrow(nb::handle array) const {
  if (nb::isinstance<Span>(array))
    return nb::cast<const Span &>(array).whole;
  auto tensor =
      nb::cast<Tensor>(exporter.is_none() ? nb::borrow(array) : exporter(array),
                       /*convert=*/false);
  if (tensor.size() != 0 && getDevice(tensor) != device)
    throw nb::value_error("the arrays are not all on one device");
  return tensor;
}

std::vector<void *> Runner::borrowAll(nb::handle arrays,
                                      std::vector<Tensor> &tensors) const {
  std::vector<void *> addresses;
  for (nb::handle array : arrays)
    addresses.push_back(getAddress(tensors.emplace_back(borrow(array))));
  return addresses;
}

void *Runner::getStream() const {
  return device == kCpu
             ? nullptr
             : PyLong_AsVoidPtr(nb::int_(streamGetter(device)).ptr());
}

void Runner::start(const Program &program, const std::vector<void *> &addresses,
                   CallWords words, bool marksFaults,
                   bool isInterruptible) const {
  HistoCall call{};
  call.stream = getStream();
  if (device == kCpu) {
    // The runtime reads that variable itself, if it is given no limit.
    const char *chosen = std::getenv("HISTO_NUM_THREADS");
    call.threads = chosen && *chosen ? 0 : nb::cast<int64_t>(threadGetter());
  }
  call.isInterrupted = isInterruptible ? checkSignals : nullptr;
  call.markFaults = marksFaults;
  Tensor scratch;
  auto allocateScratch = [&](int64_t bytes) {
    runWithGil([&] { scratch = borrow(allocator(toTuple({bytes}), "uint8")); });
    return getAddress(scratch);
  };
  runWithoutGil([&] { program.run(addresses, words, call, allocateScratch); });
}

std::shared_ptr<const ReadyLaunch>
Runner::makeReady(nb::handle job, const std::vector<Tensor> &tensors,
                  size_t tables, nb::handle bounds, bool accumulates) const {
  std::vector<Layout> layouts(tensors.size());
  std::transform(tensors.begin(), tensors.end(), layouts.begin(), getLayout);
  Launch launch(job, std::move(layouts), tables, bounds, accumulates);
  std::shared_ptr<const Program> program;
  runWithoutGil([&] { program = findProgram(launch.getKind(), device); });
  nb::tuple shape = toTuple(launch.resultShape);
  nb::str type(getName(launch.descriptors.front().totalType));
  return std::make_shared<const ReadyLaunch>(
      ReadyLaunch{nb::borrow(job), getSignature(tensors, bounds),
                  std::move(launch), shape, type, program});
}

nb::object Runner::run(nb::handle job, nb::handle arrays, nb::handle tables,
                       nb::handle bounds, bool marksFaults, nb::handle out,
                       nb::handle noted, LastLaunch *last) const {
  std::vector<Tensor> tensors;
  tensors.reserve(nb::len(arrays) + nb::len(tables));
  for (nb::handle group : {arrays, tables})
    for (size_t i = 0, count = nb::len(group); i < count; ++i)
      tensors.push_back(borrow(group[i]));
  std::shared_ptr<const ReadyLaunch> ready = last ? last->ready : nullptr;
  if (!ready || !ready->job.equal(job) ||
      ready->signature != getSignature(tensors, bounds))
    ready = makeReady(job, tensors, nb::len(tables), bounds, !out.is_none());
  if (last)
    last->ready = ready;
  const Launch &launch = ready->launch;

  nb::object result = out.is_none()
                          ? allocator(ready->resultShape, ready->resultType)
                          : nb::borrow(out);
  Tensor written = borrow(result);
  if (!out.is_none()) {
    Layout given = getLayout(written);
    if (given.type != launch.descriptors.front().totalType ||
        given.shape != launch.resultShape ||
        classify(given) != HistoContiguous ||
        std::any_of(tensors.begin(), tensors.end(), [&](const Tensor &read) {
          return mayOverlap(read, written);
        }))
      return nb::none();
  }
  std::vector<void *> addresses;
  addresses.reserve(launch.order.size() + 1);
  for (size_t operand : launch.order)
    addresses.push_back(getAddress(tensors[operand]));
  addresses.push_back(getAddress(written));

  for (const HistoDescriptor &dimension : launch.descriptors)
    marksFaults |= dimension.bounds == HistoArrayBounds;
  // An interruption would leave `out` half written.
  start(*ready->program, addresses,
        {launch.words.data(), launch.words.data() + launch.words.size()},
        marksFaults, /*isInterruptible=*/out.is_none());
  if (!noted.is_none())
    noted.attr("append")(
        nb::make_tuple(pack(launch.getKind()), pack(launch.words), device));
  return result;
}

void Runner::call(const Program &program, nb::handle arrays,
                  const nb::bytes &words) const {
  std::vector<Tensor> tensors;
  start(program, borrowAll(arrays, tensors),
        CallWords::of(words.data(), words.size()),
        /*marksFaults=*/true, /*isInterruptible=*/true);
}

Sizes Runner::measure(const Program &program, nb::handle arrays,
                      const nb::bytes &packed) const {
  std::vector<Tensor> tensors;
  std::vector<void *> addresses = borrowAll(arrays, tensors);
  CallWords words = CallWords::of(packed.data(), packed.size());
  void *stream = getStream();
  Sizes sizes;
  runWithoutGil(
      [&] { sizes = program.getResultSizes(addresses, words, stream); });
  return sizes;
}

static nb::tuple
prepare(nb::handle job,
        const std::vector<std::tuple<std::string_view, Sizes>> &forms,
        size_t tables) {
  std::vector<Layout> layouts;
  layouts.reserve(forms.size());
  for (const auto &[dtype, shape] : forms)
    layouts.push_back(Layout::dense(getType(dtype), shape));
  Launch launch(job, std::move(layouts), tables, nb::tuple(),
                /*accumulates=*/false);
  return nb::make_tuple(pack(launch.getKind()), pack(launch.words),
                        launch.order);
}

/// `places` is a place among the values, a float that stands for itself, or a
/// nest of tuples and lists of them.
static nb::object pick(nb::handle places, const nb::list &values) {
  if (PyLong_CheckExact(places.ptr()))
    return values[nb::cast<size_t>(places)];
  if (PyFloat_CheckExact(places.ptr()))
    return nb::borrow(places);
  bool isList = PyList_CheckExact(places.ptr());
  auto count = static_cast<Py_ssize_t>(nb::len(places));
  nb::object picked = nb::steal((isList ? PyList_New : PyTuple_New)(count));
  for (Py_ssize_t i = 0; i < count; ++i)
    (isList ? PyList_SetItem : PyTuple_SetItem)(
        picked.ptr(), i, pick(places[i], values).release().ptr());
  return picked;
}

/// Takes a step of a prepared call, and appends what it gives to `values`.
/// False if the call turns out to be unlike the one that was prepared.
static bool take(nb::handle step, const Runner &runner, nb::list &values) {
  nb::object task = step[0], operands = pick(step[1], values);
  if (PyTuple_Check(task.ptr())) {
    nb::object bins = step[2];
    if (!bins.is_none())
      task = replaceBins(task, pick(bins, values));
    values.append(runner.run(task, operands[0], operands[1], operands[2],
                             /*marksFaults=*/false, nb::none(), nb::none(),
                             nb::cast<LastLaunch *>(step[3])));
    return true;
  }
  nb::object given = nb::steal(PyObject_CallObject(task.ptr(), operands.ptr()));
  if (!given)
    throw nb::python_error();
  if (PyList_CheckExact(given.ptr()))
    values.extend(given);
  else
    values.append(given);
  return !given.is_none();
}

/// See histo/_prepared.py.
static nb::object repeat(const nb::dict &calls, nb::handle function,
                         const nb::tuple &args, const nb::dict &keywords) {
  nb::object split = splitCall(function, args, keywords);
  nb::object byBackend =
      split.is_none() ? split : calls.get(split[0], nb::none());
  if (byBackend.is_none())
    return nb::none();
  auto values = nb::borrow<nb::list>(split[1]);
  // A copy, as other threads may change it meanwhile.
  for (nb::handle prepared : nb::borrow<nb::dict>(byBackend).values()) {
    if (prepared.is_none() || !nb::cast<bool>(prepared[0](values)))
      continue;
    values.extend(split[2]);
    const auto &runner = nb::cast<const Runner &>(prepared[1]);
    nb::object steps = prepared[2], results = prepared[3];
    for (nb::handle step : steps)
      if (!take(step, runner, values))
        return nb::none();
    return pick(results, values);
  }
  return nb::none();
}

void histo::python::defineCalls(nb::module_ &module) {
  auto any = nb::arg().none();
  nb::class_<Span>(module, "Span")
      .def_ro("starts", &Span::starts)
      .def_ro("ends", &Span::ends);
  nb::class_<LastLaunch>(module, "LastLaunch").def(nb::init<>());
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<int, nb::object, nb::object, nb::object, nb::object>(),
           nb::arg(), any, any, any, any)
      .def("run", &Runner::run, any, any, any, any, nb::arg(), any, any,
           nb::arg().none() = nb::none())
      .def("call", &Runner::call)
      .def("cover", &Runner::cover)
      .def("measure", &Runner::measure)
      .def("get_strides", &Runner::getStrides);
  module.def("prepare", prepare);
  module.def("split_call", splitCall);
  module.def("repeat", repeat);
}
