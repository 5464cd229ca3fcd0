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
#include <cstdlib>
#include <pthread.h>
#include <sched.h>
#include <vector>

static constexpr int64_t kMostThreads = 1024;

static int64_t getDefaultThreads() {
  if (const char *text = std::getenv("HISTO_NUM_THREADS"))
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
struct Worker {
  static void *run(void *self) {
    auto &worker = *static_cast<Worker *>(self);
    for (int64_t task = worker.first; task < worker.count; task += worker.step)
      worker.task(worker.closure, task, &worker.call);
    return nullptr;
  }

  HistoTask task;
  void *closure;
  int64_t first, count, step;
  /// Its own, so that failures do not race.
  HistoCall call = {};
  pthread_t thread = {};
  bool hasThread = false;
};
} // namespace

void histoRunTasks(HistoCall *call, int64_t count, HistoTask task,
                   void *closure) {
  if (count == 1)
    return task(closure, 0, call);
  int64_t threads = std::min(count, histoGetThreadCount(call));
  std::vector<Worker> workers;
  workers.reserve(threads);
  for (int64_t first = 0; first < threads; ++first) {
    Worker &worker =
        workers.emplace_back(Worker{task, closure, first, count, threads});
    worker.hasThread = first != 0 && pthread_create(&worker.thread, nullptr,
                                                    Worker::run, &worker) == 0;
  }
  // The caller does the first share, and that of a thread that did not start.
  for (Worker &worker : workers) {
    if (worker.hasThread)
      pthread_join(worker.thread, nullptr);
    else
      Worker::run(&worker);
    if (worker.call.status != HistoSuccess)
      histoFail(call, worker.call.status, worker.call.message);
  }
}
