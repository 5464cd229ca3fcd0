//===- ProgramCache.cpp - Programs in memory ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ProgramCache.h"

#include "llvm/ADT/STLExtras.h"

#include <condition_variable>
#include <list>
#include <mutex>
#include <set>
#include <unistd.h>

using namespace mlir::histo;

static constexpr int kMostUnused = 32;

namespace {
struct Cache {
  struct Entry {
    std::string key;
    SharedProgram program;
  };

  std::mutex mutex;
  /// The latest first.
  std::list<Entry> entries;
  /// The keys that are being compiled, each with the process that does it: a
  /// child of a fork must not wait for its parent's thread.
  std::set<std::pair<std::string, pid_t>> pending;
  std::condition_variable finished;
};
} // namespace

/// Never destroyed, since at exit the driver may be gone, or kernels running.
static Cache &getCache() {
  static auto *cache = new Cache;
  return *cache;
}

SharedProgram
mlir::histo::findOrCompile(const std::string &key,
                           llvm::function_ref<SharedProgram()> compile) {
  Cache &cache = getCache();
  std::pair claim(key, getpid());
  std::unique_lock lock(cache.mutex);
  cache.finished.wait(lock, [&] { return cache.pending.count(claim) == 0; });
  auto found = llvm::find_if(cache.entries, [&](const Cache::Entry &entry) {
    return entry.key == key;
  });
  if (found != cache.entries.end()) {
    cache.entries.splice(cache.entries.begin(), cache.entries, found);
    return found->program;
  }

  cache.pending.insert(claim);
  lock.unlock();
  SharedProgram program = compile();
  lock.lock();
  cache.pending.erase(claim);
  cache.finished.notify_all();
  if (program)
    cache.entries.push_front({key, program});
  int unused = 0;
  cache.entries.remove_if([&](const Cache::Entry &entry) {
    return entry.program.use_count() == 1 && !entry.program->isInGraph() &&
           ++unused > kMostUnused;
  });
  return program;
}

void histoClearMemoryCache() {
  Cache &cache = getCache();
  std::scoped_lock lock(cache.mutex);
  cache.entries.clear();
}
