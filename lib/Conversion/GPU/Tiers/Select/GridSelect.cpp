//===- GridSelect.cpp - Quantiles by many blocks --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A selection by cells, whose entries are those of the input. A block reads a
// part of one entry or, with `mapping = columns`, of a few that are neighbours.
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "GPU/Tiers/Select/CellSelect.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
class InputEntries final : public LongEntries {
public:
  InputEntries(Launcher &launcher, const CellShape &shape)
      : launcher(launcher), e(launcher.e), input(launcher.call.input),
        division(launcher.getDivision()),
        quantiles(*launcher.call.host.quantiles),
        keptRoom(launcher.compute(shape.keptRoom)),
        weightSums(launcher.getScratch({"weight sums"})) {}

  void launchForParts(StringRef role, BufferList shared,
                      PartBody body) const override;
  Expr count() const override { return input.entries; }
  Entry get(Expr entry) const override {
    return {input.getNumber(entry), input.samples, entry * keptRoom};
  }
  Keyed read(const Kernel &kernel, Expr entry, Expr index) const override {
    return readKeyed(kernel, entry, index);
  }
  Expr sumWeights(Expr entry) const override;

  /// Sums the weights that each block has of each of its entries.
  void weigh() const;

private:
  /// A sample that is dropped, unless `isInside`.
  Keyed getKeyedIf(Expr isInside, function_ref<Keyed()> read) const;

  Launcher &launcher;
  Emitter &e;
  const Input &input;
  const Division &division;
  const Quantiles &quantiles;
  Expr keptRoom;
  Array weightSums;
};
} // namespace

Keyed InputEntries::getKeyedIf(Expr isInside,
                               function_ref<Keyed()> read) const {
  SmallVector<Variable> fields =
      e.variables({quantiles.keys.getGreatest(), e.boolean(false),
                   e.constant(e.getF64Type(), 0)});
  e.when(isInside, [&] {
    Keyed sample = read();
    setValues(fields, {sample.key, sample.keep,
                       quantiles.isWeighted ? sample.weight : fields[2].get()});
  });
  return {fields[0].get(), fields[1].get(), fields[2].get()};
}

void InputEntries::launchForParts(StringRef role, BufferList shared,
                                  PartBody body) const {
  const Variant &variant = launcher.variant;
  Step step{role,
            {*variant.threads, division.blocks},
            std::move(shared),
            *variant.blocksPerSM,
            /*readsInput=*/true};
  launcher.launch(step, [&](Kernel &kernel) {
    const ThreadGroup &threadGroup = kernel.threadGroup;
    auto getKeyed = [&](const Point &point) {
      return quantiles.getKeyed(kernel.binner.contribute(point));
    };
    // A search of the cells is slow unless several keys are in it at once.
    auto forEachTile = [&](TileUser use, Emitter::Body afterEach) {
      auto useIf = [&](Expr condition, function_ref<SmallVector<Keyed>()> get) {
        e.when(condition, [&] { use(get()); });
        if (afterEach)
          afterEach();
      };
      Reader(threadGroup).forEachArrival([&](ArrayRef<Tile> tiles) {
        if (tiles.front().points.size() == 1)
          return useIf(e.boolean(true), [&] {
            return llvm::map_to_vector(tiles, [&](const Tile &tile) {
              return getKeyedIf(tile.mask,
                                [&] { return getKeyed(tile.points.front()); });
            });
          });
        for (const Tile &tile : tiles)
          useIf(tile.mask,
                [&] { return llvm::map_to_vector(tile.points, getKeyed); });
      });
    };
    body(kernel, {kernel.block, threadGroup.firstEntry, threadGroup.entries,
                  threadGroup.local.min(threadGroup.entries - 1), forEachTile});
  });
}

