//===- Merging.cpp - Merge updates before they reach memory ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Combiner/Merging.h"

#include "GPU/Device/Scan.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

Update histo::mergeInWarp(const ThreadBlock &block, const Totals &totals,
                          const Update &update) {
  Emitter &e = block.e;
  assert(Value(update.lanes) && "the lanes that take part must be known");
  Expr lane = block.getLane();
  Expr members = e.emit<WarpBallotOp>(update.keep, update.lanes);
  Variable leads = e.variable(e.boolean(false));
  SmallVector<Variable> state = e.variables(update.state);

  e.when(update.keep, [&] {
    Expr peers = e.emit<WarpMatchOp>(update.bin, members);
    Expr earlier = peers & ((e.i32(1) << lane) - 1);
    leads.set(earlier == 0);
    if (isSingleCount(totals, update.state))
      return setValues(state,
                       State(state.size(), e.emit<math::CtPopOp>(peers)));

    // In each round, a lane takes the state of the next peer that is left, and
    // then those in odd places leave.
    Variable later = e.variable(peers & (e.i32(-2) << lane));
    Variable place = e.variable(e.emit<math::CtPopOp>(earlier));
    auto anyHasLater = [&] {
      return e.emit<WarpBallotOp>(later.get() != 0, members) != 0;
    };
    e.loopWhile(anyHasLater, [&] {
      Expr hasNext = later.get() != 0;
      Expr next =
          hasNext.select(e.emit<math::CountTrailingZerosOp>(later.get()), lane);
      State mine = getValues(state), theirs;
      for (Expr value : mine)
        theirs.push_back(shuffle(e, value, next, members));
      setValues(state, select(hasNext, totals.merge(mine, theirs), mine));
      Expr leaving = e.emit<WarpBallotOp>((place.get() & 1) != 0, members);
      later.set(later.get() & (leaving ^ -1));
      place.set(place.get() >> 1);
    });
  });

  Update merged = update;
  merged.keep = leads.get();
  merged.state = getValues(state);
  return merged;
}

Expr histo::isCrowded(Emitter &e, const Update &update) {
  constexpr int64_t fewestLanes = 4;
  Expr members = e.emit<WarpBallotOp>(update.keep, update.lanes);
  Expr first = e.emit<math::CountTrailingZerosOp>(
      (members != 0).select(members, update.lanes));
  Expr isSame = update.bin == shuffle(e, update.bin, first, update.lanes);
  Expr peers = e.emit<WarpBallotOp>(update.keep & isSame, update.lanes);
  return e.emit<math::CtPopOp>(peers) >= fewestLanes;
}

Update histo::mergeInWarpIf(Expr condition, const ThreadBlock &block,
                            const Totals &totals, const Update &update) {
  Variable keep = block.e.variable(update.keep);
  SmallVector<Variable> state = block.e.variables(update.state);
  block.e.when(condition, [&] {
    Update merged = mergeInWarp(block, totals, update);
    keep.set(merged.keep);
    setValues(state, merged.state);
  });
  Update result = update;
  result.keep = keep.get();
  result.state = getValues(state);
  return result;
}

/// `runs` has the lanes whose last bin is that of the lane before.
static void scanRuns(const ThreadBlock &block, const Totals &totals,
                     MutableArrayRef<Update> updates, Expr runs) {
  for (auto [update, next] : llvm::zip(updates, updates.drop_front())) {
    Expr isSame = update.bin == next.bin;
    next.state =
        select(isSame, totals.merge(update.state, next.state), next.state);
    update.keep = update.keep & !isSame;
  }

  // A segmented scan, after which the last lane of each run has all of it.
  Update &last = updates.back();
  Expr lane = block.getLane();
  Expr sinceStart = block.e.emit<math::CountLeadingZerosOp>(
      (runs ^ -1) << (lane ^ (kWarpSize - 1)));
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    State earlier;
    for (Expr value : last.state)
      earlier.push_back(readLane(block, value, (lane - distance) % kWarpSize));
    last.state = select(sinceStart >= distance,
                        totals.merge(earlier, last.state), last.state);
  }
  last.keep = last.keep & ((runs >> lane & 2) == 0);
}

