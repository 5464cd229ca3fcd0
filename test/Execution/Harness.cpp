//===- Harness.cpp - Run IR on the device under test ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Harness.h"

#include <cstring>

using namespace test;
using namespace mlir::histo;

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
  if (!options.diagnose)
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

static void listen(HistoCall &call, Outcome &outcome) {
  call.explainData = &outcome;
  call.explain = [](void *data, const char *variant, const char *skipped) {
    auto *told = static_cast<Outcome *>(data);
    (skipped ? told->skipped : told->variant) = skipped ? skipped : variant;
  };
}

Outcome Function::query(const std::vector<Shape> &shapes) const {
  std::vector<Argument> arguments;
  arguments.reserve(shapes.size());
  for (const Shape &shape : shapes)
    arguments.push_back({nullptr, shape});
  Outcome outcome{};
  HistoCall call{};
  call.queryOnly = true;
  listen(call, outcome);
  EXPECT_EQ(program->run(arguments, call), HistoSuccess) << call.message;
  outcome.scratchNeeded = call.scratchNeeded;
  return outcome;
}

Outcome Function::tryRun(std::vector<Data> &arguments, HistoCall call,
                         bool hasStatusWord) const {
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
  call.statusWord =
      hasStatusWord ? static_cast<int32_t *>(word.get()) : nullptr;
  listen(call, outcome);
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
