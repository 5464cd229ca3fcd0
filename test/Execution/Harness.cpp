//===- Harness.cpp - Run IR on the device under test ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MathExtras.h"

#include <cstring>

using namespace test;
using namespace mlir::histo;
using llvm::formatv;

static constexpr size_t kGuardBytes = 64;
static constexpr char kGuard = 0x01;

Data Data::filled(Type type, int64_t size, char byte) {
  Data data(type, {}, {size});
  data.bytes.assign(size * type.bytes(), byte);
  return data;
}

Counts Data::counts() const {
  Counts counts;
  for (int64_t bin = 0, width = type.bytes(); bin < shape.front(); ++bin) {
    int64_t count = 0;
    std::memcpy(&count, &bytes[bin * width], width);
    if (count != 0)
      counts[bin] = count;
  }
  return counts;
}

//===----------------------------------------------------------------------===//
// Function
//===----------------------------------------------------------------------===//

CompileOptions test::getOptions(const std::string &plan,
                                std::optional<uint64_t> scratchLimit,
                                Edit editKernel) {
  CompileOptions options;
  options.scratchLimit = scratchLimit;
  if (getSimulator())
    options.translateKernel = std::move(editKernel);
  options.chip = getGpu() ? getGpu()->chip : "";
  options.plan = plan;
  return options;
}

Function::Function(const std::string &source, const std::string &plan,
                   std::optional<uint64_t> scratchLimit, Edit editKernel)
    : Function(source, getOptions(plan, scratchLimit, std::move(editKernel))) {}

Function Function::onCpu(const std::string &source) {
  return {source, CompileOptions()};
}

Function::Function(const std::string &source, CompileOptions options)
    : isOnCpu(options.chip.empty()) {
  options.diagnose = [source](auto, const std::string &text) {
    ADD_FAILURE() << text << source;
  };
  program = Program::compile(source, options);
}

GuardedCopy::GuardedCopy(const Data &data, bool onHost, HistoCall &call)
    : gpu(onHost ? nullptr : getGpu()), call(call),
      start(kGuardBytes +
            static_cast<size_t>(data.misalignment) * data.type.bytes()) {
  bytes.reserve(start + data.bytes.size() + kGuardBytes);
  bytes.append(start, kGuard).append(data.bytes).append(kGuardBytes, kGuard);
  if (gpu) {
    memory = gpu->allocate(bytes.size(), call);
    gpu->upload(memory.get(), bytes.data(), bytes.size(), call);
  }
}

std::string GuardedCopy::read() {
  if (gpu)
    gpu->download(bytes.data(), memory.get(), bytes.size(), call);
  size_t end = bytes.size() - kGuardBytes;
  EXPECT_EQ(bytes.substr(0, start) + bytes.substr(end),
            std::string(start + kGuardBytes, kGuard))
      << "wrote outside an output";
  return bytes.substr(start, end - start);
}

Outcome Function::tryRun(std::vector<Data> &arguments, HistoCall call) const {
  if (!program)
    return {HistoCompileError, "", "", "", 0};
  HistoCall transfers{};
  std::vector<GuardedCopy> copies;
  copies.reserve(arguments.size());
  std::vector<Argument> passed;
  for (const Data &data : arguments) {
    bool isScalar = program->getParameters().at(passed.size()).isScalar;
    auto *start = static_cast<char *>(
        copies.emplace_back(data, isScalar || isOnCpu, transfers).get());
    passed.push_back(
        {start + data.origin * data.type.bytes(), data.shape, data.strides});
  }
  GuardedCopy word(Data::scalar(kI32, 0), /*onHost=*/false, transfers);

  Outcome outcome{};
  call.statusWord = static_cast<int32_t *>(word.get());
  call.explainData = &outcome;
  call.explain = [](void *data, const char *variant, const char *skipped) {
    auto *told = static_cast<Outcome *>(data);
    (skipped ? told->skipped : told->variant) = skipped ? skipped : variant;
  };
  outcome.status = program->run(passed, call);
  outcome.message = call.message;
  outcome.scratchNeeded = call.scratchNeeded;

  for (size_t output : program->getOutputs())
    arguments[output].bytes = copies[output].read();
  if (char fault = word.read().front())
    outcome.status = static_cast<HistoStatus>(fault);
  EXPECT_EQ(transfers.status, HistoSuccess) << transfers.message;
  return outcome;
}

Data Function::run(std::vector<Data> arguments) const {
  Outcome outcome = tryRun(arguments);
  EXPECT_EQ(outcome.status, HistoSuccess) << outcome.message;
  return arguments.back();
}

//===----------------------------------------------------------------------===//
// NamedOp
//===----------------------------------------------------------------------===//

/// The sample's own type if it holds the bounds, or else the widest.
static Type getBoundType(const Histogram &histogram) {
  if (histogram.rule != "exact")
    return kF64;
  Type type = histogram.type;
  return histogram.lo >= type.lowest() && histogram.hi <= type.highest() ? type
                                                                         : kI64;
}

