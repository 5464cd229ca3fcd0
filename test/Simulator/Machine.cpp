//===- Machine.cpp - Run a grid of threads as fibers ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Any access to shared or global memory may switch to another thread. Threads
// of one block often follow each other, so that a block can get far ahead.
//
//===----------------------------------------------------------------------===//

// The checked form of `_longjmp` refuses to jump to another stack.
#undef _FORTIFY_SOURCE

#include "Machine.h"

#include "llvm/ADT/STLExtras.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <memory>
#include <numeric>
#include <random>
#include <ucontext.h>
#include <utility>

using namespace simulator;

static constexpr int64_t kLanes = 32;
static constexpr size_t kStackBytes = 64 << 10;

namespace {
struct Thread;
using Queue = std::vector<Thread *>;
using Lanes = std::array<int64_t, kLanes>;

struct Block {
  int64_t number = 0;
  std::vector<char> shared;
  Queue ready, atBarrier;
  int64_t gridArrivals = 0;
};

struct Thread {
  int64_t number = 0;
  Block *block = nullptr;
  /// `swapcontext` makes a system call, so it only starts a thread. All later
  /// switches are jumps.
  bool hasStarted = false;
  jmp_buf context = {};
  /// While it waits in a warp op: the op's mask and the thread's value.
  uint32_t mask = 0;
  int64_t value = 0;
  Lanes seen = {};
};

struct Machine {
  void runWave(const std::vector<int64_t> &numbers);
  Thread *pick(std::vector<Block> &blocks);
  /// Returns whether there was one.
  bool closeRollCall();

  const Launch &launch;
  const Allocations &memory;
  std::mt19937_64 random;
  /// One in this many accesses switches thread, and one in this many switches
  /// changes block.
  uint64_t threadPatience = uint64_t{1} << random() % 5;
  uint64_t blockPatience = uint64_t{1} << 5 * (random() % 5);

  jmp_buf scheduler = {};
  Thread *current = nullptr;
  Queue atGridBarrier = {};
  /// The threads that wait for a signal, or for the end of a co-residency
  /// check.
  Queue awaiting = {};
  /// The word of the co-residency check that is going on, if any.
  uint32_t *roll = nullptr;
  int64_t gridArrivals = 0, unfinished = 0;
  std::string fault = {};
};
} // namespace

static Machine *machine;

/// Returns when the scheduler picks the current thread again.
static void yield() {
  if (_setjmp(machine->current->context) == 0)
    _longjmp(machine->scheduler, 1);
}

/// Stops the current thread, until someone takes it from `queue`.
static void park(Queue &queue) {
  queue.push_back(machine->current);
  yield();
}

static void wake(Queue &queue) {
  for (Thread *thread : queue)
    thread->block->ready.push_back(thread);
  queue.clear();
}

static void require(bool condition, const char *fault) {
  if (condition)
    return;
  machine->fault =
      "thread " + std::to_string(machine->current->number) + " of block " +
      std::to_string(machine->current->block->number) + " " + fault;
  _longjmp(machine->scheduler, 1);
}

//===----------------------------------------------------------------------===//
// Intrinsics
//===----------------------------------------------------------------------===//

static void checkIndex(int64_t isInside) {
  require(isInside, "has an index out of bounds");
}

static void accessMemory(uint64_t address, uint64_t bytes, int64_t isShared) {
  Block &block = *machine->current->block;
  std::pair<uintptr_t, size_t> range{
      reinterpret_cast<uintptr_t>(block.shared.data()), block.shared.size()};
  // A generic address may lie in shared memory too.
  if (!isShared && address - range.first >= range.second) {
    auto next = machine->memory.upper_bound(address);
    require(next != machine->memory.begin(),
            "reads or writes memory that is not the device's");
    range = *std::prev(next);
  }
  require(address >= range.first &&
              address + bytes <= range.first + range.second,
          "reads or writes outside its memory");
  require(address % bytes == 0, "has a misaligned address");
  if (machine->random() % machine->threadPatience == 0)
    park(block.ready);
}

