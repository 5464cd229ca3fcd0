//===- CompileMain.cpp - histo-compile ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CommandLine.h"
#include "histo/Compiler/AheadOfTime.h"
#include "histo/Tools/Output.h"
#include "histo/Tools/Tools.h"
#include "llvm/Support/InitLLVM.h"

using namespace llvm;
using namespace mlir::histo;

namespace {
enum class Format { PTX, Object, Header, IREE };

struct Flags : CompileFlags {
  cl::list<std::string> chips{"chip", cl::CommaSeparated, cl::cat(category),
                              cl::desc("The GPU to compile for (default sm_90, "
                                       "or sm_80 for IREE); an object may have "
                                       "several, or cpu")};
  cl::opt<Format> emit{
      "emit", cl::desc("What to produce"), cl::cat(category),
      cl::values(
          clEnumValN(Format::PTX, "ptx", "The kernels"),
          clEnumValN(Format::Object, "object",
                     "A C function for each function"),
          clEnumValN(Format::Header, "header", "Their declarations"),
          clEnumValN(
              Format::IREE, "iree",
              "The model, with its histograms as PTX for iree-compile"))};
  cl::opt<std::string> name{
      "name", cl::cat(category),
      cl::desc("The function's name in C, if not that in the IR")};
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
  // IREE has no newer target than sm_80, whose code also runs on later GPUs.
  Library library{{flags.emit == Format::IREE ? "sm_80" : "sm_90"}, flags.name};
  if (!flags.chips.empty())
    library.chips.assign(flags.chips.begin(), flags.chips.end());
  replace(library.chips, std::string("cpu"), std::string());
  options.chip = library.chips.front();
  if ((flags.emit == Format::PTX || flags.emit == Format::IREE) &&
      (library.chips.size() > 1 || options.chip.empty()))
    return createStringError(
        "PTX is for one GPU; name one, or use --emit=object");

  std::optional<std::string> file =
      flags.emit == Format::PTX    ? compileToPTX(*source, options)
      : flags.emit == Format::IREE ? compileForIree(*source, options)
      : flags.emit == Format::Object
          ? compileToObject(*source, options, library)
          : compileToHeader(*source, options, library);
  if (!file)
    return alreadyReported();
  return writeOutput(flags.output, [&](raw_ostream &os) { os << *file; });
}

int mlir::histo::compileMain(int argc, char **argv) {
  InitLLVM init(argc, argv);
  Flags flags;
  flags.parse(argc, argv, "Compiles histograms ahead of time\n");
  return finish(compile(flags));
}
