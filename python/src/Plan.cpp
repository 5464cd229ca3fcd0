//===- Plan.cpp - A request that is ready to launch -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Module.h"

#include "Interpreter.h"
#include "Recording.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <list>

namespace nb = nanobind;
using namespace histo::python;
using namespace mlir::histo;

/// The tiers of a count weigh their scratch memory against the usual limit. The
/// other ops may need as much as their input, and the framework is their limit.
static uint64_t getScratchLimit(const Request &request) {
  return std::holds_alternative<CountRequest>(request) ? 0 : uint64_t{1} << 60;
}

static void check(const char *fault) {
  if (fault)
    throw nb::value_error(fault);
}

namespace {
/// The state of one call. Its vectors would take longer to allocate than a
/// small histogram takes on a CPU, so later calls reuse them.
struct Workspace {
  std::vector<Borrowed> arrays;
  RequestOperands operands;
  RequestLaunch launch;
};

/// See histo/_native.pyi.
class Plan {
public:
  Plan(nb::handle runner, nb::handle request, Faults faults,
       nb::object needsStages, nb::object fallback)
      : owner(nb::borrow(runner)), runner(nb::cast<const Runner &>(runner)),
        request(toRequest(request)),
        batch(nb::cast<Sizes>(request.attr("batch"))), faults(faults),
        needsStages(std::move(needsStages)), fallback(std::move(fallback)) {}

  Plan(const Plan &) = delete;

  nb::object run(nb::handle arrays, nb::handle sizes, nb::handle numbers,
                 nb::handle tables) {
    if (!runner.mayBypass(arrays, tables) ||
        (!needsStages.is_none() && needsStages(arrays, tables).is(Py_True)))
      return fallback(arrays, sizes, numbers, tables);
    return launch(arrays, sizes, numbers, tables, faults, nb::none());
  }
  nb::object launch(nb::handle arrays, nb::handle sizes, nb::handle numbers,
                    nb::handle tables, Faults faults, nb::handle out);
  nb::object record(nb::handle arrays, nb::handle sizes, nb::handle out);

private:
  /// Fills the workspace, with the results last. Fails if it cannot add into
  /// `out`.
  bool bind(Workspace &workspace, nb::handle arrays, nb::handle sizes,
            nb::handle numbers, nb::handle tables, nb::handle out) const;
  const Program &getProgram(const Forms &forms);

  nb::object owner;
  const Runner &runner;
  const Request request;
  const Sizes batch;
  const Faults faults;
  nb::object needsStages, fallback;
  /// One for each combination of dtypes and layouts that has been met.
  std::list<std::pair<Forms, std::unique_ptr<Program>>> programs;
  Workspace spare;
};
} // namespace

const Program &Plan::getProgram(const Forms &forms) {
  for (const auto &[own, program] : programs)
    if (own == forms)
      return *program;
  Program::Options options{runner.device, "", "", getScratchLimit(request)};
  options.scalesWithArrays = true;
  std::unique_ptr<Program> program;
  runWithoutGil(
      [&] { program = std::make_unique<Program>(request, forms, options); });
  return *programs.emplace_back(forms, std::move(program)).second;
}

bool Plan::bind(Workspace &workspace, nb::handle arrays, nb::handle sizes,
                nb::handle numbers, nb::handle tables, nb::handle out) const {
  std::vector<Borrowed> &borrowed = workspace.arrays;
  RequestOperands &operands = workspace.operands;
  RequestLaunch &launch = workspace.launch;
  auto read = [](auto &values, nb::handle sequence, auto convert) {
    values.resize(nb::len(sequence));
    for (size_t i = 0; i < values.size(); ++i)
      values[i] = convert(sequence[i]);
  };
  auto borrow = [&](nb::handle array) {
    return borrowed.emplace_back(runner.borrow(array)).view;
  };
  read(operands.arrays, arrays, borrow);
  read(operands.tables, tables, borrow);
  read(operands.sizes, sizes,
       [](nb::handle size) { return nb::cast<int64_t>(size); });
  read(operands.numbers, numbers,
       [](nb::handle number) { return nb::cast<double>(number); });
  operands.batch = batch;
  operands.accumulates = !out.is_none();
  operands.isOnGpu = runner.device != kCpu;
  check(launch.bind(request, operands));

  size_t inputs = borrowed.size();
  for (auto [type, first, rank] : launch.results) {
    const int64_t *shape = launch.resultSizes.data() + first;
    if (out.is_none() || borrowed.size() > inputs) {
      borrowed.push_back(runner.allocate(type, shape, rank));
      continue;
    }
    Borrowed totals = runner.borrow(out);
    const ArrayView &view = totals.view;
    if (view.type != type || !canAddInto(view, borrowed) ||
        !std::equal(shape, shape + rank, view.shape, view.shape + view.rank))
      return false;
    borrowed.push_back(std::move(totals));
  }
  return true;
}

