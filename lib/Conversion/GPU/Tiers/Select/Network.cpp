//===- Network.cpp - Quantiles of short entries ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thread or a group of threads sorts each entry, and then reads off any
// number of quantiles. With `mapping = columns`, neighbouring threads have
// neighbouring entries.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/Selection.h"

using namespace mlir;
using namespace mlir::histo;

/// The group reads its entry again for each fraction.
static void locateInEntry(SortingNetwork &network, const Census &census,
                          Expr entry, Expr isActive) {
  Emitter &e = network.e;
  const Quantiles &quantiles = *network.kernel.host.quantiles;
  Type index = e.getIndexType();
  e.loop(0, quantiles.fractions, 1, [&](Expr number) {
    Target target = findTarget(network.kernel, census, number);
    Expr own = findFirstWithKey(network.kernel, entry, network.member.to(index),
                                quantiles.length, network.size.to(index),
                                network.get(target.rank));
    Expr place = network.findLeast(own.to(e.getI32Type()));
    e.when(isActive & (network.member == 0),
           [&] { quantiles.writePlace(target, place); });
  });
}

static void emitLaunches(Launcher &launcher) {
  Emitter &e = launcher.e;
  const Variant &variant = launcher.variant;
  const Input &input = launcher.call.input;
  const Quantiles &quantiles = *launcher.call.host.quantiles;
  Type i32 = e.getI32Type(), index = e.getIndexType();
  int64_t items = *variant.get(field::kKeys), threads = *variant.threads;
  Expr length = input.samples.to(i32),
       size = variant.mapping == Mapping::Thread
                  ? e.i32(1)
                  : length.ceilDiv(items).max(1).bitCeil();
  Expr perBlock = (e.i32(threads) / size).to(index);
  std::string role =
      llvm::formatv("network_{0}", field::kMapping.print(*variant.mapping));
  Step step{role,
            {threads, input.entries.ceilDiv(perBlock)},
            NetworkModel().getShared(launcher.call.workload, variant),
            *variant.blocksPerSM,
            /*readsInput=*/true};
  launcher.launch(step, [&](Kernel &kernel) {
    SortingNetwork network(kernel, items, size,
                           variant.mapping == Mapping::Columns);
    // A spare group sorts the last entry too, and writes nothing.
    Expr own = kernel.block * perBlock + network.group.to(index),
         entry = own.min(input.entries - 1), isActive = own == entry;
    Variable kept = e.variable(e.i32(0));
    network.sort(
        length,
        [&](Expr sample, Expr isNew) {
          Keyed keyed = readKeyed(kernel, entry, sample);
          if (quantiles.mayDrop)
            kept.set(kept.get() + (isNew & keyed.keep).to(i32));
          return keyed.key;
        },
        variant.minSamples.value_or(0));
    Census census =
        takeCensus(network, input.getNumber(entry),
                   quantiles.mayDrop ? network.sum(kept.get()) : length);
    if (quantiles.locates)
      return locateInEntry(network, census, entry, isActive);
    e.when(isActive, [&] { writeFromSorted(network, census); });
  });
}

static LaunchNeeds getNeeds(const Call &call) {
  int64_t group =
      call.variant.mapping == Mapping::Thread ? 1 : *call.variant.threads;
  return {{requireAtMost(call.input.samples,
                         group * *call.variant.get(field::kKeys), "samples")}};
}

template <>
TierEmitter histo::getEmitter<Tier::Network>() {
  return {nullptr, getNeeds, emitLaunches};
}
