//===- Module.cpp - The extension histo._core -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// histo/_core.pyi documents what this defines.
//
//===----------------------------------------------------------------------===//

#include "Interpreter.h"
#include "Program.h"
#include "Xla.h"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace histo::python;

using Tensor = nb::ndarray<nb::ro>;

/// NumPy's names, in the order of HistoType.
static constexpr const char *kTypeNames[] = {
    "",       "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",
    "uint16", "uint32", "uint64", "float16", "bfloat16", "float32", "float64"};

static int getDevice(const Tensor &tensor) {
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

namespace {
/// Arrays that DLPack has lent.
struct Arrays {
  Arrays(const nb::list &exported, int device) {
    tensors.reserve(exported.size());
    for (nb::handle array : exported) {
      tensors.push_back(nb::cast<Tensor>(array, /*convert=*/false));
      if (tensors.back().size() != 0 && getDevice(tensors.back()) != device)
        throw nb::value_error("the arrays are not all on one device");
    }
  }

  nb::list getAddresses() const {
    nb::list addresses;
    for (const Tensor &tensor : tensors)
      addresses.append(reinterpret_cast<uintptr_t>(tensor.data()));
    return addresses;
  }

  nb::bytes getLayouts() const {
    std::vector<int64_t> words;
    words.reserve(8 * tensors.size());
    for (const Tensor &tensor : tensors) {
      size_t rank = tensor.ndim();
      nb::dlpack::dtype type = tensor.dtype();
      words.insert(words.end(),
                   {type.code, type.bits, static_cast<int64_t>(rank)});
      words.insert(words.end(), tensor.shape_ptr(), tensor.shape_ptr() + rank);
      words.insert(words.end(), tensor.stride_ptr(),
                   tensor.stride_ptr() + rank);
    }
    return nb::bytes(words.data(), words.size() * sizeof(int64_t));
  }

  std::vector<Tensor> tensors;
};
} // namespace

static CallWords toCallWords(const nb::bytes &bytes) {
  const auto *begin = static_cast<const int64_t *>(bytes.data());
  size_t count = bytes.size() / sizeof(int64_t);
  return {begin, begin + count};
}

static void *toPointer(uintptr_t number) {
  return reinterpret_cast<void *>(number); // NOLINT(performance-no-int-to-ptr)
}

static std::vector<void *> toPointers(const nb::list &numbers) {
  std::vector<void *> pointers;
  pointers.reserve(numbers.size());
  for (nb::handle number : numbers)
    pointers.push_back(toPointer(nb::cast<uintptr_t>(number)));
  return pointers;
}

static void run(const Program &program, const nb::list &arrays,
                const nb::bytes &packed, uintptr_t stream, nb::handle allocate,
                int64_t threads, bool marksFaults) {
  std::vector<void *> addresses = toPointers(arrays);
  CallWords words = toCallWords(packed);
  Tensor scratch;
  auto allocateScratch = [&](int64_t bytes) {
    runWithGil([&] { scratch = nb::cast<Tensor>(allocate(bytes)); });
    return const_cast<void *>(scratch.data());
  };
  HistoCall call{};
  call.stream = toPointer(stream);
  call.threads = threads;
  call.isInterrupted = checkSignals;
  call.markFaults = marksFaults;
  runWithoutGil([&] { program.run(addresses, words, call, allocateScratch); });
}

NB_MODULE(_core, m) {
  waitForThreadsAtExit();
  // Frameworks keep programs alive until after the interpreter has ended.
  nb::set_leak_warnings(false);
  nb::exception<CompileError> error(m, "CompileError", PyExc_ValueError);
  m.attr("VERSION") = HISTO_VERSION;
  m.attr("CPU") = kCpu;

  nb::class_<Arrays>(m, "Arrays")
      .def(nb::init<const nb::list &, int>())
      .def("get_addresses", &Arrays::getAddresses)
      .def("get_layouts", &Arrays::getLayouts);

  nb::class_<Parameter>(m, "Parameter")
      .def_prop_ro("dtype", [](Parameter &p) { return kTypeNames[p.type]; })
      .def_ro("is_scalar", &Parameter::isScalar)
      .def_ro("is_result", &Parameter::isResult)
      .def_ro("is_written", &Parameter::isWritten)
      .def_ro("shape", &Parameter::shape);

  nb::class_<Program>(m, "Program")
      .def("__init__",
           [](Program *self, const std::string &source, int device,
              const std::string &function, const std::string &plan,
              bool explain) {
             runWithoutGil([&] {
               new (self) Program(source, device, function, plan, explain);
             });
           })
      .def_ro("remarks", &Program::remarks)
      .def("get_parameters", &Program::getParameters)
      .def_prop_ro("sizes_depend_on_data", &Program::sizesDependOnData)
      .def("get_result_sizes",
           [](const Program &program, const nb::list &arrays,
              const nb::bytes &packed, uintptr_t stream) {
             std::vector<void *> addresses = toPointers(arrays);
             CallWords words = toCallWords(packed);
             std::vector<int64_t> sizes;
             runWithoutGil([&] {
               sizes =
                   program.getResultSizes(addresses, words, toPointer(stream));
             });
             return sizes;
           })
      .def("get_plan",
           [](const Program &program, const nb::bytes &packed,
              uintptr_t stream) {
             CallWords words = toCallWords(packed);
             // Another thread may hold a lock while it waits for the GIL.
             std::string plan;
             runWithoutGil(
                 [&] { plan = program.getPlan(words, toPointer(stream)); });
             return plan;
           })
      .def("run", run);

  m.def("get_xla_cpu_handler", [] { return nb::capsule(getXlaCpuHandler()); });
  m.def("get_xla_cuda_handler",
        [] { return nb::capsule(getXlaCudaHandler()); });
}
