//===- SortingNetwork.cpp - Sorts in registers ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each thread sorts its own keys. The threads of a group then merge theirs as a
// bitonic sort does, through shuffles or shared memory. The greatest key pads a
// run. Nothing depends on the keys, so all data take the same time.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/SortingNetwork.h"

#include "GPU/Device/Scan.h"
#include "Planning/Parts/Selection.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

static void order(Expr &low, Expr &high) {
  std::tie(low, high) = std::pair(low.min(high), low.max(high));
}

/// Batcher's odd-even merge sort, which takes any number of keys.
static void sortOddEven(MutableArrayRef<Expr> keys) {
  for (size_t half = 1; half < keys.size(); half *= 2)
    for (size_t apart = half; apart != 0; apart /= 2)
      for (size_t i = apart % half; i + apart < keys.size(); ++i)
        if ((i - apart % half) % (2 * apart) < apart &&
            i / (2 * half) == (i + apart) / (2 * half))
          order(keys[i], keys[i + apart]);
}

/// Sorts keys that rise and then fall, or a rotation of such.
static void mergeBitonic(MutableArrayRef<Expr> keys) {
  for (size_t apart = keys.size() / 2; apart != 0; apart /= 2)
    for (size_t i : llvm::seq(keys.size()))
      if ((i & apart) == 0)
        order(keys[i], keys[i + apart]);
}

SortingNetwork::SortingNetwork(Kernel &kernel, int64_t items, Expr size,
                               bool interleave)
    : kernel(kernel), e(kernel.e), size(size),
      groups(e.i32(kernel.grid.threads) >> (size - 1).bitWidth()),
      keys(kernel.host.quantiles->keys), items(items),
      thread(kernel.thread.to(e.getI32Type())),
      stride(interleave ? groups : e.i32(1)),
      sorted(kernel.shared.view({"sorted"})) {
  Expr minor = interleave ? groups : size;
  group = thread >> (minor - 1).bitWidth();
  member = thread & (minor - 1);
  if (interleave)
    std::swap(group, member);
}

void SortingNetwork::storeKeys() {
  bool isShared = size.getConstant() != 1;
  if (isShared)
    kernel.syncBlock();
  e.when(isBusy, [&] {
    for (auto [item, key] : llvm::enumerate(own))
      sorted.store(thread + item * kernel.grid.threads, key.get());
  });
  if (isShared)
    kernel.syncBlock();
}

/// Compares each key with one of the member that is `distance` away, and keeps
/// the lower ones in the lower member. A mirrored step pairs the first of twice
/// that many members with the last, and likewise their keys.
void SortingNetwork::exchange(Expr distance, bool isMirrored) {
  Expr flips = (isMirrored ? distance * 2 - 1 : distance) * stride,
       partner = thread ^ flips, isUpper = (member & distance) != 0;
  auto compare = [&](function_ref<Expr(int64_t item, Expr key)> fetch) {
    e.when(isBusy, [&] {
      SmallVector<Expr> old(getValues(own));
      for (int64_t item : llvm::seq(items)) {
        int64_t other = isMirrored ? items - 1 - item : item;
        Expr theirs = fetch(other, old[other]);
        own[item].set(
            ((theirs < old[item]) ^ isUpper).select(theirs, old[item]));
      }
    });
  };
  e.when(
      flips < kWarpSize,
      [&] {
        compare([&](int64_t, Expr key) {
          return readLane(kernel, key, partner % kWarpSize);
        });
      },
      [&] {
        storeKeys();
        compare([&](int64_t item, Expr) {
          return sorted.load(partner + item * kernel.grid.threads);
        });
      });
}

void SortingNetwork::sort(Expr length, function_ref<Expr(Expr, Expr)> read,
                          int64_t shortest) {
  auto apply = [&](function_ref<void(MutableArrayRef<Expr>)> network) {
    SmallVector<Expr> values(getValues(own));
    network(values);
    setValues(own, values);
  };
  bool isAlone = size.getConstant() == 1;
  own = e.variables(SmallVector<Expr>(items, keys.getGreatest()));
  isBusy = isAlone ? e.boolean(true) : kernel.ballot(length != 0) != 0;
  e.when(shortest > 0 ? e.boolean(true) : length != 0, [&] {
    // With no branch between them, the loads are all in flight together.
    for (auto [item, key] : llvm::enumerate(own)) {
      Expr index = member + size * item, isNew = index < length;
      if (isAlone && static_cast<int64_t>(item) < shortest)
        key.set(read(index, e.boolean(true)));
      else
        key.set(isNew.select(read(index.min(length - 1), isNew),
                             keys.getGreatest()));
    }
    apply(sortOddEven);
  });

  if (!isAlone) {
    e.loopRolled((size - 1).bitWidth(), [&](Expr level) {
      Expr half = e.i32(1) << level;
      exchange(half, /*isMirrored=*/true);
      e.loopRolled(level, [&](Expr step) {
        exchange(half >> (step + 1), /*isMirrored=*/false);
      });
      e.when(isBusy, [&] { apply(mergeBitonic); });
    });
  }
  storeKeys();
}