void InputEntries::weigh() const {
  Type f64 = e.getF64Type();
  launchForParts(
      "sum_weights", {{{"of warps"}, f64, kWarpSize}},
      [&](Kernel &kernel, const Part &part) {
        Variable own = e.variable(e.constant(f64, 0));
        part.forEachTile(
            [&](ArrayRef<Keyed> samples) {
              for (const Keyed &sample : samples)
                own.set(own.get() + sample.weight);
            },
            /*afterEach=*/nullptr);
        BlockScan scan(kernel, kernel.shared.view({"of warps"}));
        e.loop(0, part.entries, 1, [&](Expr local) {
          kernel.syncBlock();
          Expr sum = scan((part.local == local).select(own.get(), 0)).total,
               entry = part.firstEntry + local.to(e.getIndexType());
          e.when(kernel.thread == 0, [&] {
            weightSums.store(entry * division.parts + kernel.threadGroup.part,
                             sum);
          });
        });
      });
}

Expr InputEntries::sumWeights(Expr entry) const {
  Variable sum = e.variable(e.constant(e.getF64Type(), 0));
  Expr first = entry * division.parts;
  loopInBatches(
      e, first, first + division.parts, 1, tuning::kElementsInFlight,
      [&](Expr part) { return weightSums.load(part); },
      [&](Expr addend, Expr) { sum.set(sum.get() + addend); });
  return sum.get();
}

/// One more read for each fraction finds the first sample that has its key.
/// `found` has that key, and then the least place so far.
static void locate(Launcher &launcher, const InputEntries &entries,
                   Array found) {
  Emitter &e = launcher.e;
  const Quantiles &quantiles = *launcher.call.host.quantiles;
  Type i64 = e.getI64Type(), index = e.getIndexType();
  entries.launchForParts(
      "locate_samples", {}, [&](Kernel &kernel, const LongEntries::Part &) {
        const ThreadGroup &threadGroup = kernel.threadGroup;
        Expr entry = threadGroup.getEntry(),
             first = threadGroup.part * kernel.division.share,
             end = (first + kernel.division.share).min(quantiles.length);
        e.loop(0, threadGroup.isActive.select(quantiles.fractions, 0), 1,
               [&](Expr number) {
                 Expr word = (entry * quantiles.fractions + number) * 2;
                 Expr own = findFirstWithKey(
                     kernel, entry, first + threadGroup.rank.to(index), end,
                     threadGroup.size.to(index),
                     found.load(word).to(quantiles.keys.type));
                 // With ties, every thread has one. Few of them are the least
                 // so far.
                 e.when(own < e.emit<AtomicLoadOp>(i64, Scope::Device, found,
                                                   word + 1),
                        [&] {
                          AtomicMinOp::create(e, Scope::Device, own, found,
                                              word + 1, /*isUnsigned=*/true);
                        });
               });
      });
  launcher.forEach("write_places", entries.count() * quantiles.fractions,
                   [&](Kernel &, Expr i) {
                     Target target;
                     target.row = entries.get(i / quantiles.fractions).row;
                     target.number = i % quantiles.fractions;
                     Expr place = found.load(i * 2 + 1);
                     target.isVoid = place == -1;
                     quantiles.writePlace(target, place);
                   });
}

static void emitLaunches(Launcher &launcher) {
  const Quantiles &quantiles = *launcher.call.host.quantiles;
  CellShape shape =
      GridSelectModel::getCells(launcher.call.workload, launcher.variant);
  InputEntries entries(launcher, shape);
  if (quantiles.isWeighted)
    entries.weigh();
  // A quantile's two ranks are no longer needed once its key is known.
  Array found = launcher.getScratch({"pick ranks"});
  selectByCells(launcher, shape, entries,
                [&](const Target &target, Expr entry, Expr key, Expr next) {
                  if (!quantiles.locates)
                    return quantiles.write(target, key, next);
                  Expr word = (entry * quantiles.fractions + target.number) * 2;
                  found.store(word, key.to(found.getElementType()));
                  found.store(word + 1, -1);
                });
  if (quantiles.locates)
    locate(launcher, entries, found);
}

static LaunchNeeds getNeeds(const Call &call) {
  return {{{call.input.samples != 0, "there are no samples"}}};
}

template <>
TierEmitter histo::getEmitter<Tier::GridSelect>() {
  return {nullptr, getNeeds, emitLaunches};
}
