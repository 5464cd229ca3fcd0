//===- Counters.cpp - The private totals of a group -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Counters.h"

#include "histo/IR/Combiners.h"
#include "histo/Planning/CpuTuning.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// The distance between spare keys, and from the last to the next copy.
static constexpr int64_t kApartKeys = cpu::kApartBytes / sizeof(int32_t);

/// Reverses the order of the negative numbers. Doing it twice changes nothing.
static Expr mirror(Emitter &e, Expr bits) {
  unsigned width = bits.getType().getIntOrFloatBitWidth();
  return bits ^ (e.emit<arith::ShRSIOp>(bits, bits.like(width - 1)) >> 1);
}

/// NaNs lie at both ends of the order. Adding this wraps them all round to the
/// end that the combiner prefers, so that NaN propagates.
static int64_t getNaNShift(Type real, Combiner combiner) {
  auto nans = llvm::maskTrailingOnes<uint64_t>(
      cast<FloatType>(real).getFPMantissaWidth() - 1);
  return combiner == Combiner::Min ? nans : -nans;
}

/// A signed integer in the order of the floats. LLVM vectorises the minimum and
/// the maximum of these, but not of floats that may be NaN.
static Expr toOrdinal(Emitter &e, Expr real, Combiner combiner) {
  Type bits = e.getIntegerType(real.getType().getIntOrFloatBitWidth());
  return mirror(e, real.reinterpret(bits)) +
         getNaNShift(real.getType(), combiner);
}

static Expr fromOrdinal(Emitter &e, Expr ordinal, Type real,
                        Combiner combiner) {
  return mirror(e, ordinal - getNaNShift(real, combiner)).reinterpret(real);
}

Counters::Counters(Emitter &e, GenericOp op, unsigned number,
                   const Schedule &schedule, const OutputShape &sizes)
    : group(op.getOutputGroups()[number]), e(e), schedule(schedule),
      sizes(sizes), shape(Array(e, group.outputs.front()).getShape()),
      keys(sizes.keys), log2Replicas(e.index(0)) {
  int64_t keyBytes = 0;
  for (auto [output, combiner, update] :
       llvm::zip(group.outputs, group.combiners,
                 op.getStructure().getYield().getUpdates()[number])) {
    bool isCount = combiner == Combiner::Add && matchPattern(update, m_One());
    Type type = getElementTypeOrSelf(output);
    bool isOrdinal = combiner != Combiner::Add && isa<FloatType>(type);
    if (isCount)
      type = e.getI32Type();
    else if (isOrdinal)
      type = e.getIntegerType(type.getIntOrFloatBitWidth());
    else if (isFloatSum(output, combiner))
      type = e.getF64Type(); // A long run of adds in f32 would stall at 2^24.
    parts.push_back({combiner, isCount, type, isOrdinal});
    keyBytes += getStorageBytes(type);
  }

  copies = schedule.ownsEntries.select(e.index(1), schedule.tasks);
  Expr inUse = schedule.changesInRow(group.batchMap) ? keys : sizes.bins;
  Expr hits = schedule.samples / (keys * copies).max(1);
  for (cpu::Replication replication : cpu::kReplications) {
    if (sizes.binShape.empty())
      break;
    Expr fits = inUse <= (replication.mostBytes >> replication.log2) / keyBytes;
    fits = fits & (hits >= cpu::kSamplesPerReplica << replication.log2);
    log2Replicas = fits.select(e.index(replication.log2), log2Replicas);
  }

  Expr sharers = schedule.ownsEntries.select(schedule.tasks, 1);
  slotsPerCopy = (keys + (sharers + 1) * kApartKeys) << log2Replicas;
  for (Part &part : parts)
    part.slots = {
        e, memref::AllocOp::create(e,
                                   MemRefType::get(ShapedType::kDynamic,
                                                   getSignlessType(part.type)),
                                   Value(copies * slotsPerCopy))};
}

Expr Counters::exist() const {
  Expr exist = slotsPerCopy <= INT32_MAX;
  for (const Part &part : parts)
    exist = exist &
            (e.emit<memref::ExtractAlignedPointerAsIndexOp>(part.slots) != 0);
  return exist;
}

