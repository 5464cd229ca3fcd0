//===- CompileMain.cpp - histo-compile ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "histo/Tools/Tools.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;
using namespace mlir::histo;

namespace {
enum class Format { PTX };

struct Flags : CompileFlags {
  cl::opt<std::string> chip{"chip", cl::init("sm_90"), cl::cat(category),
                            cl::desc("The GPU to compile for (default sm_90)")};
  cl::opt<Format> emit{
      "emit", cl::desc("What to produce"), cl::cat(category),
      cl::values(clEnumValN(Format::PTX, "ptx", "The kernels"))};
  cl::opt<std::string> output{"o", cl::init("-"), cl::cat(category),
                              cl::desc("The output file"),
                              cl::value_desc("OUT")};
};
} // namespace

static Error compile(const Flags &flags) {
  Expected<std::string> source = flags.readSource();
  if (!source)
    return source.takeError();
  CompileOptions options = flags.getOptions();
  options.chip = flags.chip;
  std::optional<std::string> ptx = compileToPTX(*source, options);
  if (!ptx)
    return alreadyReported();
  return writeToOutput(flags.output, [&](raw_ostream &os) {
    os << *ptx;
    return Error::success();
  });
}

int mlir::histo::compileMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  Flags flags;
  flags.parse(argc, argv, "Compiles histograms ahead of time\n");
  return finish(compile(flags));
}
