//===- RunMain.cpp - histo-run --------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "HostArray.h"
#include "histo/Tools/Gpu.h"
#include "histo/Tools/Output.h"
#include "histo/Tools/Tools.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace mlir::histo;

namespace {
enum class Device { Auto, CPU, CUDA };

struct Flags : CompileFlags {
  cl::list<std::string> inputs{
      "input", cl::cat(category), cl::value_desc("A"),
      cl::desc("The next argument: a .npy file, raw elements, a number, or an "
               "array such as 4xf32=1,2,3,4")};
  cl::list<std::string> outputs{
      "output", cl::cat(category), cl::value_desc("OUT.npy"),
      cl::desc("Save the next result instead of drawing it")};
  cl::opt<Device> device{
      "device", cl::cat(category), cl::desc("Where to run"),
      cl::values(
          clEnumValN(Device::Auto, "auto", "The GPU if it can (default)"),
          clEnumValN(Device::CPU, "cpu", "The CPU"),
          clEnumValN(Device::CUDA, "cuda", "The first GPU"))};
};

/// A program, and the GPU that it is compiled for, if any.
struct Executable {
  std::optional<Gpu> gpu;
  std::unique_ptr<Program> program;
};
} // namespace

static Error toError(const HistoCall &call) {
  return call.status == HistoSuccess ? Error::success()
                                     : createStringError(Twine(call.message));
}

static Expected<Executable> compile(const Flags &flags,
                                    const std::string &source) {
  // A forced plan is for a GPU, and never falls back.
  bool needsGpu = flags.device == Device::CUDA ||
                  (flags.device == Device::Auto && !flags.plan.empty());
  std::string whyNotGpu;
  if (flags.device != Device::CPU) {
    HistoCall call{};
    std::optional<Gpu> gpu = Gpu::open(call);
    if (!gpu && needsGpu)
      return createStringError(
          Twine(flags.device == Device::Auto ? "--plan needs a GPU: " : "") +
          call.message);
    if (gpu) {
      CompileOptions options = flags.getOptions();
      options.chip = gpu->chip;
      // If the CPU can take over, an error is only the reason for that.
      auto refusal = std::make_shared<std::string>();
      options.diagnose = [=, print = options.diagnose](auto severity,
                                                       auto &text) {
        if (needsGpu || severity == CompileOptions::Severity::Remark)
          print(severity, text);
        else
          *refusal += text;
      };
      if (std::unique_ptr<Program> program = Program::compile(source, options))
        return Executable{gpu, std::move(program)};
      if (needsGpu)
        return alreadyReported();
      whyNotGpu = StringRef(*refusal).split("error: ").second.split(';').first;
    }
  }

  std::unique_ptr<Program> program =
      Program::compile(source, flags.getOptions());
  if (!program)
    return alreadyReported();
  if (!whyNotGpu.empty())
    WithColor::note() << whyNotGpu << '\n';
  if (!flags.plan.empty())
    WithColor::warning() << "--plan has no effect on the CPU\n";

  return Executable{std::nullopt, std::move(program)};
}

static std::vector<Argument> toArguments(ArrayRef<HostArray> arrays) {
  std::vector<Argument> arguments;
  for (const HostArray &array : arrays)
    arguments.push_back({array.bytes.data(), array.shape});
  return arguments;
}

/// An array for each parameter before the results. Outputs that are not given
/// start as zeros.
static Expected<std::vector<HostArray>> readArguments(const Flags &flags,
                                                      const Program &program) {
  ArrayRef<Parameter> parameters = program.getParameters();
  size_t numInputs = count_if(parameters, [](const Parameter &parameter) {
    return !parameter.isAllocatedResult;
  });
  if (flags.inputs.size() > numInputs)
    return createStringError("the function takes " + Twine(numInputs) +
                             " --input, not " + Twine(flags.inputs.size()));
  std::vector<HostArray> arrays;
  for (auto [position, parameter] :
       enumerate(parameters.take_front(numInputs))) {
    bool isGiven = position < flags.inputs.size();
    bool isWritten = is_contained(program.getOutputs(), position);
    if (!isGiven &&
        (!isWritten || is_contained(parameter.shape, Parameter::kDynamic)))
      return createStringError("argument " + Twine(position) + ", " +
                               parameter.str() + ", needs an --input");
    if (Error error =
            (isGiven ? readArgument(flags.inputs[position], parameter)
                     : HostArray::zeros(parameter.type, parameter.shape))
                .moveInto(arrays.emplace_back()))
      return error;
    // It may be saved over its own file, which a mapping would not survive.
    if (isGiven && isWritten)
      if (Error error = arrays.back().copy().moveInto(arrays.back()))
        return error;
  }
  return arrays;
}

