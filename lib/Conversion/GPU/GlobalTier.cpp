//===- GlobalTier.cpp - An atomic in global memory for each sample --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The `global` tier adds to the outputs, and the `private` tier to a copy of
// them for each block.
//
//===----------------------------------------------------------------------===//

#include "GPU/GlobalCounters.h"
#include "GPU/Tiers.h"

using namespace mlir;
using namespace mlir::histo;

void histo::emitGlobalTier(Kernel &kernel) {
  Emitter &e = kernel.e;
  Reader reader(kernel);
  kernel.setUpBinner();
  GlobalCounters counters(kernel);

  reader.forEachTile([&](const Tile &tile) {
    kernel.forEachKey(tile, [&](const Key &key) {
      e.when(key.keep, [&] { counters.add(key.output, key.bin, e.i32(1)); });
    });
  });
  counters.finish();
}
