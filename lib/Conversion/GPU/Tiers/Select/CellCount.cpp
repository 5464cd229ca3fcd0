//===- CellCount.cpp - Sampling and counting the cells --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Select/CellSelector.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"

using namespace mlir;
using namespace mlir::histo;

/// A place in the `stratum`th of `strata` equal stretches. It is hashed, so
/// that no period of the data can hide from the sample.
static Expr getSampledPlace(Emitter &e, Expr stratum, Expr strata,
                            Expr length) {
  Type i64 = e.getI64Type();
  Expr hash = (stratum + 1) * static_cast<int32_t>(kProbeMultipliers[0]);
  hash = (hash ^ hash >> 15) * static_cast<int32_t>(kProbeMultipliers[1]);
  Expr fraction = (stratum.to(i64) << 32 | hash.to(i64))
                  << (e.i32(32) - (strata - 1).bitWidth()).to(i64);
  return fraction.mulHigh(length.to(i64)).to(e.getIndexType());
}

/// Builds the maps. Further blocks clear what the later kernels add to.
void CellSelector::sample() {
  constexpr int64_t items = CellShape::kSampledPerThread;
  Expr sampled = mapSizes.buckets * CellShape::kSampledPerBucket,
       size = sampled / items, perBlock = (e.i32(kThreads) / size).to(index),
       builders = entries.ceilDiv(perBlock),
       clearers = (entries * cells).ceilDiv(kThreads * tuning::kBinsPerThread);
  auto build = [&](Kernel &kernel) {
    kernel.shared.viewAll();
    SortingNetwork network(kernel, items, size,
                           launcher.variant.mapping == Mapping::Columns);
    Expr entry = kernel.block * perBlock + network.group.to(index),
         isActive = entry < source.count();
    Expr length = e.valueIf(
        isActive, [&] { return source.get(entry).length; }, e.index(0));
    Variable kept = e.variable(e.i32(0));
    network.sort(isActive.select(sampled, 0), [&](Expr stratum, Expr) {
      Keyed sample = source.read(kernel, entry,
                                 getSampledPlace(e, stratum, sampled, length));
      kept.set(kept.get() + sample.keep.to(i32));
      return sample.key;
    });
    CellMap::build(
        network, mapSizes, sampled, entry, isActive,
        findBracket(network, isActive.select(sampled, 0), kept.get(), length));
    if (quantiles.isWeighted)
      e.when(isActive & (network.member == 0), [&] {
        kernel.scratch.view({"maps"}).store(
            entry * CellShape::kMapWords + CellMap::kScaleWord,
            quantiles.getScale(source.sumWeights(entry)).reinterpret(i64));
      });
  };
  auto clear = [&](Kernel &kernel) {
    Expr used = source.count();
    e.loop((kernel.block - builders) * kThreads + kernel.thread, used * cells,
           clearers * kThreads, [&](Expr i) {
             cellFills.store(i, 0);
             for (const RunningSums &sums : {runningCounts, runningRanks}) {
               sums.inRows.store(i, 0);
               e.when(i < used * rows, [&] { sums.beforeRows.store(i, 0); });
             }
             e.when(i < used * CellShape::kWantWords,
                    [&] { wants.store(i, 0); });
           });
    e.when((kernel.block == builders) & (kernel.thread == 0),
           [&] { openPicks.store(e.index(0), 0); });
  };
  launcher.launch({"sample_keys",
                   {kThreads, builders + clearers},
                   NetworkShape::getShared(shape.workload, kThreads, items),
                   /*blocksPerSM=*/2,
                   /*readsInput=*/true},
                  [&](Kernel &kernel) {
                    e.when(
                        kernel.block < builders, [&] { build(kernel); },
                        [&] { clear(kernel); });
                  });
}

