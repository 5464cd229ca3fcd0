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

const HistoPrograms::Compiled &HistoPrograms::compile(const std::string &source,
                                                      const std::string &plan,
                                                      bool raises) {
  std::unique_lock lock(mutex);
  Compiled &compiled = programs[plan + source];
  lock.unlock();
  std::call_once(compiled.once, [&] {
    CompileOptions own = options;
    own.plan = plan;
    own.raise = raises;
    own.diagnose = [&compiled](auto, const std::string &text) {
      compiled.diagnostics += text;
    };
    compiled.program = Program::compile(source, own);
  });
  return compiled;
}

bool HistoPrograms::preload(const Job &job, const std::string &plan) {
  const Program *program =
      compile(getSource(job), plan, job.spelling != Spelling::Op).program.get();
  // This gives the thread a context. A query reads no array.
  check(cudaFree(nullptr));
  static const Memory unread = allocate(1);
  HistoCall query{};
  query.queryOnly = true;
  Buffers buffers{unread, job.binning == Binning::Range ? unread : nullptr,
                  unread};
  return program &&
         program->run(getArguments(job, buffers), query) == HistoSuccess;
}

std::optional<PreparedHisto>
HistoPrograms::prepare(const std::string &source, const std::string &plan,
                       bool raises, const std::vector<Argument> &arguments) {
  const Compiled &compiled = compile(source, plan, raises);
  const Program *program = compiled.program.get();
  if (!program) {
    llvm::errs() << compiled.diagnostics;
    return std::nullopt;
  }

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
