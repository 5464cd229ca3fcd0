//===- Invoke.cpp - Check a call, and then make it ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StreamContext.h"

#include <cfenv>
#include <cstdio>

using namespace mlir::histo::cuda;

void histoCheckArray(HistoCall *call, int32_t position, const void *data,
                     int32_t elementBytes, int64_t leastSize) {
  const char *fault = nullptr;
  if (leastSize < 0)
    fault = "has a negative size";
  else if (!data && leastSize != 0 && !call->queryOnly)
    fault = "is null";
  else if (reinterpret_cast<uintptr_t>(data) % elementBytes != 0)
    fault = "is not aligned to its elements";
  if (!fault)
    return;
  char message[sizeof(call->message)];
  std::snprintf(message, sizeof(message), "argument %d %s", position, fault);
  histoFail(call, HistoInvalidArgument, message);
}

static int getComputeCapability(HistoCall &call) {
  StreamContext context(call);
  int device;
  return context.getDevice(device)
             ? context.driver->getComputeCapability(call, device)
             : 0;
}

/// A dry run finds every fault that the host can see, and launches nothing.
static void runDry(HistoCall &call, HistoBody body, const int64_t *words) {
  HistoCall dry = call;
  dry.isDryRun = true;
  dry.explain = nullptr;
  body(words, &dry);
  if (dry.status == HistoSuccess)
    return;
  // Once more, to tell the caller which variants were skipped.
  if (call.explain) {
    call.isDryRun = true;
    body(words, &call);
    call.isDryRun = false;
  }
  call.scratchNeeded = dry.scratchNeeded;
  histoFail(&call, dry.status, dry.message);
}

/// A caller that flushes subnormals, as XLA does, would get other bins.
static void runOnCpu(HistoCall &call, HistoBody body, const int64_t *words) {
  std::fenv_t callers;
  std::fegetenv(&callers);
  std::fesetenv(FE_DFL_ENV);
  body(words, &call);
  std::fesetenv(&callers);
}

HistoStatus histoInvoke(HistoCall *call, const HistoEntry *entries,
                        int32_t count, const int64_t *words) {
  if (!call)
    return HistoInvalidArgument;
  const HistoEntry *entry = entries, *last = entries + count - 1;
  for (int capability = entry == last ? 0 : getComputeCapability(*call);
       entry != last && entry->computeCapability > capability;)
    ++entry;
  bool isOnGpu = entry->computeCapability != 0;
  if (isOnGpu && !call->queryOnly && call->status == HistoSuccess)
    runDry(*call, entry->body, words);
  if (call->status != HistoSuccess)
    return call->status;
  if (isOnGpu)
    entry->body(words, call);
  else if (!call->queryOnly)
    runOnCpu(*call, entry->body, words);
  return call->status;
}
