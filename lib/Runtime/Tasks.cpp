//===- Tasks.cpp - Run tasks on the CPU's threads -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Threads last for one call. A pool would save some 30 us on inputs that take
// ten times as long, but would not survive a fork.
//
//===----------------------------------------------------------------------===//

#include "histo-c/Runtime.h"

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <pthread.h>
#include <sched.h>
#include <vector>

static constexpr int64_t kMostThreads = 1024;

static int64_t getDefaultThreads() {
  for (const char *name : {"HISTO_NUM_THREADS", "OMP_NUM_THREADS"})
    if (const char *text = std::getenv(name))
      if (int64_t threads = std::strtoll(text, nullptr, 10); threads > 0)
        return threads;
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof(allowed), &allowed) == 0
             ? CPU_COUNT(&allowed)
             : kMostThreads;
}

int64_t histoGetThreadCount(HistoCall *call) {
  static const int64_t fallback = getDefaultThreads();
  return std::min(call->threads > 0 ? call->threads : fallback, kMostThreads);
}

namespace {
/// Each worker has a call of its own, so that failures do not race.
struct Worker : HistoCall {
  static void *run(void *self) {
    auto &worker = *static_cast<Worker *>(self);
    for (int64_t task = worker.first; task < worker.count; task += worker.step)
      worker.task(worker.closure, task, &worker);
    return nullptr;
  }

  /// Only the caller's own thread may ask the caller. It tells the others.
  static int32_t poll(HistoCall *self) {
    auto &worker = *static_cast<Worker *>(self);
    if (worker.caller && histoPoll(worker.caller) != HistoSuccess)
      *worker.isStopped = true;
    return *worker.isStopped;
  }

  HistoTask task;
  void *closure;
  int64_t first, count, step;
  std::atomic<bool> *isStopped;
  /// Null unless the worker runs on the caller's thread.
  HistoCall *caller = nullptr;
  pthread_t thread = {};
};
} // namespace

/// Whether the thread ended within a few milliseconds.
static bool joinSoon(pthread_t thread) {
  constexpr long patience = 10'000'000, second = 1'000'000'000;
  timespec deadline;
  clock_gettime(CLOCK_REALTIME, &deadline);
  deadline.tv_nsec += patience;
  deadline.tv_sec += deadline.tv_nsec / second;
  deadline.tv_nsec %= second;
  return pthread_timedjoin_np(thread, nullptr, &deadline) != ETIMEDOUT;
}

void histoRunTasks(HistoCall *call, int64_t count, HistoTask task,
                   void *closure) {
  if (count == 1)
    return task(closure, 0, call);
  int64_t threads = std::min(count, histoGetThreadCount(call));
  std::atomic<bool> isStopped = false;
  std::vector<Worker> workers;
  workers.reserve(threads);
  for (int64_t first = 0; first < threads; ++first) {
    Worker &worker = workers.emplace_back(
        Worker{{}, task, closure, first, count, threads, &isStopped});
    worker.isInterrupted = Worker::poll;
    // The caller does the first share, and that of a thread that did not start.
    if (first == 0 ||
        pthread_create(&worker.thread, nullptr, Worker::run, &worker) != 0)
      worker.caller = call;
  }
  for (Worker &worker : workers) {
    if (worker.caller)
      Worker::run(&worker);
    else
      while (!joinSoon(worker.thread))
        Worker::poll(&workers.front());
    if (worker.status != HistoSuccess)
      histoFail(call, worker.status, worker.message);
  }
}
