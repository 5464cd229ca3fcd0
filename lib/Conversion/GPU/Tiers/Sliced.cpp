//===- Sliced.cpp - A slice of the bins for each block --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Neighbouring blocks read the same samples at about the same time, so all but
// one find them in L2. Each counts those of its own slice of each group's bins.
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Sliced.h"
#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Common/MovingWindow.h"
#include "GPU/Tiers/Common/TierEmitter.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// The block's slice of one group. It is a range of keys or, if it is
/// interleaved, every n-th of the keys in a shuffled order. All numbers are
/// i32.
class Slice {
public:
  Slice(Kernel &kernel, unsigned group);

  /// At least `size` if the key is in another slice.
  Expr getPlace(Expr key) const;
  Expr getKey(Expr place) const;

  Expr size;
  SharedCounters counters;

private:
  bool isSpread;
  Expr number, slices;
  /// `slices` is an odd number times 2^twos, and that times `inverse` is 1.
  Expr twos, inverse;
  /// Minus `number` times `inverse`.
  Expr offset;
};
} // namespace

/// Interleaving evens out the blocks' atomics. Where binning takes longer than
/// those, a range of the keys is better, as it takes fewer steps.
static bool isInterleaved(const Kernel &kernel) {
  return getSpreadPadding(kernel.variant) != 0 &&
         !hasOwnEdges(kernel.variant) &&
         (!kernel.workload.onlyCounts() || kernel.workload.evenRules.empty());
}

Slice::Slice(Kernel &kernel, unsigned group)
    : counters(kernel, kernel.getTotals(group), group, /*replicas=*/1,
               /*isSpread=*/getSpreadPadding(kernel.variant) != 0 &&
                   !isInterleaved(kernel)),
      isSpread(isInterleaved(kernel)) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  size = kernel.shared.sizes.emit(getSliceOf(group)).to(i32) +
         (isSpread ? getSpreadPadding(kernel.variant) : 0);
  number = kernel.threadGroup.slice.to(i32);
  slices = kernel.division.slices.to(i32);
  if (!isSpread)
    return;
  // Newton's method doubles the three bits that are right at first.
  twos = e.emit<math::CountTrailingZerosOp>(slices);
  Expr odd = inverse = slices >> twos;
  for (int bits = 3; bits < 32; bits *= 2)
    inverse = inverse * (e.i32(2) - odd * inverse);
  // Pinned, or LLVM would factor one multiply-add into two instructions.
  offset = e.emit<PinOp>(e.i32(0) - number * inverse);
}

Expr Slice::getPlace(Expr key) const {
  if (!isSpread)
    return key - number * size;
  // Exact division by the modular inverse: a multiple of `slices` gives its
  // quotient, and any other number a huge one.
  Expr product = shuffleRuns(key) * inverse + offset;
  return product >> twos | product << ((product.like(0) - twos) & 31);
}

Expr Slice::getKey(Expr place) const {
  return isSpread ? shuffleRuns(place * slices + number)
                  : number * size + place;
}

/// `read` hands on the block's updates, of which it counts those of its slices.
static void countSlices(Kernel &kernel,
                        function_ref<void(UpdateHandler)> read) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  std::vector<Slice> slices;
  for (unsigned group : kernel.getGroupNumbers())
    slices.emplace_back(kernel, group);
  // A block that is alone with its slice need not clear or add.
  bool storesTotals =
      kernel.host.overwrite && kernel.variant.launch == Launch::SingleBlock;
  if (storesTotals || kernel.variant.get(field::kFollow))
    kernel.syncBlock();
  else
    kernel.beginClearing();

  auto add = [&](const Update &update) {
    const Slice &slice = slices[update.group];
    // A dropped sample gets the key after the last, which costs nothing.
    Expr keys =
        HostValues::getBins(kernel.host.groups[update.group], kernel.variant)
            .to(i32);
    Expr place = slice.getPlace(update.keep.select(update.bin, keys));
    // Other slices' samples are counted in a spare counter, to save a branch.
    if (isSingleCount(kernel.getTotals(update.group), update.state))
      slice.counters.mergeInto(place.min(slice.size), update.state);
    else
      e.when(update.keep & (place < slice.size),
             [&] { slice.counters.mergeInto(place, update.state); });
  };
  read(add);

  kernel.awaitClearing();
  for (unsigned group : kernel.getGroupNumbers()) {
    const Slice &slice = slices[group];
    kernel.forEachInBlock(slice.size, [&](Expr place) {
      Expr bin = slice.getKey(place).to(e.getIndexType());
      const GroupOutputs &outputs = kernel.host.groups[group];
      State state = slice.counters.read(place);
      e.when(bin < HostValues::getBins(outputs, kernel.variant), [&] {
        Expr key = kernel.getKey(group, bin, e.i32(0), e.i32(0));
        if (storesTotals)
          outputs.store(key, state);
        else
          outputs.mergeUnlessEmpty(key, state);
      });
    });
  }
}

/// The blocks of a part each try to count a piece of it in order. The slices
/// take what is left of every piece.
static void followPieces(Kernel &kernel, Reader &reader) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  Expr pieces = kernel.division.slices.to(i32),
       own = kernel.threadGroup.slice.to(i32);
  Expr piece = kernel.division.share.to(i32).ceilDiv(pieces).roundUp(kWarpSize);
  Array stopped =
      countInOrderTogether(kernel, {own * piece, (own + 1) * piece});

  auto readRest = [&](UpdateHandler add) {
    e.loop(0, pieces, 1, [&](Expr number) {
      reader.moveTo({stopped.load(kernel.block.to(i32) - own + number),
                     (number + 1) * piece});
      kernel.forEachUpdate(reader, add, /*needsLanes=*/false,
                           /*hasEnds=*/number == 0);
    });
  };
  // A few heads and tails do not repay clearing and flushing the slices.
  Expr isAnyLeft = kernel.scratch.view({"most left"}).load(e.index(0)) != 0;
  e.when(
      isAnyLeft | (kernel.division.input.scalars > kWarpSize),
      [&] { countSlices(kernel, readRest); },
      [&] { e.when(own == 0, [&] { kernel.addHeadsAndTails(reader); }); });
}

static void emitBody(Kernel &kernel) {
  Reader reader(kernel.threadGroup);
  kernel.setUpBinner(reader);
  if (kernel.variant.get(field::kFollow))
    return followPieces(kernel, reader);
  countSlices(kernel,
              [&](UpdateHandler add) { kernel.forEachUpdate(reader, add); });
}

template <>
TierEmitter histo::getEmitter<Tier::Sliced>() {
  return {emitBody};
}