nb::object Plan::launch(nb::handle arrays, nb::handle sizes, nb::handle numbers,
                        nb::handle tables, Faults faults, nb::handle out) {
  // A call that begins before this one ends finds an empty spare.
  Workspace workspace = std::move(spare);
  if (!bind(workspace, arrays, sizes, numbers, tables, out))
    return nb::none();
  std::vector<Borrowed> &borrowed = workspace.arrays;
  const RequestLaunch &launch = workspace.launch;
  // An interruption would leave `out` half written.
  const Sizes &words = launch.words;
  runner.start(getProgram(launch.forms), borrowed,
               {words.data(), words.data() + words.size()}, faults,
               /*isInterruptible=*/out.is_none());

  size_t count = launch.results.size(), inputs = borrowed.size() - count;
  auto getResult = [&](size_t i) {
    return i == 0 && !out.is_none() ? nb::borrow(out)
                                    : borrowed[inputs + i].owner;
  };
  nb::object results =
      count == 1 ? getResult(0) : nb::steal(PyTuple_New(count));
  for (size_t i = 0; count > 1 && i < count; ++i)
    PyTuple_SetItem(results.ptr(), i, getResult(i).release().ptr());
  borrowed.clear();
  spare = std::move(workspace);
  return results;
}

nb::object Plan::record(nb::handle arrays, nb::handle sizes, nb::handle out) {
  Workspace workspace;
  if (!bind(workspace, arrays, sizes, nb::tuple(), nb::tuple(), out))
    return nb::none();
  return nb::cast(Recording(nb::find(this), runner,
                            getProgram(workspace.launch.forms),
                            workspace.arrays, workspace.launch.words));
}

/// The dtype and the shape of a contiguous array.
using Dense = std::pair<std::string, Sizes>;

static nb::tuple describe(nb::handle given, const std::vector<Dense> &arrays,
                          Sizes sizes, const std::vector<Dense> &tables) {
  RequestOperands operands{
      {}, {}, {}, std::move(sizes), nb::cast<Sizes>(given.attr("batch"))};
  auto view = [](const Dense &array) {
    return ArrayView{nullptr, getType(array.first),
                     static_cast<int32_t>(array.second.size()),
                     array.second.data(), nullptr};
  };
  std::transform(arrays.begin(), arrays.end(),
                 std::back_inserter(operands.arrays), view);
  std::transform(tables.begin(), tables.end(),
                 std::back_inserter(operands.tables), view);
  Request request = toRequest(given);
  RequestLaunch launch;
  check(launch.bind(request, operands));
  return nb::make_tuple(
      printRequest(request, launch.forms), getScratchLimit(request),
      nb::bytes(launch.words.data(), launch.words.size() * sizeof(int64_t)));
}

void histo::python::definePlans(nb::module_ &module) {
  nb::arg any;
  nb::class_<Plan>(module, "Plan")
      .def(nb::init<nb::handle, nb::handle, Faults, nb::object, nb::object>(),
           any, any, any, nb::arg().none(), any)
      .def("run", &Plan::run)
      .def("launch", &Plan::launch, any, any, any, any, any, nb::arg().none())
      .def("record", &Plan::record);
  [[maybe_unused]] nb::class_<Recording> opaque(module, "Recording");
  module.def("describe", describe);
}
