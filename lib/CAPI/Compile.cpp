//===- Compile.cpp - Make programs ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Builder/Builder.h"
#include "Compiler/DiskCache.h"
#include "ProgramCache.h"
#include "histo/Compiler/DeviceChip.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Path.h"

#include <cstdio>

using namespace mlir;
using namespace mlir::histo;

static_assert(HISTO_DYNAMIC == Parameter::kDynamic);

static HistoStatus refuse(const HistoOptions *options, HistoStatus status,
                          const Twine &message) {
  if (options && options->diagnose)
    options->diagnose(options->diagnoseData, HistoError,
                      ("error: " + message + "\n").str().c_str());
  return status;
}

static std::string getCurrentChip(HistoCall &call) {
  const cuda::Driver *driver = cuda::Driver::get(call);
  if (!driver)
    return "";
  int device;
  if (driver->getContextDevice(&device) != 0 &&
      !driver->check(call, driver->getDevice(&device, 0), "find a GPU"))
    return "";
  return getDeviceChip(*driver, device, call);
}

static std::string getCacheDirectory(const char *given) {
  if (const char *named = given ? given : std::getenv("HISTO_CACHE_DIR"))
    return named;
  SmallString<128> path;
  if (llvm::sys::path::cache_directory(path))
    llvm::sys::path::append(path, "histo");
  return std::string(path);
}

/// Turns the disk cache off if another user could put code in it.
static void dropUnsafeCache(std::string &directory,
                            const HistoOptions &options) {
  std::optional<StringRef> danger = findCacheDanger(directory);
  if (!danger)
    return;
  std::string text = ("warning: histo does not use its disk cache, as " +
                      Twine(std::exchange(directory, "")) + " " + *danger +
                      "; set HISTO_CACHE_DIR to a folder of your own\n")
                         .str();
  if (options.diagnose)
    options.diagnose(options.diagnoseData, HistoWarning, text.c_str());
  else
    std::fputs(text.c_str(), stderr);
}

static SharedProgram compile(const Source &source, CompileOptions options,
                             const HistoOptions &given) {
  // The program outlives the caller's callback.
  auto listener = std::make_shared<HistoOptions>(given);
  options.diagnose = [listener](CompileOptions::Severity severity,
                                const std::string &text) {
    if (listener->diagnose)
      listener->diagnose(listener->diagnoseData,
                         severity == CompileOptions::Severity::Error
                             ? HistoError
                             : HistoRemark,
                         text.c_str());
  };
  SharedProgram program = Program::compile(source, options);
  listener->diagnose = nullptr;
  return program;
}

static std::vector<HistoParameter> describeParameters(const Program &program) {
  std::vector<HistoParameter> described;
  for (const Parameter &parameter : program.getParameters())
    described.push_back(
        {toHistoType(parameter.type), parameter.isScalar,
         static_cast<int32_t>(parameter.shape.size()), parameter.shape.data(),
         parameter.strides.empty() ? nullptr : parameter.strides.data(),
         parameter.isAllocatedResult, /*output=*/-1});
  for (auto [output, position] : llvm::enumerate(program.getOutputs()))
    described[position].output = output;
  return described;
}

/// Clears `*program`, and refuses a caller whose structs are not the library's.
static HistoStatus checkVersion(int32_t version, const HistoOptions *options,
                                HistoProgram **program) {
  if (program)
    *program = nullptr;
  if (version == HISTO_ABI_VERSION)
    return HistoSuccess;
  return refuse(options, HistoUnsupported,
                "this program was built with the headers of another release of "
                "histo (ABI " +
                    Twine(version) + ", not " + Twine(HISTO_ABI_VERSION) +
                    "); rebuild it");
}

static HistoStatus makeProgram(const Source &source,
                               const HistoOptions *options,
                               HistoProgram **program) {
  HistoOptions given = options ? *options : HistoOptions{};
  CompileOptions converted;
  HistoCall call{};
  converted.chip = given.chip ? given.chip : getCurrentChip(call);
  if (call.status != HistoSuccess)
    return refuse(options, call.status, call.message);
  if (converted.chip == "cpu")
    converted.chip.clear();
  converted.plan = StringRef(given.plan);
  if (given.scratchLimit)
    converted.scratchLimit = given.scratchLimit;
  converted.tuning = StringRef(given.tuning);
  converted.function = StringRef(given.function);
  converted.raise = given.raise;
  converted.raiseOptions = StringRef(given.raiseOptions);
  converted.cacheDirectory = getCacheDirectory(given.cacheDirectory);
  dropUnsafeCache(converted.cacheDirectory, given);
  converted.explain = given.explain;

  auto compileNow = [&] { return compile(source, converted, given); };
  // Remarks come only from compiling afresh.
  SharedProgram explained = given.explain ? compileNow() : nullptr;
  if (given.explain && !explained)
    return HistoCompileError;
  SharedProgram compiled =
      findOrCompile(getCacheKey(source.text, converted),
                    [&] { return explained ? explained : compileNow(); });
  if (!compiled)
    return HistoCompileError;
  *program = new HistoProgram{compiled, source, describeParameters(*compiled)};
  return HistoSuccess;
}

HistoStatus histoCompileForAbi(int32_t version, const char *source,
                               const HistoOptions *options,
                               HistoProgram **program) {
  if (HistoStatus status = checkVersion(version, options, program))
    return status;
  if (!source || !program)
    return refuse(options, HistoInvalidArgument,
                  "the source and the place for the program cannot be null");
  return makeProgram({source}, options, program);
}

HistoStatus histo::compileRequest(const Request &request, const Forms &forms,
                                  const HistoOptions &options,
                                  HistoProgram **program) {
  *program = nullptr;
  return makeProgram(getSource(request, forms), &options, program);
}

HistoStatus histoCompileDescriptorForAbi(int32_t version,
                                         const HistoDescriptor *descriptor,
                                         const HistoOptions *options,
                                         HistoProgram **program) {
  if (HistoStatus status = checkVersion(version, options, program))
    return status;
  if (!descriptor || !program)
    return refuse(options, HistoInvalidArgument,
                  descriptor ? "the place for the program is null"
                             : "the descriptor is null");
  llvm::Expected<Source> source = getSource(*descriptor);
  if (source)
    return makeProgram(*source, options, program);
  return refuse(options, HistoInvalidArgument,
                llvm::toString(source.takeError()));
}

// The headers of ABI 1 passed no version, and called these two symbols.
HISTO_EXPORT HistoStatus refuseAbi1(const void *, const HistoOptions *options,
                                    HistoProgram **program) asm("histoCompile");
HistoStatus refuseAbi1(const void *, const HistoOptions *options,
                       HistoProgram **program) {
  return checkVersion(1, options, program);
}
HISTO_EXPORT decltype(refuseAbi1)
    refuseDescriptorOfAbi1 asm("histoCompileDescriptor")
        __attribute__((alias("histoCompile")));

void histoDestroy(HistoProgram *program) { delete program; }
