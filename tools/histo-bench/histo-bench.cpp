//===- histo-bench.cpp - Time histo, its peers and plain reading ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CallCost.h"
#include "OrderSuites.h"
#include "RunCase.h"
#include "Tune.h"
#include "histo/Tools/Gpu.h"
#include "histo/Tools/Output.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/WithColor.h"

using namespace bench;
using namespace llvm;

static cl::OptionCategory category("histo options");
static cl::list<std::string>
    suiteNames("suite", cl::CommaSeparated,
               cl::desc("The suites to run (default all that count)"),
               cl::cat(category));
static cl::opt<std::string>
    filter("filter", cl::init("."), cl::cat(category),
           cl::desc("A regex for the cases to run, which are named "
                    "case/dtype/bins/elements/shape"));
static cl::list<std::string>
    plans("plan", cl::cat(category),
          cl::desc("Force fields of the plan; repeat it to compare plans"));
static cl::list<std::string>
    peerNames("peers", cl::CommaSeparated, cl::cat(category),
              cl::desc("Which of cub, newest_cub, raft and atomic to time, or "
                       "none (default all)"));
static cl::opt<unsigned>
    mixtures("mixtures", cl::init(40), cl::cat(category),
             cl::desc("The seeds that the suite of that name tries"));
static cl::opt<unsigned>
    combinations("combinations", cl::init(300), cl::cat(category),
                 cl::desc("The seeds that the suite of that name tries"));
static cl::opt<unsigned> firstSeed("first-seed", cl::cat(category),
                                   cl::desc("The first of those seeds"));
static cl::opt<bool>
    triesTiers("try-tiers", cl::cat(category),
               cl::desc("Also force each tier that suits a case, and compare "
                        "the default plan with the fastest"));
static cl::opt<uint64_t> scratchLimit(
    "scratch-limit", cl::value_desc("BYTES"), cl::cat(category),
    cl::desc("The most scratch memory for a call (default 256 MiB)"));
static cl::opt<std::string>
    jsonPath("json", cl::value_desc("OUT"),
             cl::desc("Write a JSON line for each result"), cl::cat(category));

static cl::opt<std::string> tuning("tuning", cl::value_desc("FILE"),
                                   cl::cat(category),
                                   cl::desc("Plan with what --tune measured"));
static cl::opt<std::string>
    tunePath("tune", cl::ValueOptional, cl::value_desc("OUT"),
             cl::cat(category),
             cl::desc("Instead of the suites, measure the tiers and write a "
                      "tuning file (default histo.tuning)"));

static cl::opt<bool> callCost(
    "call-cost", cl::cat(category),
    cl::desc("Instead of the suites, measure the host's time for a call"));

static int fail(const Twine &message) {
  WithColor::error() << message << '\n';
  return EXIT_FAILURE;
}

/// They run only when they are named.
static std::vector<std::string> getOrderSuites() {
  std::vector<std::string> named;
  copy_if(suiteNames, std::back_inserter(named), [](const std::string &name) {
    return is_contained(kOrderSuites, name);
  });
  return named;
}

/// A result, as yet without figures, for each case that the flags select.
static Expected<std::vector<Result>> selectCases() {
  Regex pattern(filter);
  if (std::string error; !pattern.isValid(error))
    return createStringError("bad --filter: " + error);
  std::vector<Result> selected;
  std::vector<std::string> known;
  for (const Suite &suite : getSuites({firstSeed, mixtures, combinations})) {
    known.push_back(suite.name);
    if (suiteNames.empty() || is_contained(suiteNames, suite.name))
      for (const Case &cell : suite.cases)
        if (pattern.match(getLabel(cell)))
          selected.push_back({suite.name, cell, "", "", ""});
  }
  for (const std::string &name : kOrderSuites)
    if (!is_contained(known, name))
      known.push_back(name);
  for (const std::string &name : suiteNames)
    if (!is_contained(known, name))
      return createStringError("unknown suite '" + name + "'; use one of " +
                               join(known, ", "));
  if (Error error = checkPeers(peerNames))
    return error;
  if (selected.empty() && getOrderSuites().empty())
    return createStringError("no case matches --filter");
  return selected;
}

int main(int argc, char **argv) {
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(
      argc, argv, "Times histo, its peers and a read-only kernel\n");
  if (plans.empty())
    plans.push_back("");
  Expected<std::vector<Result>> cases = selectCases();
  if (!cases)
    return fail(toString(cases.takeError()));
  HistoCall call{};
  std::optional<mlir::histo::Gpu> gpu = mlir::histo::Gpu::open(call);
  if (!gpu)
    return fail(call.message);

  if (callCost)
    return printCallCosts() ? EXIT_SUCCESS : EXIT_FAILURE;

  mlir::histo::CompileOptions options;
  options.chip = gpu->chip;
  if (scratchLimit.getNumOccurrences())
    options.scratchLimit = scratchLimit;
  options.tuning = tuning;
  HistoPrograms programs(options);
  if (tunePath.getNumOccurrences()) {
    std::string path = tunePath.empty() ? "histo.tuning" : tunePath.getValue();
    std::string text;
    raw_string_ostream stream(text);
    Error error = tune(programs, *gpu, stream);
    if (!error)
      error =
          mlir::histo::writeOutput(path, [&](raw_ostream &os) { os << text; });
    if (error)
      return fail(toString(std::move(error)));
    errs() << "wrote " << path << '\n';
    return EXIT_SUCCESS;
  }
  raw_ostream &tables = jsonPath == "-" ? errs() : outs();
  std::vector<Result> results;
  RunOptions run{plans, peerNames, triesTiers};
  preload(*cases, run, programs);
  bool compiled = true;
  for (auto [done, pending] : enumerate(*cases)) {
    errs() << '[' << done + 1 << '/' << cases->size() << "] "
           << getLabel(pending.cell) << '\n';
    pending.gpu = gpu->name;
    compiled &= runCase(pending, run, programs, results);
  }
  printTables(tables, results);

  for (const std::string &suite : getOrderSuites())
    for (const std::string &plan : plans)
      append_range(results, runOrderSuite({suite, {}, gpu->name, plan, ""},
                                          {firstSeed, mixtures, combinations},
                                          options, Regex(filter), tables));
  if (compiled && results.empty())
    return fail("no case matches --filter");
  if (!jsonPath.empty())
    if (Error error = mlir::histo::writeOutput(jsonPath, [&](raw_ostream &os) {
          for (const Result &result : results)
            printJSONLine(os, result);
        }))
      return fail(toString(std::move(error)));
  if (!all_of(results, [](const Result &result) { return result.correct; }))
    return fail("histo's results differ from the reference");
  return compiled ? EXIT_SUCCESS
                  : fail("a plan did not suit some of the cases");
}
