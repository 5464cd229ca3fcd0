//===- HistoCall.cpp - Call histo as a program would ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HistoCall.h"

#include "Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/WithColor.h"

using namespace bench;
using namespace mlir::histo;

int64_t PreparedHisto::getField(llvm::StringRef name, int64_t otherwise) const {
  for (llvm::StringRef field :
       llvm::split(llvm::StringRef(variant).split(';').first, ','))
    if (auto [key, value] = field.split('='); key == name)
      llvm::to_integer(value, otherwise);
  return otherwise;
}

Aim PreparedHisto::getAim(const Job &job) const {
  Aim aim;
  aim.slots = getField("slots", aim.slots);
  aim.probes = llvm::StringRef(variant).contains("cache=single") ? 1 : 2;
  int64_t blocksPerSM = getField("blocks_per_sm", 1);
  // Blocks get equal shares of what one load of a warp reads.
  int64_t perLoad = 32 * 16 / getSampleBytes(job);
  aim.stretch =
      llvm::divideCeil(job.elements, perLoad * blocksPerSM * countSMs()) *
      perLoad;
  return aim;
}

std::optional<PreparedHisto> HistoPrograms::prepare(const Job &job,
                                                    const std::string &plan,
                                                    const Buffers &buffers) {
  return prepare(getSource(job), plan, job.spelling != Spelling::Op,
                 getArguments(job, buffers));
}

std::optional<PreparedHisto>
HistoPrograms::prepare(const std::string &source, const std::string &plan,
                       bool raises, const std::vector<Argument> &arguments) {
  auto [entry, isNew] = programs.try_emplace(plan + source);
  if (isNew) {
    options.plan = plan;
    options.raise = raises;
    options.diagnose = [](auto, const std::string &text) {
      llvm::errs() << text;
    };
    entry->second = Program::compile(source, options);
  }
  const Program *program = entry->second.get();
  if (!program)
    return std::nullopt;

  PreparedHisto prepared;
  HistoCall query{};
  query.queryOnly = true;
  query.explainData = &prepared.variant;
  query.explain = [](void *data, const char *tried, const char *skipped) {
    auto &variants = *static_cast<std::string *>(data);
    if (!skipped)
      variants += (variants.empty() ? "" : ";") + std::string(tried);
  };
  if (program->run(arguments, query) != HistoSuccess) {
    llvm::WithColor::error() << query.message << '\n';
    return std::nullopt;
  }

  int64_t bytes = prepared.scratchBytes = query.scratchNeeded;
  prepared.work = [=, scratch = allocate(bytes)](cudaStream_t stream) {
    HistoCall call{};
    call.stream = stream;
    call.scratch = scratch.get();
    call.scratchBytes = bytes;
    if (program->run(arguments, call) != HistoSuccess) {
      llvm::WithColor::error() << call.message << '\n';
      std::exit(EXIT_FAILURE);
    }
  };
  return prepared;
}