static std::string getSource(const Histogram &histogram, const Form &form) {
  std::string samples = formatv("memref<?x{0}>", histogram.type.name);
  std::string counts =
      formatv("memref<{0}x{1}>",
              form.dynamicBins ? "?" : std::to_string(histogram.bins),
              form.countType.name);
  std::string name = "bincount", parameters, constants, binning;
  std::string ends =
      formatv("upper {0} outliers {1}", histogram.open ? "open" : "closed",
              histogram.clamp ? "clamp" : "drop");
  if (!histogram.edges.empty()) {
    name = "range";
    std::string edges =
        formatv("%edges: memref<?x{0}>", histogram.edgeType.name);
    parameters = edges + ", ";
    binning = "edges(" + edges + ") " + ends;
  } else if (!histogram.rule.empty()) {
    name = "even";
    Type type = getBoundType(histogram);
    std::string bound = type.signless();
    if (form.bounds == Form::Array)
      bound = "memref<" + bound + ">";
    for (auto [operand, value] :
         {std::pair("%lo", histogram.lo), {"%hi", histogram.hi}}) {
      uint64_t bits = toBits(type, value) & llvm::maxUIntN(type.bits);
      if (form.bounds == Form::Constant)
        constants +=
            formatv("{0} = arith.constant {1:x} : {2}\n", operand, bits, bound);
      else
        parameters += formatv("{0}: {1}, ", operand, bound);
    }
    binning =
        formatv("range(%lo, %hi : {0}) rule {1} {2} {3}", bound, histogram.rule,
                ends, histogram.widenToF64 ? "precision f64" : "");
  }
  return formatv("func.func @f(%x: {0}, {1}%counts: {2}) {{\n{3}"
                 "histo.{4} {5} ins(%x : {0}) {6} outs(%counts : {2})\n"
                 "return\n}\n",
                 samples, parameters, counts, constants, name,
                 form.overwrite ? "overwrite" : "", binning);
}

NamedOp::NamedOp(const Histogram &histogram, Form form)
    : histogram(histogram), form(std::move(form)),
      source(getSource(histogram, this->form)),
      function(source, this->form.plan, this->form.scratchLimit) {}

std::vector<Data> NamedOp::getArguments(Data samples) const {
  std::vector<Data> arguments;
  arguments.push_back(std::move(samples));
  if (!histogram.edges.empty())
    arguments.emplace_back(histogram.edgeType, histogram.edges);
  if (!histogram.rule.empty() && form.bounds != Form::Constant)
    for (Number bound : {histogram.lo, histogram.hi})
      arguments.push_back(Data::scalar(getBoundType(histogram), bound));
  arguments.push_back(
      Data::filled(form.countType, histogram.bins, form.overwrite ? 0x5a : 0));
  return arguments;
}

Counts NamedOp::count(Data samples) const {
  return function.run(getArguments(std::move(samples))).counts();
}

void NamedOp::check(const std::vector<Number> &samples,
                    int misalignment) const {
  Data data(histogram.type, samples);
  data.misalignment = misalignment;
  EXPECT_EQ(count(data), histogram.count(samples))
      << samples.size() << " samples at offset " << misalignment << ", "
      << histogram.bins << " bins on " << histogram.lo << " to " << histogram.hi
      << ", plan '" << form.plan << "'\n"
      << source;
}

void test::checkPlan(const std::string &plan, Type type, int64_t bins,
                     Type countType, bool overwrite) {
  NamedOp op({type, bins}, {Form::Constant, false, overwrite, countType, plan});
  for (int64_t length : {0, 37, 70001})
    op.check(getRandomIds(length, bins), /*misalignment=*/1);
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

std::vector<Number> test::getHardSamples(const Histogram &histogram) {
  Type type = histogram.type;
  Number lo = histogram.lo,
         hi = histogram.rule.empty() ? histogram.bins : histogram.hi;
  std::vector<Number> samples = {type.lowest(), type.highest(), 0, -0.0L};
  if (!type.isInteger())
    samples.insert(samples.end(), {NAN, INFINITY, -INFINITY});

  constexpr int64_t mostEdges = 500;
  std::mt19937_64 random(histogram.bins);
  std::uniform_real_distribution<double> share(-0.1, 1.1);
  for (int64_t i = 0; i <= std::min(histogram.bins, mostEdges); ++i) {
    // All the edges, or both ends and some between.
    int64_t edge = i;
    if (histogram.bins > mostEdges && i > 0)
      edge = i == 1 ? histogram.bins
                    : static_cast<int64_t>(random() % histogram.bins);
    bool isEven = histogram.edges.empty();
    Number at =
        isEven ? lo + (hi - lo) * edge / histogram.bins : histogram.edges[edge];
    for (int steps = -2; steps <= 2; ++steps)
      samples.push_back(type.neighbour(at, steps));
    samples.push_back(isEven ? lo + (hi - lo) * share(random)
                             : at * (1 + share(random)));
  }
  return samples;
}

std::vector<Number> test::getRandomIds(int64_t count, int64_t bins) {
  std::mt19937_64 random(count);
  std::vector<Number> ids;
  while (static_cast<int64_t>(ids.size()) < count) {
    bool isHot = random() % 4 == 0;
    int64_t id =
        isHot ? bins / 2 : static_cast<int64_t>(random() % (bins + 2)) - 1;
    ids.insert(ids.end(), random() % 8 ? 1 : random() % 40, id);
  }
  ids.resize(count);
  return ids;
}