static void syncBlock() {
  Block &block = *machine->current->block;
  if (static_cast<int64_t>(block.atBarrier.size()) + 1 <
      machine->launch.threads)
    return park(block.atBarrier);
  wake(block.atBarrier);
  park(block.ready);
}

static int64_t arriveAtGrid() {
  require(machine->launch.cooperative,
          "needs a cooperative launch for its grid barrier");
  syncBlock();
  Block &block = *machine->current->block;
  if (machine->current->number == 0) {
    ++block.gridArrivals;
    if (++machine->gridArrivals % machine->launch.blocks == 0)
      wake(machine->atGridBarrier);
  }
  return block.gridArrivals;
}

static void awaitGrid(int64_t ticket) {
  if (machine->current->number == 0 &&
      machine->gridArrivals < ticket * machine->launch.blocks)
    park(machine->atGridBarrier);
  syncBlock();
}

static void syncGrid() { awaitGrid(arriveAtGrid()); }

static uint32_t &getWord(int64_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return *reinterpret_cast<uint32_t *>(address);
}

static void signalWord(int64_t address) {
  ++getWord(address);
  wake(machine->awaiting);
}

static void awaitWord(int64_t address, int64_t count) {
  while (getWord(address) < count)
    park(machine->awaiting);
}

/// The time runs out once no thread can go on, and now and then sooner.
static int64_t checkResidency(int64_t address, int64_t count) {
  machine->roll = &getWord(address);
  signalWord(address);
  if (getWord(address) < count && machine->random() % (8 * count) == 0)
    machine->closeRollCall();
  awaitWord(address, count);
  machine->roll = nullptr;
  return getWord(address) == count;
}

bool Machine::closeRollCall() {
  if (!roll)
    return false;
  *std::exchange(roll, nullptr) |= uint32_t{1} << 31;
  wake(awaiting);
  return true;
}

/// Waits for the lanes of `mask`, and returns the value that each brought.
static const Lanes &meet(int64_t value, uint32_t mask) {
  Thread &self = *machine->current;
  Thread *warp = &self - self.number % kLanes;
  require(mask >> self.number % kLanes & 1,
          "is not in the mask of its warp op");
  self.mask = mask;
  self.value = value;

  Lanes values{};
  Queue met;
  for (int64_t lane = 0; lane < kLanes; ++lane) {
    if (!(mask >> lane & 1))
      continue;
    if (warp[lane].mask != mask) {
      yield();
      return self.seen;
    }
    values[lane] = warp[lane].value;
    met.push_back(&warp[lane]);
  }
  for (Thread *thread : met) {
    thread->mask = 0;
    thread->seen = values;
  }
  wake(met);
  yield();
  return self.seen;
}

static int64_t findLanes(const Lanes &values, int64_t wanted, uint32_t mask) {
  int64_t found = 0;
  for (int64_t lane = 0; lane < kLanes; ++lane)
    found |= int64_t{values[lane] == wanted} << lane;
  return found & mask;
}

static int64_t ballot(int64_t value, int64_t mask) {
  return findLanes(meet(value, mask), 1, mask);
}
static int64_t match(int64_t value, int64_t mask) {
  return findLanes(meet(value, mask), value, mask);
}

static int64_t shuffle(int64_t value, int64_t lane, int64_t mask) {
  require(lane < kLanes && mask >> lane & 1, "reads a lane outside its mask");
  return meet(value, mask)[lane];
}

std::map<std::string, void *> simulator::getIntrinsics() {
  auto entry = [](const char *name, auto *function) {
    return std::pair<const std::string, void *>(
        name, reinterpret_cast<void *>(function));
  };
  return {
      entry("checkIndex", checkIndex), entry("accessMemory", accessMemory),
      entry("syncBlock", syncBlock),   entry("arriveAtGrid", arriveAtGrid),
      entry("awaitGrid", awaitGrid),   entry("syncGrid", syncGrid),
      entry("ballot", ballot),         entry("match", match),
      entry("shuffle", shuffle),       entry("signalWord", signalWord),
      entry("awaitWord", awaitWord),   entry("checkResidency", checkResidency)};
}

