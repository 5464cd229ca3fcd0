//===- Select.cpp - Radix select in one launch ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A warp or a block finds each quantile. For each digit of the keys, from the
// top, it counts the keys that start with the digits picked so far, and scans
// the counts for the wanted rank. It reads its entry again for each digit,
// mostly from a cache. It stops counting once a single key is left.
//
// With `mapping = thread`, a single thread finds the quantile a bit at a time.
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Select/Selection.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kVectors = SelectModel::kVectors,
                         kVectorSize = SelectModel::kVectorSize,
                         kCounters = kVectors * kVectorSize;
/// The words of the "findings".
static constexpr int64_t kDigit = 0, kRank = 1, kCount = 2;

namespace {
/// All the thread groups of a block go in step. Ranks and counts are i32.
class Selector {
public:
  Selector(Kernel &kernel, const ThreadGroup &threadGroup)
      : kernel(kernel), threadGroup(threadGroup), e(kernel.e),
        quantiles(*kernel.host.quantiles), keys(quantiles.keys),
        size(*threadGroup.size.getConstant()),
        digitBits(llvm::Log2_64(size * kCounters)), i32(e.getI32Type()),
        vectors(kernel.shared.view({"counts"})),
        counts(kernel.shared.viewAs({"counts"}, i32)),
        findings(kernel.shared.view({"findings"})),
        sums(kernel.shared.view({"sums"})),
        least(kernel.shared.view({"least"})),
        prefix(e.variable(e.constant(keys.type, 0))),
        rank(e.variable(e.i32(0))), count(e.variable(e.i32(0))),
        freeBits(e.variable(e.i32(0))) {}

  void select(Expr fraction);

private:
  BlockScan::Sums scan(Expr value) const;
  Expr findLeast(Expr own) const {
    return size == kWarpSize ? findLeastInWarp(kernel, own)
                             : findLeastInBlock(kernel, own, least);
  }
  void forEachKey(function_ref<void(Expr)> use) const {
    forEachByIndex(
        kernel, threadGroup,
        [&](const Contribution &sample) { return quantiles.getKey(sample); },
        [&](Expr key, Expr) { use(key); });
  }
  void clearCounts() const;
  void add(Expr digit) const;
  void pickDigit(Expr shift, Expr isOpen) const;

  Kernel &kernel;
  const ThreadGroup &threadGroup;
  Emitter &e;
  const Quantiles &quantiles;
  const Keys &keys;
  int64_t size, digitBits;
  Type i32;
  Array vectors, counts, findings, sums, least;
  /// The digits that are picked so far, the rank among the keys that start with
  /// those, and the number of such keys.
  Variable prefix, rank, count;
  /// The low bits that are not yet picked.
  Variable freeBits;
};
} // namespace

BlockScan::Sums Selector::scan(Expr value) const {
  if (size != kWarpSize)
    return BlockScan(kernel, sums)(value);
  Expr upToOwn = scanWarp(kernel, value);
  return {upToOwn - value, readLane(kernel, upToOwn, e.i32(kWarpSize - 1))};
}

void Selector::clearCounts() const {
  for (int64_t vector : llvm::seq(kVectors))
    vectors.store(
        kernel.thread * kVectors + vector,
        e.emit<vector::BroadcastOp>(vectors.getElementType(), e.i32(0)));
}

void Selector::add(Expr digit) const {
  AtomicAddOp::create(e, Scope::Block, e.i32(1), counts,
                      (threadGroup.local * (size * kCounters) + digit.to(i32))
                          .to(e.getIndexType()));
}

/// Follows the counting of a digit that has `shift` bits below it. A group that
/// is not `isOpen` has counted nothing, and only keeps in step.
void Selector::pickDigit(Expr shift, Expr isOpen) const {
  Expr first = threadGroup.local * SelectModel::kFindings;
  kernel.syncBlock();
  e.when(isOpen, [&] {
    SmallVector<Expr> own;
    for (int64_t vector : llvm::seq(kVectors)) {
      Expr loaded = vectors.load(kernel.thread * kVectors + vector);
      for (int64_t i : llvm::seq(kVectorSize))
        own.push_back(e.emit<vector::ExtractOp>(loaded, i));
    }
    clearCounts();
    Expr sum = std::accumulate(own.begin(), own.end(), e.i32(0)),
         rest = rank.get() - scan(sum).before;
    e.when(rest < sum, [&] {
      Place place = findRank(own, rest);
      findings.store(first + kDigit,
                     threadGroup.rank * kCounters + place.counter);
      findings.store(first + kRank, place.rank);
      findings.store(first + kCount, place.count);
    });
  });
  kernel.syncBlock();
  e.when(isOpen, [&] {
    Expr digit = findings.load(first + kDigit).to(keys.type);
    prefix.set(prefix.get() | digit << shift.to(keys.type));
    freeBits.set(shift);
    rank.set(findings.load(first + kRank));
    count.set(findings.load(first + kCount));
  });
}