Expr Counters::getStart(Expr task) const {
  return task * schedule.ownsEntries.select(e.index(0), slotsPerCopy);
}

void Counters::clearCopy(Expr task) const {
  Expr start = getStart(task);
  Poller poller(e);
  for (unsigned output : llvm::seq(parts.size()))
    poller.loop(0, slotsPerCopy, 1, [&](Expr slot) {
      parts[output].slots.store(start + slot, getIdentity(output));
    });
}

Expr Counters::getSlot(Expr task, Expr entry, const Contribution &contribution,
                       Expr turn) const {
  Type i32 = e.getI32Type();
  entry = entry.to(i32);
  Expr key = sizes.getKey(entry, sizes.getRow(entry, contribution.bin));
  Expr spare = keys + (schedule.ownsEntries.select(task, 0) + 1) * kApartKeys;
  key = contribution.keep.select(key, spare.to(i32));
  Expr shift = log2Replicas.to(i32);
  Expr replica = turn.to(i32) & ((e.i32(1) << shift) - 1);
  return key << shift | replica;
}

Expr Counters::getIdentity(unsigned output) const {
  const Part &part = parts[output];
  Type type =
      part.isCount ? part.type : getElementTypeOrSelf(group.outputs[output]);
  return convert(output, e.emit<arith::ConstantOp>(
                             histo::getIdentity(part.combiner, type)));
}

Expr Counters::convert(unsigned output, Expr update) const {
  const Part &part = parts[output];
  return part.isOrdinal ? toOrdinal(e, update, part.combiner)
                        : update.to(getSignlessType(part.type));
}

Expr Counters::combine(unsigned output, Expr lhs, Expr rhs) const {
  const Part &part = parts[output];
  return e.wrap(
      histo::combine(e, e.getLoc(), part.combiner, part.type, lhs, rhs));
}

void Counters::update(unsigned output, Expr task, Expr slot, Expr value) const {
  const Array &slots = parts[output].slots;
  Expr position = getStart(task) + slot.to(e.getIndexType());
  slots.store(position, combine(output, slots.load(position), value));
}

void Counters::mergeKey(Expr key, ArrayRef<Expr> position,
                        bool overwrite) const {
  for (unsigned index : llvm::seq(parts.size())) {
    const Part &part = parts[index];
    Array output(e, group.outputs[index]);
    Type type =
        part.isCount ? output.getElementType() : part.slots.getElementType();
    Expr initial = overwrite      ? getIdentity(index).to(type)
                   : part.isCount ? output.load(position)
                                  : convert(index, output.load(position));
    Variable total = e.variable(initial);
    e.loop(0, copies, 1, [&](Expr copy) {
      Expr first = copy * slotsPerCopy + (key << log2Replicas);
      e.loop(0, e.index(1) << log2Replicas, 1, [&](Expr replica) {
        Expr value = part.slots.load(first + replica).to(type);
        total.set(combine(index, total.get(), value));
      });
    });
    Type element = output.getElementType();
    output.store(position, part.isOrdinal ? fromOrdinal(e, total.get(), element,
                                                        part.combiner)
                                          : total.get().to(element));
  }
}

void Counters::merge(bool overwrite) const {
  if (shape.empty())
    return mergeKey(e.index(0), {}, overwrite);
  Expr tasks =
      schedule.threads.min(copies * slotsPerCopy / cpu::kTaskSamples).max(1);
  runTasks(e, tasks, [&](Expr task) {
    auto [begin, end] = getShare(shape.front(), task, tasks);
    Poller poller(e);
    poller.loop(begin, end, 1, [&](Expr outermost) {
      poller.loopNest(ArrayRef(shape).drop_front(), [&](ArrayRef<Expr> inner) {
        SmallVector<Expr> position{outermost};
        Expr key = outermost;
        for (auto [index, size] : llvm::zip(inner, llvm::drop_begin(shape)))
          key = key * size + position.emplace_back(index);
        mergeKey(key, position, overwrite);
      });
    });
  });
}
