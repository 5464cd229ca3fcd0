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
/// Returns the bytes of scratch memory that the call will need.
static int64_t runDry(HistoCall &call, HistoBody body, const int64_t *words) {
  HistoCall dry = call;
  dry.isDryRun = true;
  dry.explain = nullptr;
  body(words, &dry);
  if (dry.status == HistoSuccess)
    return dry.scratchNeeded;
  // Once more, to tell the caller which variants were skipped.
  if (call.explain) {
    call.isDryRun = true;
    body(words, &call);
    call.isDryRun = false;
  }
  call.scratchNeeded = dry.scratchNeeded;
  histoFail(&call, dry.status, dry.message);
  return 0;
}

static void runOnGpu(HistoCall &call, HistoBody body, const int64_t *words) {
  int64_t needed = call.queryOnly ? 0 : runDry(call, body, words);
  bool allocates = needed != 0 && call.allocate && !call.scratch;
  if (allocates) {
    call.scratch = call.allocate(call.allocateData, needed);
    call.scratchBytes = needed;
    if (!call.scratch)
      histoFail(&call, HistoOutOfMemory,
                "the allocator gave no scratch memory");
  }
  if (call.status == HistoSuccess)
    body(words, &call);
  // The caller may use this call again, with other sizes.
  if (allocates) {
    call.scratch = nullptr;
    call.scratchBytes = 0;
  }
}

/// A caller that flushes subnormals, as XLA does, would get other bins.
static void runOnCpu(HistoCall &call, HistoBody body, const int64_t *words) {
  femode_t callers;
  fegetmode(&callers);
  fesetmode(FE_DFL_MODE);
  body(words, &call);
  fesetmode(&callers);
}

HistoStatus histoInvoke(HistoCall *call, const HistoEntry *entries,
                        int32_t count, const int64_t *words) {
  if (!call)
    return HistoInvalidArgument;
  const HistoEntry *entry = entries, *last = entries + count - 1;
  for (int capability = entry == last ? 0 : getComputeCapability(*call);
       entry != last && entry->computeCapability > capability;)
    ++entry;
  if (call->status != HistoSuccess)
    return call->status;
  if (entry->computeCapability != 0)
    runOnGpu(*call, entry->body, words);
  else if (!call->queryOnly)
    runOnCpu(*call, entry->body, words);
  return call->status;
}
