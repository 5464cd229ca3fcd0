//===- SelectInTeams.cpp - Quantiles of many short entries ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// For each digit, from the top, a team counts the keys that are still in the
// running, and scans the counts for the wanted rank. It reads its entry anew
// each time, from a cache.
//
//===----------------------------------------------------------------------===//

#include "GPU/AfterCount/Selection.h"
#include "GPU/Device/Scan.h"
#include "histo/IR/Chips.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kThreads = 256, kWarps = kThreads / kWarpSize,
                         kLoadsInFlight = 4;
/// A thread scans this many vectors of counters.
static constexpr int64_t kVectors = 2, kVectorSize = 4,
                         kCounters = kVectors * kVectorSize;
/// What the thread that has the rank tells its team.
static constexpr int64_t kDigit = 0, kRank = 1, kCount = 2, kFindings = 3;

namespace {
/// All the teams of a block go in step. Ranks and counts are i32.
class Team {
public:
  Team(ThreadBlock &block, const Quantiles &quantiles, int64_t size)
      : block(block), e(block.e), quantiles(quantiles), keys(quantiles.keys),
        size(size), digitBits(llvm::Log2_64(size * kCounters)),
        i32(e.getI32Type()), number(block.thread / size),
        member(block.thread % size), vectors(block.shared.view({"counts"})),
        counts(block.shared.viewAs({"counts"}, i32)),
        findings(block.shared.view({"findings"})),
        sums(block.shared.view({"sums"})), least(block.shared.view({"least"})),
        low(e.variable(e.constant(keys.type, 0))), rank(e.variable(e.i32(0))),
        count(e.variable(e.i32(0))) {}

  void emit();

private:
  void forEach(function_ref<void(Expr key, Expr column)> use) const {
    loopInBatches(
        e, member, quantiles.length, size, kLoadsInFlight,
        [&](Expr column) { return quantiles.readKey(start, column); }, use);
  }
  BlockScan::Sums scan(Expr value) const;
  Expr findLeast(function_ref<Expr(Expr key, Expr column)> getValue,
                 Expr greatest) const;
  void clearCounts() const;
  void add(Expr digit) const;
  void pickDigit(Expr shift) const;
  void select(Expr job, Expr isReal);

  ThreadBlock &block;
  Emitter &e;
  const Quantiles &quantiles;
  const Keys &keys;
  int64_t size, digitBits;
  Type i32;
  Expr number, member, start;
  Array vectors, counts, findings, sums, least;
  /// The least key in the running, the rank among those that are, and their
  /// number.
  Variable low, rank, count;
};
} // namespace

BlockScan::Sums Team::scan(Expr value) const {
  if (size != kWarpSize)
    return BlockScan(block, sums)(value);
  Expr upToOwn = scanWarp(block, value);
  return {upToOwn - value, readLane(block, upToOwn, e.i32(kWarpSize - 1))};
}

Expr Team::findLeast(function_ref<Expr(Expr, Expr)> getValue,
                     Expr greatest) const {
  Variable own = e.variable(greatest);
  forEach([&](Expr key, Expr column) {
    own.set(getValue(key, column).min(own.get()));
  });
  return size == kWarpSize ? findLeastInWarp(block, own.get())
                           : findLeastInBlock(block, own.get(), least);
}

void Team::clearCounts() const {
  for (int64_t vector : llvm::seq(kVectors))
    vectors.store(
        block.thread * kVectors + vector,
        e.emit<vector::BroadcastOp>(vectors.getElementType(), e.i32(0)));
}

void Team::add(Expr digit) const {
  AtomicAddOp::create(e, Scope::Block, e.i32(1), counts,
                      (number.to(i32) * (size * kCounters) + digit.to(i32))
                          .to(e.getIndexType()));
}