/// Appends zeros for the results, which `arguments` give the shapes of.
static Error appendResults(const Program &program,
                           std::vector<Argument> arguments,
                           std::vector<HostArray> &arrays, HistoCall &call) {
  if (program.appendResults(arguments, call) != HistoSuccess)
    return toError(call);
  for (size_t position : seq(arrays.size(), arguments.size()))
    if (Error error = HostArray::zeros(program.getParameters()[position].type,
                                       arguments[position].shape)
                          .moveInto(arrays.emplace_back()))
      return error;
  return Error::success();
}

static Error runOnCpu(const Program &program, std::vector<HostArray> &arrays,
                      HistoCall &call) {
  if (Error error = appendResults(program, toArguments(arrays), arrays, call))
    return error;
  program.run(toArguments(arrays), call);
  return toError(call);
}

static Error runOnGpu(const Gpu &gpu, const Program &program,
                      std::vector<HostArray> &arrays, HistoCall &call) {
  std::vector<Gpu::Memory> memory;
  auto upload = [&](const void *data, size_t bytes) {
    void *copy = memory.emplace_back(gpu.allocate(bytes, call)).get();
    gpu.upload(copy, data, bytes, call);
    return copy;
  };
  std::vector<Argument> arguments;
  auto uploadNewArrays = [&] {
    for (size_t position : seq(arguments.size(), arrays.size())) {
      const HostArray &array = arrays[position];
      arguments.push_back({program.getParameters()[position].isScalar
                               ? array.bytes.data()
                               : upload(array.bytes.data(), array.bytes.size()),
                           array.shape});
    }
  };
  int32_t fault = HistoSuccess;
  call.statusWord = static_cast<int32_t *>(upload(&fault, sizeof(fault)));
  uploadNewArrays();
  if (Error error = appendResults(program, arguments, arrays, call))
    return error;
  uploadNewArrays();

  // Not every device can allocate on a stream.
  HistoCall query{};
  query.queryOnly = true;
  program.run(arguments, query);
  call.scratchBytes = query.status == HistoSuccess ? query.scratchNeeded : 0;
  call.scratch =
      memory.emplace_back(gpu.allocate(call.scratchBytes, call)).get();

  program.run(arguments, call);
  for (size_t output : program.getOutputs())
    gpu.download(arrays[output].bytes.data(), arguments[output].data,
                 arrays[output].bytes.size(), call);
  gpu.download(&fault, call.statusWord, sizeof(fault), call);
  if (fault != HistoSuccess)
    histoFail(&call, static_cast<HistoStatus>(fault),
              "the GPU found bounds that are not finite with lo < hi, edges "
              "that decrease or are NaN, or an assertion that fails");
  return toError(call);
}

static void printVariant(void *, const char *variant, const char *skipped) {
  if (skipped)
    errs() << "skipped: " << variant << ": " << skipped << '\n';
  else
    errs() << "running: " << variant << '\n';
}

static Error report(const Flags &flags, const Program &program,
                    ArrayRef<HostArray> arrays) {
  for (auto [position, output] : enumerate(program.getOutputs())) {
    const HostArray &array = arrays[output];
    if (flags.outputs.empty()) {
      if (program.getOutputs().size() > 1)
        outs() << "result " << position << ":\n";
      unsigned columns = sys::Process::StandardOutColumns();
      drawBars(outs(), array, columns ? columns : 80);
    } else if (Error error =
                   writeOutput(flags.outputs[position],
                               [&](raw_ostream &os) { writeNpy(os, array); })) {
      return error;
    }
  }
  return Error::success();
}

static Error run(const Flags &flags) {
  Expected<std::string> source = flags.readSource();
  if (!source)
    return source.takeError();
  Expected<Executable> executable = compile(flags, *source);
  if (!executable)
    return executable.takeError();
  const Program &program = *executable->program;
  size_t numOutputs = program.getOutputs().size();
  if (numOutputs == 0)
    return createStringError(
        "the function has no result, and writes no argument");
  if (!flags.outputs.empty() && flags.outputs.size() != numOutputs)
    return createStringError("the function needs " + Twine(numOutputs) +
                             " --output, not " + Twine(flags.outputs.size()));
  Expected<std::vector<HostArray>> arrays = readArguments(flags, program);
  if (!arrays)
    return arrays.takeError();

  HistoCall call{};
  call.explain = flags.explain ? printVariant : nullptr;
  const std::optional<Gpu> &gpu = executable->gpu;
  if (gpu)
    errs() << "device: cuda (" << gpu->name << ", " << gpu->chip << ")\n";
  else
    errs() << "device: cpu\n";
  if (Error error = gpu ? runOnGpu(*gpu, program, *arrays, call)
                        : runOnCpu(program, *arrays, call))
    return error;
  return report(flags, program, *arrays);
}

int mlir::histo::runMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  Flags flags;
  flags.parse(argc, argv, "Compiles a histogram and runs it\n");
  return finish(run(flags));
}