/// A sum of the blocks' running counts is the entry's, so no scan has to
/// follow. The warps are shared among the entries, and each has a stretch of
/// the cells.
void CellSelector::flush(Kernel &kernel, const Part &part,
                         const SharedCounters &counters) const {
  Expr warp = kernel.thread.to(i32) / kWarpSize, lane = kernel.getLane(),
       each = e.i32(kernel.grid.threads / kWarpSize) / part.entries,
       local = warp / each, entry = part.firstEntry + local.to(index);
  Expr perWarp = mapSizes.cells.ceilDiv(each * kWarpSize) * kWarpSize,
       first = warp % each * perWarp,
       end = (local < part.entries)
                 .select((first + perWarp).min(mapSizes.cells), 0);
  for (size_t total : llvm::seq(1 + quantiles.isWeighted)) {
    const RunningSums &running = total == 0 ? runningCounts : runningRanks;
    auto read = [&](Expr cell) {
      Expr counter = local * mapSizes.cells + cell.min(mapSizes.cells - 1);
      return (cell < end).select(counters.read(counter)[total], 0);
    };
    auto addUpWarp = [&](Expr own) {
      return readLane(kernel, scanWarp(kernel, own), e.i32(kWarpSize - 1));
    };
    Array ofWarps = kernel.shared.viewAs({"of warps"}, total == 0 ? i32 : i64);
    Variable sum = e.variable(e.constant(ofWarps.getElementType(), 0));
    e.loop(first + lane, end, kWarpSize,
           [&](Expr cell) { sum.set(sum.get() + read(cell)); });
    sum.set(addUpWarp(sum.get()));
    kernel.syncBlock();
    e.when(lane == 0, [&] { ofWarps.store(warp, sum.get()); });
    kernel.syncBlock();
    Expr earlier = local * each + lane;
    sum.set(
        addUpWarp((earlier < warp).select(ofWarps.load(earlier.min(warp)), 0)));

    e.loop(first, end, kWarpSize, [&](Expr row) {
      Expr cell = row + lane, own = read(cell), isCell = cell < end;
      if (total == 0)
        e.when(isCell, [&] {
          partCells.store(at(part.number * window + local.to(index), cell),
                          own);
        });
      e.when(lane == 0, [&] {
        AtomicAddOp::create(e, Scope::Device, sum.get().to(i64),
                            running.beforeRows, atRow(entry, row));
      });
      e.when(kernel.ballot(own != 0) != 0, [&] {
        Expr inRow = scanWarp(kernel, own);
        sum.set(sum.get() + readLane(kernel, inRow, e.i32(kWarpSize - 1)));
        e.when(isCell, [&] {
          AtomicAddOp::create(e, Scope::Device, inRow.to(i64), running.inRows,
                              at(entry, cell));
        });
      });
    });
  }
}

void CellSelector::count(Kernel &kernel, const Part &part) const {
  Expr entry = part.firstEntry + part.local.to(index),
       scale = getScale(kernel, entry);
  SmallVector<Total, 2> totals = CellShape::getTotals(shape.workload);
  CellMap map(kernel, mapSizes, entry);
  map.moveToShared(kernel, part.firstEntry, part.entries, part.local);
  SharedCounters counters(kernel, Totals(e, totals), /*group=*/0,
                          /*replicas=*/1);
  kernel.syncBlock();
  auto countTile = [&](ArrayRef<Keyed> samples) {
    SmallVector<Expr> found =
        map.locate(llvm::map_to_vector(samples, std::mem_fn(&Keyed::key)));
    for (auto [sample, cell] : llvm::zip(samples, found)) {
      Expr special =
          sample.keep.select(mapSizes.getGreatest(), mapSizes.getDropped());
      State state{e.i32(1)};
      if (quantiles.isWeighted)
        state.push_back(quantiles.getMass(sample, scale));
      counters.mergeInto(
          part.local * mapSizes.cells +
              (sample.key == keys.getGreatest()).select(special, cell),
          state);
    }
  };
  e.when(
      hasBracket(map), [&] { countBracket(kernel, part, map, counters); },
      [&] { part.forEachTile(countTile, /*afterEach=*/nullptr); });
  kernel.syncBlock();
  flush(kernel, part, counters);
}
