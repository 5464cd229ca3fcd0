//===- BinSelect.cpp - Quantiles of each bin ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A radix sort by bin puts the keys of each bin together. A sorting network
// then takes each short bin, and a selection by cells takes the long ones. With
// few fractions, a block counts the digits of each bin of middling length.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Select/CellSelect.h"
#include "GPU/Tiers/Sort/RadixSort.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

/// The words of "listed".
static constexpr int64_t kBins = 0, kParts = 1;

namespace {
/// The bins of all the batch entries are numbered as the output's rows are.
class SortedBins final : public LongEntries {
public:
  SortedBins(Launcher &launcher, const CellShape &shape);

  void sort();
  /// Lists the long bins, and writes the quantiles of the others.
  void selectOrList() const;

  void launchForParts(StringRef role, BufferList shared,
                      PartBody body) const override;
  Expr count() const override { return listed.load(e.index(kBins)).to(index); }
  Entry get(Expr entry) const override {
    Expr bin = longBins.load(entry).to(index);
    KeyRun run = getRun(bin);
    return {bin, run.length.to(index), run.start};
  }
  Keyed read(const Kernel &, Expr entry, Expr sample) const override {
    return {keys.load(get(entry).firstKept + sample), e.boolean(true)};
  }

private:
  KeyRun getRun(Expr bin) const {
    Expr start = offsets.load(bin);
    return {start.to(index), offsets.load(bin + 1) - start};
  }
  Expr isMiddling(const KeyRun &run) const;
  void selectInBlock(Kernel &kernel, Expr bin) const;
  void list(Expr bin, const KeyRun &run) const;

  Launcher &launcher;
  Emitter &e;
  const Quantiles &quantiles;
  Type i32, index;
  Expr bins, share, mostParts;
  Array keys, offsets;
  /// The number of long bins and of their parts; those bins; and for each part,
  /// which of them it is in, and its first key.
  Array listed, longBins, partEntries, partStarts;
};
} // namespace

SortedBins::SortedBins(Launcher &launcher, const CellShape &shape)
    : launcher(launcher), e(launcher.e),
      quantiles(*launcher.call.host.quantiles), i32(e.getI32Type()),
      index(e.getIndexType()),
      bins(launcher.compute(BinSelectModel::getBins())),
      share(launcher.compute(BinSelectModel::getShare())),
      mostParts(launcher.compute(shape.parts)),
      offsets(launcher.getScratch({"offsets"})),
      listed(launcher.getScratch({"listed"})),
      longBins(launcher.getScratch({"long bins"})),
      partEntries(launcher.getScratch({"part entries"})),
      partStarts(launcher.getScratch({"part starts"})) {}

void SortedBins::sort() {
  const Input &input = launcher.call.input;
  // The order does not matter, so the samples are numbered as they lie.
  bool hasColumns = Layout::hasBatchInnermost(launcher.call.host.op);
  auto read = [&](Kernel &kernel, Expr, Expr number) -> SortItem {
    SmallVector<Expr> place{number, e.index(0)};
    if (input.entries.getConstant() != 1)
      place = delinearize(number,
                          {hasColumns ? input.entries : input.samples, number});
    Expr entry = place[!hasColumns];
    Contribution sample = kernel.read(entry, place[hasColumns]);
    Expr bin = input.getNumber(entry) * quantiles.bins + sample.bin.front();
    return {sample.keep, bin.to(i32),
            quantiles.keys.encode(sample.updates.front())};
  };
  RadixSortShape shape =
      BinSelectModel::getSort(launcher.call.workload, launcher.variant);
  SortedItems sorted = RadixSort(launcher, shape, read).sort();
  keys = sorted.payloads;
  findBins(launcher, sorted, bins, [&](Expr bin, Expr start, Expr) {
    offsets.store(bin, start);
    e.when(bin < listed.size(), [&] { listed.store(bin, 0); });
  });
}

void SortedBins::list(Expr bin, const KeyRun &run) const {
  auto take = [&](int64_t word, Expr amount) {
    return e.emit<AtomicFetchAddOp>(i32, Scope::Device, amount, listed,
                                    e.index(word));
  };
  Expr parts = run.length.ceilDiv(share.to(i32)), entry = take(kBins, e.i32(1)),
       firstPart = take(kParts, parts);
  longBins.store(entry, bin.to(i32));
  e.loop(0, parts, 1, [&](Expr part) {
    partEntries.store(firstPart + part, entry);
    partStarts.store(firstPart + part,
                     run.start.to(i32) + part * share.to(i32));
  });
}

