//===- Interpreter.h - Work without the GIL ---------------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PYTHON_SRC_INTERPRETER_H
#define HISTO_PYTHON_SRC_INTERPRETER_H

#include "histo-c/Runtime.h"

#include <functional>

namespace histo::python {

/// Has the process wait, as it exits, for threads that are inside histo, whose
/// code and static objects are about to go. Their long calls are interrupted.
void waitForThreadsAtExit();

/// Runs `work` with the GIL released. A daemon thread that comes back to an
/// interpreter that has ended sleeps until the process does.
void runWithoutGil(const std::function<void()> &work);

/// Inside that, runs `work` with the GIL again.
void runWithGil(const std::function<void()> &work);

/// Runs `work` with the GIL, from a caller such as PyTorch's dispatcher, which
/// may or may not hold it. What `work` throws is dropped.
void attemptWithGil(const std::function<void()> &work);

/// A HistoCall's `isInterrupted`, for calls inside runWithoutGil. It runs
/// signal handlers now and then; if one raises, so does runWithoutGil.
int32_t checkSignals(HistoCall *call);

/// Has the main thread give a RuntimeWarning. It needs no GIL, so that XLA's
/// threads can call it.
void warnSoon(const char *text);

} // namespace histo::python

#endif // HISTO_PYTHON_SRC_INTERPRETER_H
