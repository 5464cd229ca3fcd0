//===- GlobalTier.cpp - An atomic on the output per sample ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers.h"

using namespace mlir;
using namespace mlir::histo;

void histo::emitGlobalTier(Kernel &kernel) {
  Emitter &e = kernel.e;
  Reader reader(kernel);
  kernel.setUpBinner();
  kernel.beginClearing();
  kernel.awaitClearing();

  reader.forEachTile([&](const Tile &tile) {
    e.when(tile.mask, [&] {
      kernel.forEachKey(tile, [&](const Key &key) {
        e.when(key.keep, [&] {
          kernel.addToOutput(kernel.histogram.outputs[key.output], key.bin,
                             e.i32(1));
        });
      });
    });
  });
}
