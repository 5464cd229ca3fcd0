//===- Waiting.cpp - Calls that read what their kernels wrote -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StreamContext.h"

#include <utility>

using namespace mlir::histo::cuda;

/// True also after a failure.
static bool isCapturing(StreamContext &context, HistoCall &call) {
  int status = 0;
  return !context.enter() ||
         !context.check(context.driver->getCaptureStatus(call.stream, &status),
                        "ask whether the stream is being captured") ||
         status != 0;
}

void histoWait(HistoCall *call) {
  if (call->queryOnly || call->isDryRun)
    return;
  StreamContext context(*call);
  if (!isCapturing(context, *call))
    context.check(context.driver->synchronize(call->stream),
                  "wait for the stream");
}

int64_t histoReadBack(HistoCall *call, const void *address, int32_t bytes) {
  int64_t bits = 0;
  StreamContext context(*call);
  bool isRead = context.enter() &&
                context.check(context.driver->copyToHostOnStream(
                                  &bits, address, bytes, call->stream),
                              "read a value from the GPU") &&
                context.check(context.driver->synchronize(call->stream),
                              "wait for the stream");
  // Not 0, which the caller may divide by.
  return isRead ? bits : 1;
}

void histoRunWaiting(HistoCall *call, HistoBody body, const int64_t *words) {
  if (call->queryOnly || call->isDryRun)
    return;
  if (StreamContext context(*call); isCapturing(context, *call))
    return histoFail(call, HistoUnsupported,
                     "the call waits for a value from the GPU, so a graph "
                     "cannot capture it");
  void *scratch = std::exchange(call->scratch, nullptr);
  auto *allocate = std::exchange(call->allocate, nullptr);
  body(words, call);
  call->scratch = scratch;
  call->allocate = allocate;
  call->scratchNeeded = 0;
}

void *histoSwapStream(HistoCall *call, void *stream) {
  return std::exchange(call->stream, stream);
}
