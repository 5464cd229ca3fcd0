//===- RadixSelect.cpp - One rank, by counting digits ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// For each digit of the keys, from the top, a group counts the keys that start
// with the digits picked so far, and scans the counts for the wanted rank. It
// reads its keys again for each digit, mostly from a cache. It stops counting
// once a single key is left.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/RadixSelect.h"

#include "Planning/Parts/Selection.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

using namespace mlir;
using namespace mlir::histo;
using Shape = RadixSelectShape;

static constexpr int64_t kCounters = Shape::kVectors * Shape::kVectorSize;
/// The words of the "findings".
static constexpr int64_t kDigit = 0, kRank = 1, kCount = 2;

RadixSelect::RadixSelect(Kernel &kernel, int64_t size, Expr bits, bool isWide)
    : kernel(kernel), e(kernel.e), keys(kernel.host.quantiles->keys),
      size(size), digitBits(llvm::Log2_64(size * kCounters)),
      i32(e.getI32Type()), rankType(isWide ? e.getI64Type() : i32),
      group(size == kernel.grid.threads ? e.i32(0)
                                        : kernel.thread.to(i32) / size),
      member(kernel.thread.to(i32) % size),
      topShift(bits.max(digitBits) - digitBits),
      findings(kernel.shared.viewAs({"findings"}, rankType)),
      prefix(e.variable(e.constant(keys.type, 0))),
      rank(e.variable(e.constant(rankType, 0))), count(e.variable(rank.get())),
      freeBits(e.variable(bits)) {
  static constexpr StringLiteral names[] = {"digit counts",
                                            "high digit counts"};
  for (StringRef name : ArrayRef(names).take_front(1 + isWide)) {
    vectors.push_back(kernel.shared.view({name}));
    words.push_back(kernel.shared.viewAs({name}, i32));
  }
}

BlockScan::Sums RadixSelect::scan(Expr own) const {
  if (size != kWarpSize)
    return BlockScan(kernel,
                     kernel.shared.viewAs({"of warps"}, own.getType()))(own);
  Expr upToOwn = scanWarp(kernel, own);
  return {upToOwn - own, readLane(kernel, upToOwn, e.i32(kWarpSize - 1))};
}

Expr RadixSelect::sum(Expr own) const {
  if (size != kWarpSize)
    kernel.syncBlock();
  return scan(own).total;
}

Expr RadixSelect::findLeast(Expr own) const {
  return size == kWarpSize
             ? findLeastInWarp(kernel, own)
             : findLeastInBlock(
                   kernel, own,
                   kernel.shared.viewAs({"of warps"}, e.getI64Type()));
}

void RadixSelect::clearCounts() const {
  for (const Array &array : vectors)
    for (int64_t vector : llvm::seq(Shape::kVectors))
      array.store(
          kernel.thread * Shape::kVectors + vector,
          e.emit<vector::BroadcastOp>(array.getElementType(), e.i32(0)));
}

/// A shared add of 64 bits would retry, so a wide count carries by hand.
void RadixSelect::add(Expr digit, Expr mass) const {
  Expr counter =
      (group * (size * kCounters) + digit.to(i32)).to(e.getIndexType());
  if (words.size() == 1) {
    AtomicAddOp::create(e, Scope::Block, e.i32(1), words.front(), counter);
    return;
  }
  mass = Value(mass) ? mass : e.constant(rankType, 1);
  Expr low = mass.to(i32), old = e.emit<AtomicFetchAddOp>(
                               i32, Scope::Block, low, words.front(), counter);
  Expr high = ((mass + old.to(rankType)) >> 32).to(i32);
  e.when(high != 0, [&] {
    AtomicAddOp::create(e, Scope::Block, high, words.back(), counter);
  });
}

/// Reads the thread's counters, and clears them for the next digit.
SmallVector<Expr> RadixSelect::takeOwnCounts() const {
  SmallVector<Expr> own(kCounters, e.constant(rankType, 0));
  for (auto [word, array] : llvm::enumerate(vectors)) {
    for (int64_t vector : llvm::seq(Shape::kVectors)) {
      Expr loaded = array.load(kernel.thread * Shape::kVectors + vector);
      for (int64_t i : llvm::seq(Shape::kVectorSize)) {
        Expr &counter = own[vector * Shape::kVectorSize + i];
        counter = counter | e.emit<vector::ExtractOp>(loaded, i).to(rankType)
                                << 32 * word;
      }
    }
  }
  clearCounts();
  return own;
}

/// Follows the counting of a digit that has `shift` bits below it. A group that
/// is not `isOpen` has counted nothing, and only keeps in step.
void RadixSelect::pickDigit(Expr shift, Expr isOpen) const {
  Expr first = group * Shape::kFindings;
  kernel.syncBlock();
  e.when(isOpen, [&] {
    SmallVector<Expr> own = takeOwnCounts();
    Expr total =
             std::accumulate(own.begin(), own.end(), e.constant(rankType, 0)),
         rest = rank.get() - scan(total).before;
    e.when(rest < total, [&] {
      Expr digit = member * kCounters, found = own.front();
      for (Expr next : llvm::drop_begin(own)) {
        Expr isLater = rest >= found;
        digit = isLater.select(digit + 1, digit);
        rest = isLater.select(rest - found, rest);
        found = isLater.select(next, found);
      }
      findings.store(first + kDigit, digit.to(rankType));
      findings.store(first + kRank, rest);
      findings.store(first + kCount, found);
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

void RadixSelect::countTopDigit(Source source) {
  clearCounts();
  kernel.syncBlock();
  // With no keys at all, no thread finds the rank.
  e.when(member < Shape::kFindings,
         [&] { findings.store(group * Shape::kFindings + member, 0); });
  source(
      [&](Expr key, Expr mass) { add(key >> topShift.to(keys.type), mass); });
}

RadixSelect::Found RadixSelect::select(Source source, Expr wantedRank,
                                       Expr needsNext) {
  rank.set(wantedRank.to(rankType));
  pickDigit(topShift, /*isOpen=*/e.boolean(true));
  e.loop(0, topShift, digitBits, [&](Expr) {
    Expr first = prefix.get(), span = keys.getMask(freeBits.get()),
         shift = freeBits.get().max(digitBits) - digitBits;
    Expr isOpen = count.get() > 1;
    e.when(isOpen, [&] {
      source([&](Expr key, Expr mass) {
        e.when(key - first <= span,
               [&] { add((key - first) >> shift.to(keys.type), mass); });
      });
    });
    pickDigit(shift, isOpen);
  });

  // One more pass finds the rest of a single key, and the key after it.
  Expr first = prefix.get(), last = first + keys.getMask(freeBits.get()),
       isLast = rank.get() + 1 == count.get();
  Variable wanted = e.variable(first), next = e.variable(first);
  e.when((first != last) | (needsNext & isLast), [&] {
    wanted.set(keys.getGreatest());
    next.set(keys.getGreatest());
    source([&](Expr key, Expr) {
      wanted.set((key >= first).select(key.min(wanted.get()), wanted.get()));
      next.set((key > last).select(key.min(next.get()), next.get()));
    });
    wanted.set(findLeast(wanted.get()));
    next.set(findLeast(next.get()));
  });
  return {wanted.get(), next.get()};
}