//===----------------------------------------------------------------------===//
// Scheduling
//===----------------------------------------------------------------------===//

static void runThread() {
  Thread &thread = *machine->current;
  auto address = reinterpret_cast<int64_t>(thread.block->shared.data());
  int64_t extras[kExtraArguments] = {address,
                                     address,
                                     0,
                                     machine->launch.sharedBytes,
                                     1,
                                     thread.number,
                                     thread.block->number};
  // Not on the heap: a thread that faults or deadlocks never returns.
  std::array<void *, 1024> arguments;
  require(machine->launch.arguments.size() + std::size(extras) <=
              arguments.size(),
          "has too many arguments");
  auto *next = llvm::copy(machine->launch.arguments, arguments.begin());
  for (int64_t &extra : extras)
    *next++ = &extra;
  machine->launch.kernel(arguments.data());
  --machine->unfinished;
  _longjmp(machine->scheduler, 1);
}

/// Runs the current thread until it yields, faults or ends.
static void resume(char *stack) {
  if (_setjmp(machine->scheduler) != 0)
    return;
  if (std::exchange(machine->current->hasStarted, true))
    _longjmp(machine->current->context, 1);
  ucontext_t start, unused;
  getcontext(&start);
  start.uc_stack = {stack, 0, kStackBytes};
  start.uc_link = nullptr;
  makecontext(&start, runThread, 0);
  swapcontext(&unused, &start);
}

Thread *Machine::pick(std::vector<Block> &blocks) {
  size_t first =
      current && random() % blockPatience != 0 && !current->block->ready.empty()
          ? current->block - blocks.data()
          : random();
  for (size_t i = 0; i < blocks.size(); ++i) {
    Queue &ready = blocks[(first % blocks.size() + i) % blocks.size()].ready;
    if (ready.empty())
      continue;
    std::swap(ready[random() % ready.size()], ready.back());
    Thread *thread = ready.back();
    ready.pop_back();
    return thread;
  }
  return closeRollCall() ? pick(blocks) : nullptr;
}

void Machine::runWave(const std::vector<int64_t> &numbers) {
  static std::vector<std::unique_ptr<char[]>> stacks;
  std::vector<Block> blocks(numbers.size());
  std::vector<Thread> threads(numbers.size() * launch.threads);
  while (stacks.size() < threads.size())
    stacks.emplace_back(new char[kStackBytes]);

  for (size_t i = 0; i < threads.size(); ++i) {
    Thread &thread = threads[i];
    thread.number = i % launch.threads;
    thread.block = &blocks[i / launch.threads];
    thread.block->number = numbers[i / launch.threads];
    thread.block->shared.resize(launch.sharedBytes, kPoison);
    thread.block->ready.push_back(&thread);
  }

  unfinished = threads.size();
  current = nullptr;
  for (current = pick(blocks); current && fault.empty(); current = pick(blocks))
    resume(stacks[current - threads.data()].get());
  if (fault.empty() && unfinished != 0)
    fault =
        "deadlock: " + std::to_string(unfinished) + " threads wait for ever";
}

std::string simulator::run(const Launch &launch, const Allocations &memory,
                           uint64_t seed) {
  Machine running{launch, memory, std::mt19937_64(seed)};
  machine = &running;
  std::vector<int64_t> pending(launch.blocks);
  std::iota(pending.begin(), pending.end(), 0);
  std::shuffle(pending.begin(), pending.end(), running.random);
  while (!pending.empty() && running.fault.empty()) {
    auto wave = pending.end() -
                std::min<int64_t>(pending.size(), launch.residentBlocks);
    running.runWave({wave, pending.end()});
    pending.erase(wave, pending.end());
  }
  return running.fault;
}