/// A block barrier comes between the counting and this.
void Team::pickDigit(Expr shift) const {
  SmallVector<Expr> own;
  for (int64_t vector : llvm::seq(kVectors)) {
    Expr loaded = vectors.load(block.thread * kVectors + vector);
    for (int64_t i : llvm::seq(kVectorSize))
      own.push_back(e.emit<vector::ExtractOp>(loaded, i));
  }
  clearCounts();
  Expr sum = std::accumulate(own.begin(), own.end(), e.i32(0)),
       rest = rank.get() - scan(sum).before;
  Expr first = number * kFindings;
  e.when(rest < sum, [&] {
    Place place = findRank(own, rest);
    findings.store(first + kDigit, member.to(i32) * kCounters + place.counter);
    findings.store(first + kRank, place.rank);
    findings.store(first + kCount, place.count);
  });
  block.syncBlock();
  low.set(low.get() +
          (findings.load(first + kDigit).to(keys.type) << shift.to(keys.type)));
  rank.set(findings.load(first + kRank));
  count.set(findings.load(first + kCount));
}

void Team::select(Expr job, Expr isReal) {
  Expr entry = job / quantiles.fractions,
       shift = e.i32(std::max<int64_t>(keys.bits - digitBits, 0));
  start = quantiles.input.locateRow(entry);
  Variable nans = e.variable(e.i32(0));
  forEach([&](Expr key, Expr) {
    add(key >> shift.to(keys.type));
    nans.set(nans.get() + keys.isNaN(key).to(i32));
  });
  Expr allNans = scan(nans.get()).total;
  block.syncBlock();
  Target target = quantiles.aim(entry, job % quantiles.fractions,
                                allNans.to(e.getIndexType()));
  low.set(0);
  rank.set(target.rank.to(i32));
  pickDigit(shift);

  e.loop(0, shift, digitBits, [&](Expr taken) {
    Expr freeBits = shift - taken, next = freeBits.max(digitBits) - digitBits,
         span = keys.getMask(freeBits);
    Expr first = low.get();
    forEach([&](Expr key, Expr) {
      e.when(key - first <= span,
             [&] { add((key - first) >> next.to(keys.type)); });
    });
    block.syncBlock();
    pickDigit(next);
  });

  Expr wanted = low.get(), writes = isReal & (member == 0),
       greatest = keys.getGreatest();
  if (quantiles.locates) {
    Expr place = findLeast(
        [&](Expr key, Expr column) {
          return (key == wanted).select(column.to(i32), -1);
        },
        e.i32(-1));
    return e.when(writes, [&] { quantiles.writePlace(target, place); });
  }
  Variable next = e.variable(wanted);
  e.when(target.needsNext & (rank.get() + 1 == count.get()), [&] {
    next.set(findLeast(
        [&](Expr key, Expr) { return (key > wanted).select(key, greatest); },
        greatest));
  });
  e.when(writes, [&] { quantiles.write(target, wanted, next.get()); });
}

void Team::emit() {
  int64_t teams = kThreads / size;
  Expr jobs = quantiles.entries * quantiles.fractions;
  clearCounts();
  block.syncBlock();
  e.loop(block.block * teams, jobs, block.grid.blocks * teams, [&](Expr first) {
    Expr job = first + number;
    select(job.min(jobs - 1), job < jobs);
  });
}

void histo::selectInTeams(Launches &launches, const Quantiles &quantiles,
                          bool areWarps) {
  Emitter &e = launches.e;
  Type i32 = e.getI32Type();
  int64_t size = areWarps ? kWarpSize : kThreads;
  Expr blocks =
      (quantiles.entries * quantiles.fractions).ceilDiv(kThreads / size);
  launches.launch(
      areWarps ? "select_warp" : "select_block",
      {kThreads, blocks.min(INT32_MAX)}, 4,
      {{{"counts"}, VectorType::get(kVectorSize, i32), kThreads * kVectors},
       {{"least"}, e.getI64Type(), kWarps},
       {{"sums"}, i32, kWarps},
       {{"findings"}, i32, kWarps * kFindings}},
      [&](ThreadBlock &block) { Team(block, quantiles, size).emit(); });
}