Expr SortedBins::isMiddling(const KeyRun &run) const {
  return (quantiles.fractions < NetworkShape::kFewestFractions) &
         (run.length > BinSelectModel::kLongestAlwaysSorted) &
         (run.length <= RadixSelectShape::kMostSamples);
}

void SortedBins::selectInBlock(Kernel &kernel, Expr bin) const {
  KeyRun run = getRun(bin);
  Expr length = run.length.to(index);
  auto forEachSample = [&](function_ref<void(const Keyed &)> use) {
    loopInBatches(
        e, run.start + kernel.thread, run.start + length, kernel.grid.threads,
        tuning::kElementsInFlight, [&](Expr place) { return keys.load(place); },
        [&](Expr key, Expr) { use({key, e.boolean(true)}); });
  };
  e.loop(0, quantiles.fractions, 1, [&](Expr number) {
    RadixSelect radix(kernel, kernel.grid.threads, e.i32(quantiles.keys.bits),
                      /*isWide=*/false);
    Selected selected =
        selectByDigits(kernel, radix, bin, length, number, forEachSample);
    e.when(kernel.thread == 0, [&] {
      quantiles.write(selected.target, selected.found.key, selected.found.next);
    });
  });
}

void SortedBins::selectOrList() const {
  const Workload &workload = launcher.call.workload;
  Expr blocks = launcher.compute(NetworkShape::countBlocksForRuns(
      BinSelectModel::getBins(), BinSelectModel::getSamples()));
  BufferList shared = NetworkShape::getSharedForRuns(workload);
  llvm::append_range(shared, RadixSelectShape::getShared(e.getContext(),
                                                         NetworkShape::kThreads,
                                                         /*isWide=*/false));
  Step step{"sort_bins",
            {NetworkShape::kThreads, blocks},
            shared,
            /*blocksPerSM=*/3};
  launcher.launch(step, [&](Kernel &kernel) {
    kernel.shared.viewAll();
    // A block's bins lie far apart, as neighbours are often all long.
    auto getBin = [&](Expr thread) { return kernel.block + thread * blocks; };
    Expr bin = getBin(kernel.thread), isBin = bin < bins;
    KeyRun run = getRun(bin.min(bins - 1));
    Expr isShort = run.length <= NetworkShape::getLongestRun(workload);
    Expr isCounted = isBin & isMiddling(run), isLeft = isBin & !isCounted;
    e.when(isLeft & !isShort, [&] { list(bin, run); });
    forEachChosenThread(
        kernel, isCounted, kernel.shared.view({"run owners"}),
        [&](Expr owner) { selectInBlock(kernel, getBin(owner)); });
    forEachSortedRun(
        kernel, keys, isLeft & isShort, run,
        [&](const SortingNetwork &network, const KeyRun &sorted, Expr owner) {
          writeFromSorted(network,
                          takeCensus(network, getBin(owner), sorted.length));
        });
  });
}

void SortedBins::launchForParts(StringRef role, BufferList shared,
                                PartBody body) const {
  const Variant &variant = launcher.variant;
  Expr blocks = mostParts.min(
      launcher.compute(Size(Size::Unknown::SMs) * *variant.blocksPerSM));
  Step step{role,
            {*variant.threads, blocks},
            std::move(shared),
            *variant.blocksPerSM};
  launcher.launch(step, [&](Kernel &kernel) {
    kernel.shared.viewAll();
    e.loop(kernel.block, listed.load(e.index(kParts)).to(index), blocks,
           [&](Expr number) {
             Expr entry = partEntries.load(number).to(index),
                  first = partStarts.load(number).to(index);
             Entry whole = get(entry);
             Expr end = (first + share).min(whole.firstKept + whole.length);
             auto forEachTile = [&](TileUser use, Emitter::Body) {
               loopInBatches(
                   e, first + kernel.thread, end, *variant.threads,
                   *variant.items, [&](Expr place) { return keys.load(place); },
                   [&](Expr key, Expr) { use(Keyed{key, e.boolean(true)}); });
             };
             body(kernel, {number, entry, e.i32(1), e.i32(0), forEachTile});
             kernel.syncBlock();
           });
  });
}

static void emitLaunches(Launcher &launcher) {
  CellShape shape =
      BinSelectModel::getCells(launcher.call.workload, launcher.variant);
  SortedBins bins(launcher, shape);
  bins.sort();
  bins.selectOrList();
  launcher.e.when(launcher.compute(shape.entries) != 0, [&] {
    selectByCells(launcher, shape, bins,
                  [&](const Target &target, Expr, Expr key, Expr next) {
                    launcher.call.host.quantiles->write(target, key, next);
                  });
  });
}

template <>
TierEmitter histo::getEmitter<Tier::BinSelect>() {
  return {nullptr, nullptr, emitLaunches};
}
