//===- Scratch.cpp - A call's scratch memory ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "StreamContext.h"

#include <algorithm>

using namespace mlir::histo::cuda;

static constexpr int64_t kScratchAlignment = 16;

int64_t histoGetHeldScratch(HistoCall *call) {
  return (call->scratchHeld + kScratchAlignment - 1) & -kScratchAlignment;
}

void histoRewindScratch(HistoCall *call, int64_t held) {
  call->scratchHeld = held;
}

int32_t histoHasScratch(HistoCall *call) {
  int hasPools;
  return call->scratch || call->allocate || call->queryOnly ||
         (StreamContext(*call).query(hasPools,
                                     DeviceAttribute::MemoryPoolsSupported) &&
          hasPools);
}

void *histoAcquireScratch(HistoCall *call, int64_t bytes) {
  int64_t offset = histoGetHeldScratch(call);
  call->scratchHeld = offset + bytes;
  ++call->scratchPieces;
  call->scratchNeeded = std::max(call->scratchNeeded, call->scratchHeld);
  if (call->queryOnly)
    return nullptr;
  if (call->scratch) {
    if (call->scratchBytes < call->scratchHeld ||
        reinterpret_cast<uintptr_t>(call->scratch) % kScratchAlignment != 0)
      histoFail(call, HistoInvalidArgument,
                ("the call needs at least " +
                 std::to_string(call->scratchHeld) +
                 " bytes of scratch memory, aligned to 16")
                    .c_str());
    return call->status == HistoSuccess
               ? static_cast<char *>(call->scratch) + offset
               : nullptr;
  }

  if (!histoHasScratch(call))
    histoFail(call, HistoUnsupported,
              "the device has no memory pools; pass scratch memory");
  if (call->isDryRun)
    return nullptr;
  StreamContext context(*call);
  void *scratch;
  bool isAllocated =
      context.enter() && context.check(context.driver->allocateOnStream(
                                           &scratch, bytes, call->stream),
                                       "allocate scratch memory");
  return isAllocated ? scratch : nullptr;
}

void histoReleaseScratch(HistoCall *call, void *scratch) {
  if (--call->scratchPieces == 0)
    call->scratchHeld = 0;
  if (!scratch || call->scratch)
    return;
  // A call of its own, since one that has failed does nothing more.
  HistoCall release{};
  release.stream = call->stream;
  {
    // Even outside its context, the stream may be able to free the memory.
    StreamContext context(release);
    context.enter();
    context.check(context.driver->freeOnStream(scratch, release.stream),
                  "free scratch memory");
  }
  if (release.status != HistoSuccess)
    histoFail(call, release.status, release.message);
}
