//===- Status.cpp - What a call tells its caller --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo-c/Runtime.h"

#include <cstdio>

void histoFail(HistoCall *call, HistoStatus status, const char *message) {
  if (call->status != HistoSuccess)
    return;
  call->status = status;
  std::snprintf(call->message, sizeof(call->message), "%s", message);
}

HistoStatus histoGetStatus(HistoCall *call) { return call->status; }

HistoStatus histoPoll(HistoCall *call) {
  if (call->status == HistoSuccess && call->isInterrupted &&
      call->isInterrupted(call))
    histoFail(call, HistoInterrupted, "the call was interrupted");
  return call->status;
}

void histoExplain(HistoCall *call, const char *variant, const char *skipped) {
  if (call->explain && call->status == HistoSuccess)
    call->explain(call->explainData, variant, skipped);
}

int32_t *histoGetStatusWord(HistoCall *call) { return call->statusWord; }

int32_t histoMarksFaults(HistoCall *call) {
  return call->markFaults && call->statusWord;
}
