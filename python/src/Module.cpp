//===- Module.cpp - The extension histo._native ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// histo/_native.pyi documents what this defines.
//
//===----------------------------------------------------------------------===//

#include "Module.h"

#include "Interpreter.h"
#include "histo/Compiler/Frontends.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;
using namespace histo::python;

static constexpr auto any = nb::arg().none();

static CallWords toWords(const nb::bytes &packed) {
  const auto *begin = static_cast<const int64_t *>(packed.data());
  return {begin, begin + (packed.size() / sizeof(int64_t))};
}

static void definePrograms(nb::module_ &m) {
  using Parameter = const HistoParameter &;
  nb::class_<HistoParameter>(m, "Parameter")
      .def_prop_ro("dtype", [](Parameter p) { return getName(p.type); })
      .def_prop_ro("is_scalar", [](Parameter p) { return p.isScalar != 0; })
      .def_prop_ro("is_result", [](Parameter p) { return p.isResult != 0; })
      .def_prop_ro("is_written", [](Parameter p) { return p.output >= 0; })
      .def_ro("rank", &HistoParameter::rank);

  nb::class_<Program>(m, "Program")
      .def("__init__",
           [](Program *self, const std::string &source,
              const std::string &function, const std::string &plan,
              uint64_t scratchLimit, int device, bool explain) {
             runWithoutGil([&] {
               new (self) Program(
                   source, {device, function, plan, scratchLimit, explain});
             });
           })
      .def_ro("remarks", &Program::remarks)
      .def("get_parameters", &Program::getParameters)
      .def_prop_ro("sizes_depend_on_data", &Program::sizesDependOnData)
      .def("get_plan",
           [](const Program &program, const nb::bytes &packed) {
             CallWords words = toWords(packed);
             // Another thread may hold a lock while it waits for the GIL.
             std::string plan;
             runWithoutGil([&] { plan = program.query(words).plan; });
             return plan;
           })
      .def("get_scratch_bytes",
           [](const Program &program, const nb::bytes &packed) {
             CallWords words = toWords(packed);
             int64_t bytes;
             runWithoutGil([&] { bytes = program.query(words).scratchBytes; });
             return bytes;
           });
}

/// The text that `rewrite` gives with these options of raising, and its
/// remarks.
template <typename Rewrite>
static std::pair<std::string, std::string>
rewriteSource(const std::string &raiseOptions, Rewrite rewrite) {
  std::string said;
  mlir::histo::CompileOptions options;
  options.raise = true;
  options.raiseOptions = raiseOptions;
  options.diagnose = [&](auto, const std::string &line) { said += line; };
  std::optional<std::string> text;
  runWithoutGil([&] { text = rewrite(options); });
  if (!text)
    throw CompileError(said);
  return {*text, said};
}

static void defineFrontends(nb::module_ &m) {
  using namespace mlir::histo;
  using Text = const std::string &;
  m.def("import_source", [](Text source, Text function, Text raiseOptions) {
    return rewriteSource(raiseOptions,
                         [&](CompileOptions &options) {
                           options.function = function;
                           return importSource(source, options);
                         })
        .first;
  });
  m.def("cut_for_xla", [](Text source, const Shape &kept, bool isPartitioned) {
    return rewriteSource("", [&](const CompileOptions &options) {
      return cutForXla(source, options, kept, isPartitioned);
    });
  });
  m.def("resize_cut", [](Text source, const Shape &loops) {
    return rewriteSource("",
                         [&](const CompileOptions &options) {
                           return resizeCut(source, options, loops);
                         })
        .first;
  });
}

static Sizes measure(const Runner &runner, const Program &program,
                     nb::handle arrays, const nb::bytes &packed) {
  std::vector<Borrowed> borrowed = runner.borrowAll(arrays);
  std::vector<void *> addresses = getAddresses(borrowed);
  CallWords words = toWords(packed);
  void *stream = runner.getStream();
  Sizes sizes;
  runWithoutGil(
      [&] { sizes = program.getResultSizes(addresses, words, stream); });
  return sizes;
}

static void defineRunners(nb::module_ &m) {
  using One = nb::object;
  using Many = std::vector<nb::object>;
  nb::class_<Span>(m, "Span")
      .def_ro("starts", &Span::starts)
      .def_ro("ends", &Span::ends);
  nb::class_<Runner>(m, "Runner")
      .def(nb::init<int, One, One, Many, Many, Many, One, One, One, One>(),
           nb::arg(), any, any, any, any, any, any, any, any, any)
      .def("may_bypass", &Runner::mayBypass)
      .def("is_capturing",
           [](const Runner &runner) { return isCapturing(runner.getStream()); })
      .def("empty",
           [](const Runner &runner, const Sizes &shape,
              const std::string &dtype) {
             HistoType type = getType(dtype);
             return runner.allocate(type, shape.data(), shape.size()).owner;
           })
      .def("cover",
           [](const Runner &runner, nb::handle arrays) {
             return Span::cover(runner.borrowAll(arrays));
           })
      .def("call",
           [](const Runner &runner, const Program &program, nb::handle arrays,
              const nb::bytes &words) {
             runner.start(program, runner.borrowAll(arrays), toWords(words),
                          Faults::MarkedWithAssertions,
                          /*isInterruptible=*/true);
           })
      .def("measure", measure);
}

NB_MODULE(_native, m) {
  waitForThreadsAtExit();
  importNumPy();
  // Frameworks keep programs alive until after the interpreter has ended.
  nb::set_leak_warnings(false);
  nb::exception<CompileError> error(m, "CompileError", PyExc_ValueError);
  m.attr("VERSION") = HISTO_VERSION;
  m.attr("CPU") = kCpu;
  nb::enum_<Faults>(m, "Faults", nb::is_arithmetic())
      .value("IGNORED", Faults::Ignored)
      .value("MARKED", Faults::Marked)
      .value("MARKED_WITH_ASSERTIONS", Faults::MarkedWithAssertions)
      .value("RAISED", Faults::Raised);
  m.def("read_ranges", readRanges, any, any, any);
  definePrograms(m);
  defineFrontends(m);
  defineRunners(m);
  definePlans(m);
  defineGates(m);
  defineXlaHandlers(m);
}
