//===- Module.cpp - The extension histo._core -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// histo/_core.pyi documents what this defines.
//
//===----------------------------------------------------------------------===//

#include "Calls.h"
#include "Interpreter.h"
#include "Layout.h"
#include "Program.h"
#include "Xla.h"

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace histo::python;

NB_MODULE(_core, m) {
  waitForThreadsAtExit();
  // Frameworks keep programs alive until after the interpreter has ended.
  nb::set_leak_warnings(false);
  nb::exception<CompileError> error(m, "CompileError", PyExc_ValueError);
  m.attr("VERSION") = HISTO_VERSION;
  m.attr("CPU") = kCpu;

  nb::class_<Parameter>(m, "Parameter")
      .def_prop_ro("dtype", [](Parameter &p) { return getName(p.type); })
      .def_ro("is_scalar", &Parameter::isScalar)
      .def_ro("is_result", &Parameter::isResult)
      .def_ro("is_written", &Parameter::isWritten)
      .def_ro("shape", &Parameter::shape);

  nb::class_<Program>(m, "Program")
      .def("__init__",
           [](Program *self, nb::handle given, int device,
              const std::string &function, const std::string &plan,
              bool explain) {
             Source source{"", nb::isinstance<nb::bytes>(given)};
             if (source.isDescribed)
               source.text.assign(nb::bytes(given).c_str(), nb::len(given));
             else
               source.text = nb::cast<std::string>(given);
             runWithoutGil([&] {
               new (self) Program(source, device, function, plan, explain);
             });
           })
      .def_ro("remarks", &Program::remarks)
      .def_prop_ro("source", &Program::getSource)
      .def("get_parameters", &Program::getParameters)
      .def_prop_ro("sizes_depend_on_data", &Program::sizesDependOnData)
      .def("get_plan", [](const Program &program, const nb::bytes &packed) {
        CallWords words = CallWords::of(packed.data(), packed.size());
        // Another thread may hold a lock while it waits for the GIL.
        std::string plan;
        runWithoutGil([&] { plan = program.getPlan(words); });
        return plan;
      });

  defineCalls(m);
  m.def("get_xla_cpu_handler", [] { return nb::capsule(getXlaCpuHandler()); });
  m.def("get_xla_cuda_handler",
        [] { return nb::capsule(getXlaCudaHandler()); });
}