void histo::mergeRuns(const ThreadBlock &block, const Totals &totals,
                      ArrayRef<Update> updates, Expr hot,
                      function_ref<void(ArrayRef<Update>)> handle,
                      Emitter::Body otherwise) {
  const Update &last = updates.back();
  Expr before = readLane(block, last.bin, (block.getLane() - 1) % kWarpSize);
  Expr runs =
      block.ballot(last.keep & (last.bin == before) & (last.bin != hot)) & -2;
  auto merge = [&] {
    SmallVector<Update> merged(updates);
    scanRuns(block, totals, merged, runs);
    handle(merged);
  };
  block.e.when(block.e.emit<math::CtPopOp>(runs) >= kWarpSize / 2, merge,
               otherwise);
}

HeldBins::HeldBins(const ThreadBlock &block, ArrayRef<GroupOutputs> outputs,
                   bool mergesInWarp)
    : block(block), e(block.e), mergesInWarp(mergesInWarp) {
  for (const GroupOutputs &group : outputs)
    groups.push_back({group.totals, e.variable(e.i32(kNoBin)),
                      e.variable(e.i32(kNoBin)), e.variable(e.i32(kNoBin)),
                      e.variables(group.totals.getIdentity())});
}

/// `bin` is the update's, or kNoBin if that is dropped. An update to the held
/// bin is merged. Any other is returned, unless `replaces`: then it is held,
/// and the bin that was held is returned.
Update HeldBins::hold(const Update &update, Expr bin, Expr replaces) const {
  const Held &held = groups[update.group];
  Expr heldBin = held.bin.get(), isHeld = bin == heldBin;
  State heldState = getValues(held.state);
  replaces = replaces & update.keep & !isHeld;

  State merged = held.totals.merge(heldState, update.state);
  held.bin.set(replaces.select(bin, heldBin));
  setValues(held.state,
            select(replaces, update.state, select(isHeld, merged, heldState)));

  Update passed = update;
  passed.bin = replaces.select(heldBin, bin);
  passed.state = select(replaces, heldState, update.state);
  passed.keep = passed.bin != kNoBin;
  passed.keep = passed.keep & !isHeld;
  return passed;
}

Update HeldBins::holdLatest(const Update &update) const {
  return hold(update, update.keep.select(update.bin, kNoBin), e.boolean(true));
}

Update HeldBins::holdRepeated(const Update &update) const {
  const Variable &previous = groups[update.group].previous;
  Expr bin = update.keep.select(update.bin, kNoBin),
       repeats = bin == previous.get();
  previous.set(bin);
  return hold(update, bin, repeats);
}

void HeldBins::remember(const Update &update) const {
  const Held &held = groups[update.group];
  held.earlier.set(held.previous.get());
  held.previous.set(update.keep.select(update.bin, kNoBin));
}

void HeldBins::switchIfRepeated(const Update &update,
                                UpdateHandler handle) const {
  const Held &held = groups[update.group];
  Expr bin = update.keep.select(update.bin, kNoBin);
  Expr repeats = (bin == held.previous.get()) & (bin == held.earlier.get());
  e.when(repeats & (bin != held.bin.get()) & update.keep, [&] {
    Expr old = held.bin.get();
    handle({update.group, old, old != kNoBin, getValues(held.state),
            update.point, e.i32(1) << block.getLane()});
    held.bin.set(bin);
    setValues(held.state, held.totals.getIdentity());
  });
}

Update HeldBins::mergeIfHeld(const Update &update) const {
  const Held &held = groups[update.group];
  Expr isHeld = update.keep.select(update.bin == held.bin.get(), false);
  e.when(isHeld, [&] {
    setValues(held.state,
              held.totals.merge(getValues(held.state), update.state));
  });
  Update passed = update;
  passed.keep = update.keep & !isHeld;
  return passed;
}

Update HeldBins::release(unsigned group) const {
  const Held &held = groups[group];
  Expr bin = held.bin.get();
  Update update{group, bin, bin != kNoBin, getValues(held.state), 0, e.i32(-1)};
  held.bin.set(kNoBin);
  return mergesInWarp ? mergeInWarp(block, held.totals, update) : update;
}

void HeldBins::release(UpdateHandler handle) const {
  for (unsigned group : llvm::seq<unsigned>(groups.size()))
    handle(release(group));
}