Expr SortingNetwork::get(Expr rank) const {
  rank = rank.to(e.getI32Type());
  if (size.getConstant() == 1)
    return sorted.load(thread + rank * kernel.grid.threads);
  return sorted.load(thread + (rank / items - member) * stride +
                     rank % items * kernel.grid.threads);
}

Expr SortingNetwork::countBelowGreatest(Expr length) const {
  auto isBelow = [&](Expr rank) { return get(rank) < keys.getGreatest(); };
  return e.valueIf(
      !isBelow(length.max(1) - 1), [&] { return e.bisect(0, length, isBelow); },
      length);
}

Expr SortingNetwork::reduce(Expr own, Expr identity,
                            function_ref<void(Array, Expr)> merge) {
  if (size.getConstant() == 1)
    return own;
  Array words = kernel.shared.viewAs({"group sums"}, e.getI32Type());
  kernel.syncBlock();
  words.store(thread, identity);
  kernel.syncBlock();
  e.when(own != identity, [&] { merge(words, group.to(e.getIndexType())); });
  kernel.syncBlock();
  return words.load(group);
}

Expr SortingNetwork::sum(Expr own) {
  return reduce(own, e.i32(0), [&](Array words, Expr word) {
    AtomicAddOp::create(e, Scope::Block, own, words, word);
  });
}

Expr SortingNetwork::findLeast(Expr own) {
  return reduce(own, e.i32(-1), [&](Array words, Expr word) {
    AtomicMinOp::create(e, Scope::Block, own, words, word, /*isUnsigned=*/true);
  });
}

void histo::forEachSortedRun(
    Kernel &kernel, Array array, Expr hasRun, const KeyRun &run,
    function_ref<void(const SortingNetwork &, const KeyRun &, Expr)> use) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type(), index = e.getIndexType();
  int64_t items = NetworkShape::getGroupKeys(kernel.workload);
  Array starts = kernel.shared.view({"run starts"}),
        lengths = kernel.shared.view({"run lengths"}),
        runsOfSizes = kernel.shared.view({"runs of sizes"}),
        owners = kernel.shared.view({"run owners"});
  auto getSizeBits = [&](Expr length) {
    return ((length.max(1) - 1) / items).bitWidth();
  };
  kernel.forEachInBlock(e.i32(NetworkShape::kGroupSizes),
                        [&](Expr bits) { runsOfSizes.store(bits, 0); });
  kernel.syncBlock();
  Expr ownBits = getSizeBits(run.length), listed = e.i32(0);
  Expr place = e.valueIf(
      hasRun,
      [&] {
        return e.emit<AtomicFetchAddOp>(i32, Scope::Block, e.i32(1),
                                        runsOfSizes, ownBits.to(index));
      },
      e.i32(0));
  kernel.syncBlock();
  for (int64_t bits : llvm::seq(NetworkShape::kGroupSizes)) {
    Expr runs = runsOfSizes.load(e.index(bits));
    listed = listed + runs;
    place = place + (ownBits < bits).select(runs, 0);
  }
  e.when(hasRun, [&] {
    starts.store(place, run.start.to(starts.getElementType()));
    lengths.store(place, run.length);
    owners.store(place, kernel.thread.to(i32));
  });
  kernel.syncBlock();

  // The longest run that is left sets the size of the groups.
  Variable done = e.variable(e.i32(0));
  e.loopWhile([&] { return done.get() < listed; },
              [&] {
                SortingNetwork network(
                    kernel, items,
                    e.i32(1) << getSizeBits(lengths.load(done.get())),
                    /*interleave=*/false);
                Expr next = done.get() + network.group,
                     isActive = next < listed, taken = next.min(listed - 1);
                KeyRun own{starts.load(taken).to(index),
                           isActive.select(lengths.load(taken), 0)};
                network.sort(own.length, [&](Expr i, Expr) {
                  return array.load(own.start + i.to(index));
                });
                e.when(isActive, [&] {
                  use(network, own, owners.load(taken).to(index));
                });
                done.set(done.get() + network.groups);
              });
}
