//===- Call.cpp - Ask about a program, and run it -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProgramCache.h"

#include "Builder/Builder.h"
#include "llvm/ADT/STLExtras.h"

#include <cstdio>

using namespace mlir::histo;

const HistoParameter *histoGetParameters(const HistoProgram *program,
                                         int32_t *count) {
  if (count)
    *count = program ? program->parameters.size() : 0;
  return program ? program->parameters.data() : nullptr;
}

const char *histoGetSource(const HistoProgram *program) {
  if (!program)
    return nullptr;
  std::call_once(program->isPrinted,
                 [&] { program->text = print(program->source); });
  return program->text.c_str();
}

int32_t histoIsDeterministic(const HistoProgram *program) {
  return program && program->program->isDeterministic();
}

int32_t histoSizesDependOnData(const HistoProgram *program) {
  return program && program->program->sizesDependOnData();
}

int32_t histoMayFaultOnDevice(const HistoProgram *program) {
  return program && program->program->mayFaultOnDevice();
}

/// The status that a call starts with. `result` is where its answer goes.
static HistoStatus checkPointers(const HistoProgram *program,
                                 const HistoArgument *arguments, int32_t count,
                                 const void *result, HistoCall *call) {
  if (!call)
    return HistoInvalidArgument;
  if (!program || !result || count < 0 || (!arguments && count != 0))
    histoFail(call, HistoInvalidArgument,
              !program  ? "the program is null"
              : !result ? "the place for the answer is null"
                        : "the arguments are null, or their count is negative");
  return call->status;
}

HistoStatus histoGetResultShapes(const HistoProgram *program,
                                 const HistoArgument *arguments, int32_t count,
                                 int64_t *sizes, HistoCall *call) {
  if (HistoStatus status =
          checkPointers(program, arguments, count, sizes, call))
    return status;
  std::vector<Shape> shapes =
      program->program->getResultShapes(arguments, count, *call);
  if (call->status == HistoSuccess)
    for (const Shape &shape : shapes)
      sizes = llvm::copy(shape, sizes);
  return call->status;
}

HistoStatus histoQuery(const HistoProgram *program,
                       const HistoArgument *arguments, int32_t count,
                       HistoQuery *query, HistoCall *call) {
  if (HistoStatus status =
          checkPointers(program, arguments, count, query, call))
    return status;
  std::string plan;
  HistoCall asking{};
  asking.stream = call->stream;
  asking.queryOnly = true;
  asking.explainData = &plan;
  asking.explain = [](void *data, const char *variant, const char *skipped) {
    if (!skipped)
      static_cast<std::string *>(data)->append(variant).push_back('\n');
  };
  if (program->program->run(arguments, count, asking) != HistoSuccess)
    histoFail(call, asking.status, asking.message);
  query->scratchBytes = asking.scratchNeeded;
  std::snprintf(query->plan, sizeof(query->plan), "%s", plan.c_str());
  return call->status;
}

HistoStatus histoRun(const HistoProgram *program,
                     const HistoArgument *arguments, int32_t count,
                     HistoCall *call) {
  if (HistoStatus status = checkPointers(program, arguments, count, call, call))
    return status;
  return program->program->run(arguments, count, *call);
}
