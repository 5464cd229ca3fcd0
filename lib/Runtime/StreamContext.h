//===- StreamContext.h - The CUDA context of a call's stream ----*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_RUNTIME_STREAMCONTEXT_H
#define HISTO_LIB_RUNTIME_STREAMCONTEXT_H

#include "histo/Runtime/Driver.h"

namespace mlir::histo::cuda {

/// Its methods return false once the call has failed.
class StreamContext {
public:
  explicit StreamContext(HistoCall &call)
      : driver(call.status == HistoSuccess ? Driver::get(call) : nullptr),
        call(call) {
    if (driver)
      check(driver->getStreamContext(call.stream, &context),
            "find the CUDA context of the stream");
  }
  StreamContext(const StreamContext &) = delete;
  StreamContext &operator=(const StreamContext &) = delete;
  ~StreamContext() {
    if (entered)
      check(driver->popContext(&context), "leave the CUDA context");
  }

  /// Makes the context current for as long as this lives.
  bool enter() {
    if (!entered && call.status == HistoSuccess)
      entered = check(driver->pushContext(context), "enter the CUDA context");
    return call.status == HistoSuccess;
  }

  bool getId(unsigned long long &id) {
    return call.status == HistoSuccess &&
           check(driver->getContextId(context, &id),
                 "identify the CUDA context");
  }

  bool check(Result result, const char *action) {
    return driver->check(call, result, action);
  }

  const Driver *const driver;

private:
  HistoCall &call;
  Handle context = nullptr;
  bool entered = false;
};

} // namespace mlir::histo::cuda

#endif // HISTO_LIB_RUNTIME_STREAMCONTEXT_H
