//===- SharedTier.cpp - Count in shared memory ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each block counts its share of the input in 32-bit shared counters, and then
// adds them to the output. With replicas, the copies of a counter are
// neighbours and a lane keeps to one of them, so to its own memory banks.

#include "GPU/Tiers.h"

using namespace mlir;
using namespace mlir::histo;

static void count(Kernel &kernel, Reader &reader, Array counters) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  int64_t replicas = *kernel.variant.replicas;
  Expr replica = kernel.thread.to(i32) % replicas;
  // Dropped samples are counted too, in a spare key: that costs less than a
  // branch round each atomic.
  Expr spare = kernel.histogram.keys.to(i32);

  reader.forEachTile([&](const Tile &tile) {
    e.when(tile.mask, [&] {
      kernel.forEachKey(tile, [&](const Key &key) {
        Expr first = kernel.histogram.outputs[key.output].firstKey.to(i32);
        Expr slot = key.keep.select(first + key.bin, spare);
        kernel.atomicAdd(Scope::Block, counters, slot * replicas + replica,
                         e.i32(1));
      });
    });
  });
}

static Expr sumReplicas(Kernel &kernel, Array counters, Expr key) {
  int64_t replicas = *kernel.variant.replicas;
  Expr sum = kernel.e.i32(0);
  // Each lane starts at another copy, so that no two read the same bank.
  for (int64_t copy : llvm::seq(replicas))
    sum = sum + counters.load(key * replicas + (key + copy) % replicas);
  return sum;
}

void histo::emitSharedTier(Kernel &kernel) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  const Histogram &histogram = kernel.histogram;
  // A lone block has the final counts, so it need not clear or add.
  bool storesCounts = histogram.workload.overwrite &&
                      kernel.variant.launch == Launch::SingleBlock;

  Reader reader(kernel);
  Expr size = (histogram.keys + 1) * *kernel.variant.replicas;
  Array counters = kernel.allocateShared(size);
  kernel.forEachInBlock(size.to(i32), [&](Expr i) { counters.store(i, 0); });
  kernel.setUpBinner();
  if (storesCounts)
    kernel.syncBlock();
  else
    kernel.beginClearing();

  count(kernel, reader, counters);

  kernel.awaitClearing();
  for (const Histogram::Output &output : histogram.outputs) {
    kernel.forEachInBlock(output.bins.to(i32), [&](Expr bin) {
      Expr sum = sumReplicas(kernel, counters, output.firstKey.to(i32) + bin);
      if (storesCounts)
        output.counts.store(bin, sum.to(output.counts.getElementType()));
      else
        e.when(sum != 0, [&] { kernel.addToOutput(output, bin, sum); });
    });
  }
}
