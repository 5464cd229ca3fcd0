//===- Interpreter.cpp - Work without the GIL -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Interpreter.h"

#include <nanobind/nanobind.h>

#include <atomic>
#include <chrono>
#include <cxxabi.h>
#include <exception>
#include <pthread.h>
#include <thread>
#include <unistd.h>

namespace nb = nanobind;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Taking the GIL can cost a busy interpreter's switch interval, 5 ms.
static constexpr auto kSignalInterval = 50ms;

static std::atomic<int> threadsInside = 0;
static std::atomic<bool> isExiting = false;

namespace {
/// One stretch of a thread's work without the GIL.
struct Stretch {
  PyThreadState *state = nullptr;
  Clock::time_point nextCheck = {};
  std::exception_ptr raisedBySignal = nullptr;
};
} // namespace

static thread_local Stretch *current = nullptr;

static void release(Stretch &stretch) {
  ++threadsInside;
  current = &stretch;
  stretch.state = PyEval_SaveThread();
}

/// Before 3.14, Python ends a daemon thread that wants the GIL too late by
/// unwinding its stack, which nanobind's frames turn into an abort.
template <typename Work>
static void sleepIfEnded(const Work &work) {
  try {
    work();
  } catch (abi::__forced_unwind &) {
    while (true)
      pause();
  }
}

static void acquire(Stretch &stretch) {
  --threadsInside;
  sleepIfEnded([&] { PyEval_RestoreThread(stretch.state); });
}

/// Gives what `work` threw, if anything.
static std::exception_ptr attempt(const std::function<void()> &work) {
  try {
    sleepIfEnded(work);
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

void histo::python::waitForThreadsAtExit() {
  pthread_atfork(nullptr, nullptr, [] { threadsInside = 0; });
  Py_AtExit([] {
    isExiting = true;
    while (threadsInside > 0)
      std::this_thread::sleep_for(1ms);
  });
}

void histo::python::runWithoutGil(const std::function<void()> &work) {
  Stretch stretch;
  release(stretch);
  std::exception_ptr thrown = attempt(work);
  acquire(stretch);
  if (stretch.raisedBySignal || thrown)
    std::rethrow_exception(stretch.raisedBySignal ? stretch.raisedBySignal
                                                  : thrown);
}

void histo::python::runWithGil(const std::function<void()> &work) {
  Stretch &stretch = *current;
  acquire(stretch);
  std::exception_ptr thrown = attempt(work);
  release(stretch);
  if (thrown)
    std::rethrow_exception(thrown);
}

void histo::python::attemptWithGil(const std::function<void()> &work) {
  PyGILState_STATE state{};
  sleepIfEnded([&] { state = PyGILState_Ensure(); });
  attempt(work);
  PyGILState_Release(state);
}

int32_t histo::python::checkSignals(HistoCall *) {
  Stretch &stretch = *current;
  Clock::time_point now = Clock::now();
  if (stretch.nextCheck == Clock::time_point())
    stretch.nextCheck = now + kSignalInterval;
  // Only the main thread runs handlers.
  if (now >= stretch.nextCheck && gettid() == getpid()) {
    stretch.nextCheck = now + kSignalInterval;
    stretch.raisedBySignal = attempt([] {
      runWithGil([] {
        if (PyErr_CheckSignals() != 0)
          throw nb::python_error();
      });
    });
  }
  return isExiting || stretch.raisedBySignal;
}

void histo::python::warnSoon(const char *text) {
  auto warn = [](void *data) {
    std::unique_ptr<std::string> message(static_cast<std::string *>(data));
    return PyErr_WarnEx(PyExc_RuntimeWarning, message->c_str(), 1);
  };
  auto message = std::make_unique<std::string>(text);
  if (Py_AddPendingCall(warn, message.get()) == 0)
    std::ignore = message.release();
}
