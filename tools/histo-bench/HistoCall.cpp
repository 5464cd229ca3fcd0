//===- HistoCall.cpp - A job as a histo program ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HistoCall.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/WithColor.h"

using namespace bench;
using namespace mlir::histo;

/// The input's size and the bounds are run-time values.
static std::string getSource(const Job &job) {
  std::string samples = llvm::formatv(
      "memref<?x{0}>", job.type == SampleType::U8 ? "ui8" : getName(job.type));
  std::string counts =
      llvm::formatv("memref<{0}xi{1}>", job.bins, 8 * job.countBytes);
  bool isId = job.binning == Binning::Id;
  std::string range =
      llvm::formatv("range(%lo, %hi : f64) rule {0}",
                    job.binning == Binning::Edges ? "edges" : "histc");
  return llvm::formatv(R"(
    func.func @bench(%x: {0}, %counts: {1}, %lo: f64, %hi: f64) {{
      histo.{2} overwrite ins(%x : {0}) {3} outs(%counts : {1})
      return
    })",
                       samples, counts, isId ? "bincount" : "even",
                       isId ? "" : range);
}

std::optional<PreparedHisto> HistoPrograms::prepare(const Job &job,
                                                    const std::string &plan,
                                                    void *input, void *counts) {
  std::string source = getSource(job);
  auto [entry, isNew] = programs.try_emplace(plan + source);
  if (isNew) {
    CompileOptions options;
    options.chip = chip;
    options.plan = plan;
    options.diagnose = [](auto, const std::string &text) {
      llvm::errs() << text;
    };
    entry->second = Program::compile(source, options);
  }
  const Program *program = entry->second.get();
  if (!program)
    return std::nullopt;

  static double lo = kLo, hi = kHi;
  std::vector<Argument> arguments{
      {input, {job.elements}}, {counts, {job.bins}}, {&lo}, {&hi}};
  auto variant = std::make_shared<std::string>();
  auto work = [=](cudaStream_t stream) {
    HistoCall call{};
    call.stream = stream;
    call.explainData = variant.get();
    call.explain = [](void *data, const char *tried, const char *) {
      *static_cast<std::string *>(data) = tried;
    };
    if (program->run(arguments, call) != HistoSuccess) {
      llvm::WithColor::error() << call.message << '\n';
      std::exit(EXIT_FAILURE);
    }
  };
  return PreparedHisto{work, variant};
}