void Selector::select(Expr fraction) {
  clearCounts();
  kernel.syncBlock();
  Expr shift = e.i32(std::max<int64_t>(keys.bits - digitBits, 0));
  Variable nans = e.variable(e.i32(0)), dropped = e.variable(e.i32(0));
  bool mayDrop = false;
  auto read = [&](const Contribution &sample) {
    dropped.set(dropped.get() + (!sample.keep).to(i32));
    mayDrop |= !sample.keep.getConstant().value_or(0);
    return quantiles.getKey(sample);
  };
  forEachByIndex(kernel, threadGroup, read, [&](Expr key, Expr) {
    add(key >> shift.to(keys.type));
    nans.set(nans.get() + keys.isNaN(key).to(i32));
  });
  Expr allNans = scan(nans.get()).total, allDropped = e.i32(0);
  if (mayDrop) {
    kernel.syncBlock();
    allDropped = scan(dropped.get()).total;
  }
  Target target = quantiles.findTarget(
      kernel.division.input.getNumber(threadGroup.getEntry()), fraction,
      allNans.to(e.getIndexType()), allDropped.to(e.getIndexType()));
  rank.set(target.rank.to(i32));
  pickDigit(shift, /*isOpen=*/e.boolean(true));

  e.loop(0, shift, digitBits, [&](Expr) {
    Expr first = prefix.get(), span = keys.getMask(freeBits.get()),
         next = freeBits.get().max(digitBits) - digitBits;
    Expr isOpen = count.get() > 1;
    e.when(isOpen, [&] {
      forEachKey([&](Expr key) {
        e.when(key - first <= span,
               [&] { add((key - first) >> next.to(keys.type)); });
      });
    });
    pickDigit(next, isOpen);
  });

  // One more pass finds the rest of a single key, and the key after it.
  Expr first = prefix.get(), last = first + keys.getMask(freeBits.get()),
       isLast = rank.get() + 1 == count.get();
  Variable wanted = e.variable(first), next = e.variable(first);
  e.when((first != last) | (target.needsNext & isLast), [&] {
    wanted.set(keys.getGreatest());
    next.set(keys.getGreatest());
    forEachKey([&](Expr key) {
      wanted.set((key >= first).select(key.min(wanted.get()), wanted.get()));
      next.set((key > last).select(key.min(next.get()), next.get()));
    });
    wanted.set(findLeast(wanted.get()));
    next.set(findLeast(next.get()));
  });
  Expr writes = threadGroup.isActive & (threadGroup.rank == 0);
  if (!quantiles.locates)
    return e.when(writes,
                  [&] { quantiles.write(target, wanted.get(), next.get()); });
  Expr place =
      findLeast(findFirstWithKey(kernel, threadGroup, wanted.get()).to(i32));
  e.when(writes, [&] { quantiles.writePlace(target, place); });
}

static void emitLaunches(Launcher &launcher) {
  const Call &call = launcher.call;
  const Variant &variant = call.variant;
  const Quantiles &quantiles = *call.host.quantiles;
  Expr fractions = quantiles.fractions,
       jobs = launcher.getDivision().windows * fractions;
  std::string role = "select_" + field::kMapping.print(*variant.mapping);
  Step step{role,
            {*variant.threads, jobs.min(INT32_MAX)},
            SelectModel().getShared(call.workload, variant),
            *variant.blocksPerSM,
            /*readsInput=*/true};
  launcher.launch(step, [&](Kernel &kernel) {
    // Neighbouring blocks read the same entries, and so share them through L2.
    call.e.loop(kernel.block, jobs, kernel.grid.blocks, [&](Expr job) {
      ThreadGroup threadGroup(kernel, kernel.division, job / fractions);
      checkFraction(kernel, job % fractions);
      if (variant.mapping != Mapping::Thread)
        return Selector(kernel, threadGroup).select(job % fractions);
      call.e.when(threadGroup.isActive, [&] {
        Expr entry = threadGroup.getEntry();
        quantiles.selectInOrder(
            [&](Expr sample) { return kernel.read(entry, sample); },
            call.input.getNumber(entry), job % fractions);
      });
    });
  });
}

static LaunchNeeds getNeeds(const Call &call) {
  return {{requireAtMost(call.input.samples, INT32_MAX, "samples")}};
}

template <>
TierEmitter histo::getEmitter<Tier::Select>() {
  return {nullptr, getNeeds, emitLaunches};
}
