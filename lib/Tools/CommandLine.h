//===- CommandLine.h - What the tools' command lines share ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_TOOLS_COMMANDLINE_H
#define HISTO_LIB_TOOLS_COMMANDLINE_H

#include "histo/Compiler/Program.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Error.h"

namespace mlir::histo {

/// Prints `error`, if there is one, and returns the exit status.
int finish(llvm::Error error);

/// The error to return after the compiler has printed its own diagnostics.
llvm::Error alreadyReported();

constexpr const char *kPlanHelp =
    "Force fields of the plan, such as tier=shared,threads=512";
constexpr const char *kTuningHelp =
    "Plan with what histo-bench --tune measured";
constexpr const char *kExplainHelp = "Show the plan and the reasons for it";

/// `--raise`, alone or with the options of histo-raise.
class RaiseFlag {
public:
  explicit RaiseFlag(llvm::cl::OptionCategory &category)
      : flag("raise", llvm::cl::ValueOptional, llvm::cl::value_desc("OPTIONS"),
             llvm::cl::desc("Raise scatters to histograms first; the options "
                            "are reassociate and distinct-arguments"),
             llvm::cl::cat(category)) {}

  /// Nothing if the flag is off.
  std::optional<std::string> getOptions() const {
    return flag.getNumOccurrences() ? std::optional(flag.getValue())
                                    : std::nullopt;
  }

private:
  llvm::cl::opt<std::string> flag;
};

/// The flags of the tools that compile a file.
struct CompileFlags {
  /// Parses the command line, with only `category` in the help.
  void parse(int argc, char **argv, llvm::StringRef overview);
  llvm::Expected<std::string> readSource() const;
  /// Options that print diagnostics to the standard error.
  CompileOptions getOptions() const;

  llvm::cl::OptionCategory category{"histo options"};
  llvm::cl::opt<std::string> file{llvm::cl::Positional, llvm::cl::Required,
                                  llvm::cl::desc("FILE"),
                                  llvm::cl::cat(category)};
  llvm::cl::opt<std::string> plan{"plan", llvm::cl::desc(kPlanHelp),
                                  llvm::cl::cat(category)};
  llvm::cl::opt<uint64_t> scratchLimit{
      "scratch-limit", llvm::cl::value_desc("BYTES"),
      llvm::cl::desc("The most scratch memory for a call (default 256 MiB)"),
      llvm::cl::cat(category)};
  llvm::cl::opt<std::string> tuning{"tuning", llvm::cl::value_desc("FILE"),
                                    llvm::cl::desc(kTuningHelp),
                                    llvm::cl::cat(category)};
  llvm::cl::opt<std::string> function{
      "function", llvm::cl::desc("The function to use, if there are several"),
      llvm::cl::cat(category)};
  RaiseFlag raise{category};
  llvm::cl::opt<bool> explain{"explain", llvm::cl::desc(kExplainHelp),
                              llvm::cl::cat(category)};
};

} // namespace mlir::histo

#endif // HISTO_LIB_TOOLS_COMMANDLINE_H
