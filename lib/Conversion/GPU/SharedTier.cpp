//===- SharedTier.cpp - Every counter in shared memory --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each block counts its share of the input in shared memory, and then adds its
// counters to the outputs.
//
//===----------------------------------------------------------------------===//

#include "GPU/SharedCounters.h"
#include "GPU/Tiers.h"

using namespace mlir;
using namespace mlir::histo;

void histo::emitSharedTier(Kernel &kernel) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  const Histogram &histogram = kernel.histogram;
  // A lone block has the final counts, so it need not clear or add.
  bool storesCounts = histogram.workload.overwrite &&
                      kernel.variant.launch == Launch::SingleBlock;

  Reader reader(kernel);
  SharedCounters counters(kernel, histogram.keys + 1);
  kernel.setUpBinner();
  if (storesCounts)
    kernel.syncBlock();
  else
    kernel.beginClearing();

  // Dropped samples are counted too, in a spare key: that costs less than a
  // branch round each atomic.
  Expr spare = histogram.keys.to(i32);
  reader.forEachTile([&](const Tile &tile) {
    kernel.forEachKey(tile, [&](const Key &key) {
      Expr first = histogram.outputs[key.output].firstKey.to(i32);
      counters.increment(key.keep.select(first + key.bin, spare));
    });
  });

  kernel.awaitClearing();
  for (const Histogram::Output &output : histogram.outputs) {
    kernel.forEachInBlock(output.bins.to(i32), [&](Expr bin) {
      Expr sum = counters.sum(output.firstKey.to(i32) + bin);
      if (storesCounts)
        output.counts.store(bin, sum.to(output.counts.getElementType()));
      else
        e.when(sum != 0, [&] { kernel.addToOutput(output, bin, sum); });
    });
  }
}
