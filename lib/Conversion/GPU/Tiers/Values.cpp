//===- Values.cpp - Count values first, and bin them last -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A narrow sample has few values. Blocks count how often each occurs, in slices
// if need be, and run the op's region once for each value that they have seen.
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Values.h"
#include "GPU/Combiner/SharedCounters.h"
#include "GPU/Tiers/Common/TierEmitter.h"

using namespace mlir;
using namespace mlir::histo;

static void emitBody(Kernel &kernel) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  int64_t values = ValuesModel::countValues(kernel.workload),
          size = ValuesModel::getSlice(kernel.workload, kernel.variant);
  Expr first =
      size == values ? e.i32(0) : kernel.threadGroup.slice.to(i32) * size;
  Total count = getCountTotal(kernel.e.getContext());

  Reader reader(kernel.threadGroup);
  SharedCounters counters(kernel, Totals(e, count), /*group=*/0,
                          *kernel.variant.get(field::kReplicas));
  kernel.setUpBinner(reader);
  kernel.beginClearing();

  Type type =
      kernel.division.input.streams.front().view.elements.getElementType();
  Type bits = e.getIntegerType(type.getIntOrFloatBitWidth());
  reader.forEachTile([&](const Tile &tile) {
    e.when(tile.mask, [&] {
      for (const Point &point : tile.points) {
        Expr value = point.front().reinterpret(bits).to(i32) & (values - 1);
        counters.mergeInto((value - first).min(size), {e.i32(1)});
      }
    });
  });

  kernel.awaitClearing();
  kernel.forEachInBlock(e.i32(llvm::alignTo(size, kWarpSize)), [&](Expr place) {
    Expr seen =
        (place < size).select(counters.read(place.min(size)).front(), 0);
    Expr lanes = kernel.ballot(seen != 0);
    e.when(seen != 0, [&] {
      Point point = reader.getFixed();
      point.front() = (first + place).to(bits).reinterpret(type);
      for (Update &update : kernel.binner.evaluate(point)) {
        // Neighbouring values often share a bin.
        update.state.assign(update.state.size(), seen);
        update.lanes = lanes;
        Update merged = kernel.mergeInWarp(update);
        e.when(merged.keep, [&] {
          kernel.host.groups[merged.group].mergeInto(merged.bin, merged.state);
        });
      }
    });
  });
}

static LaunchNeeds getNeeds(const Call &call) {
  LaunchNeeds needs;
  needs.sliced = call.e.index(ValuesModel::countValues(call.workload));
  return needs;
}

template <>
TierEmitter histo::getEmitter<Tier::Values>() {
  return {emitBody, getNeeds};
}
