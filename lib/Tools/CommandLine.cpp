//===- CommandLine.cpp - What the tools' command lines share --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;
using namespace mlir::histo;

int mlir::histo::finish(Error error) {
  if (!error)
    return EXIT_SUCCESS;
  std::string message = toString(std::move(error));
  if (!message.empty())
    WithColor::error() << message << '\n';
  return EXIT_FAILURE;
}

Error mlir::histo::alreadyReported() { return createStringError(""); }

void CompileFlags::parse(int argc, char **argv, StringRef overview) {
  cl::HideUnrelatedOptions(category);
  cl::SetVersionPrinter(
      [](raw_ostream &os) { os << "histo " HISTO_VERSION "\n"; });
  cl::ParseCommandLineOptions(argc, argv, overview);
}

Expected<std::string> CompileFlags::readSource() const {
  auto buffer = MemoryBuffer::getFileOrSTDIN(file);
  if (!buffer)
    return createFileError(file, buffer.getError());
  return (*buffer)->getBuffer().str();
}

CompileOptions CompileFlags::getOptions() const {
  CompileOptions options;
  options.sourceName = file;
  options.plan = plan;
  if (scratchLimit.getNumOccurrences())
    options.scratchLimit = scratchLimit;
  options.tuning = tuning;
  options.function = function;
  options.raise = raise.getOptions().has_value();
  options.raiseOptions = raise.getOptions().value_or("");
  options.explain = explain;
  options.diagnose = [](CompileOptions::Severity severity,
                        const std::string &text) {
    errs() << (severity == CompileOptions::Severity::Remark ? "plan: " : "")
           << text;
  };
  return options;
}
