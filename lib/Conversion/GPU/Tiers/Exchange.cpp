//===- Exchange.cpp - Send each key to the block that owns it -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The blocks form crews, and the blocks of a crew each own a hashed slice of
// the bins, with its counters, for the whole launch. Only the input is read
// from memory: the keys travel through inboxes that stay in L2.
//
//   clear the outputs; grid barrier
//   for each round:
//     count the inbox that was loaded
//     for each key of the block's tile, with its payload:
//       add it to a small cache, if it has a slot there
//       else file it under its owner, unless the file is full or it is in a run
//       else claim a slot for it, or add it to the outputs
//     wait until the crew has sent an earlier round; start loading that inbox
//     copy each file to its owner's inbox; signal
//   count the last rounds; add the counters and the stragglers to the outputs
//
// An inbox is written again only after its owner has signalled a later round.
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Exchange.h"
#include "GPU/Combiner/SlotCache.h"
#include "GPU/Tiers/Common/TierEmitter.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;
using Model = ExchangeModel;

static constexpr int64_t kSector = Model::kKeysPerSector;

namespace {
/// The blocks that own all the bins between them. All numbers are i32.
struct Crew {
  explicit Crew(const Kernel &kernel);

  Expr getBlock(Expr member) const { return member * count + number; }

  /// How many crews there are, and which this is.
  Expr count, number;
  /// Its blocks, and which of them this is.
  Expr size, rank;
  /// The places in the file for one owner, and its cursors: a power of two.
  Expr fileSize, cursors;
  /// `mulHigh` by these divides by a row, a sector of keys for each block, and
  /// by `fileSize`.
  Expr rowReciprocal, fileReciprocal;
};

/// Takes the updates of one group to their owners.
class Channel {
public:
  /// A block barrier must follow.
  Channel(Kernel &kernel, const Crew &crew, unsigned group);

  /// Whole warps call this.
  void file(ArrayRef<Update> updates, const HeldBins &held, Expr round) const;
  /// Block barriers part this from the filing.
  void send(Expr round) const;
  /// Starts the loads of what was sent in `round`, which `count` then takes.
  void receive(Expr round) const;
  void count() const;
  void flush() const;
  void addToOutputs(const Update &update) const;

private:
  /// The keys, or one total of the payload.
  struct Column {
    /// The vectors that hold a sector of places.
    int64_t getWidth() const {
      return getStorageBytes(places.getElementType()) / 2;
    }

    /// The files in shared memory, as single values and as vectors.
    Array places, vectors;
    Array inboxes;
    /// For each turn of `forEachSector`, the vectors that were received.
    SmallVector<SmallVector<Variable>> received = {};
  };

  void forEachSector(function_ref<void(size_t turn, Expr sector)> body) const;
  Expr hasKeys(Expr sector) const;
  void resetCursors() const;
  void takeRuns(MutableArrayRef<Update> updates, Expr round) const;
  void fileCold(ArrayRef<Update> updates, Expr round) const;
  void addOverflow(Update update, Expr round) const;
  void renewCache(Expr round) const;
  Expr getInbox(Expr round, Expr block) const;

  Kernel &kernel;
  Emitter &e;
  const Crew &crew;
  unsigned group;
  const Totals &totals;
  Type i32;
  Expr thread;
  /// The sectors of places that the files could have, and a reader's turns.
  int64_t sectors, turns;
  std::vector<Column> columns;
  Array cursors;
  SlotCache overflow;
  /// What the cache hashes with.
  Variable salt;
  /// The keys that found no slot, in even and in odd rounds.
  Array misses;
  /// A bit for each turn and each inbox: whether the last sector sent had keys.
  Variable wasUsed;
  /// The number of counters, which is also the key of an empty place.
  Expr owned, emptySector;
  SharedCounters counters;
};
} // namespace

Crew::Crew(const Kernel &kernel) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  Expr blocks = kernel.grid.blocks.to(i32), block = kernel.block.to(i32);
  // Crews are as small as they can be, so that few blocks wait for each other.
  count = blocks / kernel.division.slices.to(i32);
  number = block % count;
  rank = block / count;
  size = (blocks - number).ceilDiv(count);
  rowReciprocal = e.i32((int64_t{1} << 32) / kSector) / size + 1;
  fileSize = e.i32(Model::getPlaces(kernel.workload, kernel.variant)) / size /
             kSector * kSector;
  fileReciprocal = e.i32(-1) / fileSize.max(kSector) + 1;
  Expr most = (e.i32(Model::getCursors(kernel.workload, kernel.variant)) / size)
                  .min(kWarpSize);
  // Pinned, as a multiply and add is one instruction, and a shift and add two.
  cursors = e.emit<PinOp>(e.i32(INT32_MIN) >>
                          e.emit<math::CountLeadingZerosOp>(most));
}

Channel::Channel(Kernel &kernel, const Crew &crew, unsigned group)
    : kernel(kernel), e(kernel.e), crew(crew), group(group),
      totals(kernel.getTotals(group)), i32(e.getI32Type()),
      thread(kernel.thread.to(i32)),
      sectors(Model::getPlaces(kernel.workload, kernel.variant) / kSector),
      turns(llvm::divideCeil(sectors, kernel.division.readers)),
      cursors(kernel.shared.view({"cursors", group})),
      overflow(kernel, totals, kernel.host.groups.size() + group,
               *kernel.variant.get(field::kSlots), /*replicas=*/1),
      salt(e.variable(kernel.block.to(i32) * 2 *
                          static_cast<int32_t>(kProbeMultipliers[1]) +
                      static_cast<int32_t>(kProbeMultipliers[0]))),
      misses(kernel.shared.view({"misses", group})),
      wasUsed(e.variable(e.constant(
          e.getIntegerType(turns * 2 * Model::kLag <= 32 ? 32 : 64), -1))),
      owned(kernel.shared.sizes.emit(Model::getOwnedBins(group)).to(i32)),
      counters(kernel, totals, group, /*replicas=*/1) {
  SmallVector<Type> types = Model::getPayload(kernel.workload.groups[group]);
  types.insert(types.begin(), e.getI16Type());
  for (auto [number, type] : llvm::enumerate(types)) {
    Buffer::Name name{"files", group, number};
    Column &column = columns.emplace_back(
        Column{kernel.shared.viewAs(name, type), kernel.shared.view(name),
               kernel.scratch.view({"inboxes", group, number})});
    if (number == 0)
      emptySector = e.emit<vector::BroadcastOp>(column.vectors.getElementType(),
                                                owned * 0x10001);
    for (int64_t turn = 0; turn < turns; ++turn)
      column.received.push_back(
          e.variables(SmallVector<Expr>(column.getWidth(), emptySector)));
  }
  kernel.forEachInBlock(e.i32(sectors), [&](Expr sector) {
    columns.front().vectors.store(sector, emptySector);
  });
  kernel.forEachInBlock(e.i32(2), [&](Expr i) { misses.store(i, 0); });
  resetCursors();
}

/// The places of a file's cursors take turns, so lanes seldom meet in a bank.
void Channel::resetCursors() const {
  kernel.forEachInBlock(crew.size * crew.cursors, [&](Expr cursor) {
    cursors.store(cursor, cursor & (crew.cursors - 1));
  });
}

void Channel::addToOutputs(const Update &update) const {
  e.when(update.keep, [&] {
    kernel.host.groups[group].mergeInto(update.bin, update.state);
  });
}

/// A hot bin overflows its file, and so claims a slot.
void Channel::addOverflow(Update update, Expr round) const {
  e.when(update.keep, [&] {
    update.keep = e.boolean(true);
    e.when(!overflow.tryAdd(update, salt.get()), [&] {
      addToOutputs(update);
      AtomicAddOp::create(e, Scope::Block, e.i32(1), misses,
                          (round % 2).to(e.getIndexType()));
    });
  });
}

/// Empties the cache and changes its hash, once it keeps out too many keys. So
/// neither cold bins nor a collision keep out a hot bin for long.
void Channel::renewCache(Expr round) const {
  int64_t most = Model::getMostMisses(kernel.workload, kernel.variant);
  e.when(misses.load(round % 2) > most, [&] {
    overflow.flush(
        group, [&](const Update &update) { addToOutputs(update); },
        /*empties=*/true);
    salt.set(salt.get() * static_cast<int32_t>(kProbeMultipliers[1]));
  });
  e.when(thread == 0, [&] { misses.store((round + 1) % 2, 0); });
}

/// Runs of one key would overflow its file, so a warp that is full of them
/// adds each as a whole.
void Channel::takeRuns(MutableArrayRef<Update> updates, Expr round) const {
  Update run = updates.front();
  for (const Update &update : updates.drop_front())
    run.keep = run.keep & update.keep & (update.bin == run.bin);
  Expr isFull = e.emit<math::CtPopOp>(kernel.ballot(run.keep)) > kWarpSize / 2;
  e.when(isFull, [&] {
    for (const Update &update : updates.drop_front())
      run.state = totals.merge(run.state, update.state);
    addOverflow(kernel.mergeInWarp(run), round);
  });
  for (Update &update : updates)
    update.keep = update.keep & !(isFull & run.keep);
}

void Channel::file(ArrayRef<Update> given, const HeldBins &held,
                   Expr round) const {
  SmallVector<Update> updates(given);
  bool hasPayload = columns.size() > 1;
  if (Expr crowded; hasPayload)
    for (Update &update : updates)
      update = kernel.mergeHot(held, update, crowded);
  auto isHot = llvm::map_to_vector(updates, [&](const Update &update) {
    return overflow.holds(update.bin, salt.get());
  });
  for (size_t i : llvm::seq(updates.size())) {
    Update &update = updates[i];
    e.when(isHot[i] & update.keep, [&] { overflow.add(update, salt.get()); });
    update.keep = update.keep & !isHot[i];
  }

  if (updates.size() > 1 && !hasPayload)
    takeRuns(updates, round);
  Expr anyCold = e.boolean(false);
  for (const Update &update : updates)
    anyCold = anyCold | update.keep;
  e.when(anyCold, [&] { fileCold(updates, round); });
}

void Channel::fileCold(ArrayRef<Update> updates, Expr round) const {
  SmallVector<Expr> owners, places, locals;
  for (const Update &update : updates) {
    Expr key = shuffleRuns(update.bin, Model::kShuffleBits);
    Expr row = key.mulHigh(crew.rowReciprocal);
    Expr owner = owners.emplace_back(key / kSector - row * crew.size);
    Expr cursor = update.keep.select(
        owner * crew.cursors + (thread & (crew.cursors - 1)),
        kernel.getLane() + Model::getCursors(kernel.workload, kernel.variant));
    places.push_back(e.emit<AtomicFetchAddOp>(
        i32, Scope::Block, crew.cursors, cursors, cursor.to(e.getIndexType())));
    locals.push_back(row * kSector + key % kSector);
  }

  SmallVector<Update> left(updates);
  Expr anyLeft = e.boolean(false);
  for (size_t i : llvm::seq(left.size())) {
    Update &update = left[i];
    Expr fits = places[i] < crew.fileSize;
    e.when(update.keep & fits, [&] {
      Expr place = owners[i] * crew.fileSize + places[i];
      columns.front().places.store(place, locals[i].to(e.getI16Type()));
      for (auto [column, value] :
           llvm::zip(llvm::drop_begin(columns), update.state))
        column.places.store(place, value);
    });
    update.keep = update.keep & !fits;
    anyLeft = anyLeft | update.keep;
  }
  e.when(anyLeft, [&] {
    for (const Update &update : left)
      addOverflow(update, round);
  });
}

/// A block sends as many sectors as it receives: a file for each of its crew.
void Channel::forEachSector(function_ref<void(size_t, Expr)> body) const {
  Expr used =
      kernel.team.isActive.select(crew.size * (crew.fileSize / kSector), 0);
  for (int64_t turn : llvm::seq(turns)) {
    Expr sector = thread + turn * kernel.division.readers;
    e.when(sector < used, [&] { body(turn, sector); });
  }
}

/// The first sector of what a block is sent in a round.
Expr Channel::getInbox(Expr round, Expr block) const {
  return (round % (2 * Model::kLag) * kernel.grid.blocks.to(i32) + block) *
         sectors;
}

Expr Channel::hasKeys(Expr sector) const {
  Expr differences = e.i32(0);
  for (int64_t word : llvm::seq(kSector / 2))
    differences = differences |
                  (e.emit<vector::ExtractOp>(sector, word) ^ owned * 0x10001);
  return differences != 0;
}

void Channel::send(Expr round) const {
  Expr perFile = crew.fileSize / kSector;
  forEachSector([&](size_t turn, Expr sector) {
    // An empty sector is not sent to an inbox that has an empty one already.
    Expr keys = columns.front().vectors.load(sector), isUsed = hasKeys(keys);
    Expr bits = wasUsed.get(), inbox = round % (2 * Model::kLag);
    Expr bit = bits.like(1) << (inbox * turns + turn).to(bits.getType());
    wasUsed.set(isUsed.select(bits | bit, bits & (bit ^ -1)));
    e.when(isUsed | ((bits & bit) != 0), [&] {
      Expr owner = (sector * kSector).mulHigh(crew.fileReciprocal);
      Expr offset = crew.getBlock(owner) * sectors +
                    (crew.rank - owner) * perFile + sector;
      Expr to = getInbox(round, e.i32(0)) + offset;
      columns.front().inboxes.store(to, keys);
      columns.front().vectors.store(sector, emptySector);
      for (const Column &column : llvm::drop_begin(columns))
        for (int64_t width = column.getWidth(), i = 0; i < width; ++i)
          column.inboxes.store(to * width + i,
                               column.vectors.load(sector * width + i));
    });
  });
  resetCursors();
  renewCache(round);
}

void Channel::receive(Expr round) const {
  Expr inbox = getInbox(round, kernel.block.to(i32));
  // Otherwise what was received before would hold its registers all the time.
  for (const Column &column : columns)
    for (ArrayRef<Variable> vectors : column.received)
      for (const Variable &vector : vectors)
        vector.set(emptySector);
  e.when(!round.lessThan(0, /*isSigned=*/true), [&] {
    forEachSector([&](size_t turn, Expr sector) {
      for (const Column &column : columns)
        for (auto [i, vector] : llvm::enumerate(column.received[turn]))
          vector.set(
              column.inboxes.load((inbox + sector) * column.getWidth() + i));
    });
  });
}

void Channel::count() const {
  for (int64_t turn : llvm::seq(turns)) {
    auto get = [&](const Column &column, int64_t place) {
      Type type = column.places.getElementType();
      int64_t perVector = kSector / column.getWidth();
      Expr values = e.emit<vector::BitCastOp>(
          VectorType::get(perVector, type),
          column.received[turn][place / perVector].get());
      return e.emit<vector::ExtractOp>(values, place % perVector);
    };
    Expr isUsed = hasKeys(columns.front().received[turn].front().get());
    e.when(isUsed, [&] {
      for (int64_t place : llvm::seq(kSector)) {
        Expr local = get(columns.front(), place).to(i32);
        // An empty place is counted too, in the spare counter, to save a
        // branch.
        if (columns.size() == 1) {
          counters.mergeInto(local, State(totals.size(), e.i32(1)));
          continue;
        }
        Update update{group, local, local != owned, {}};
        for (const Column &column : llvm::drop_begin(columns))
          update.state.push_back(get(column, place));
        e.when(update.keep, [&] { counters.mergeInto(local, update.state); });
      }
    });
  }
}

void Channel::flush() const {
  overflow.flush(group, [&](const Update &update) { addToOutputs(update); });
  kernel.forEachInBlock(owned, [&](Expr local) {
    Expr sector = local / kSector * crew.size + crew.rank;
    kernel.host.groups[group].mergeUnlessEmpty(
        shuffleRuns(sector * kSector | local % kSector, Model::kShuffleBits),
        counters.read(local));
  });
}

/// The updates of a tile's points, for each group.
static SmallVector<SmallVector<Update>> evaluate(Kernel &kernel,
                                                 const Tile &tile) {
  Emitter &e = kernel.e;
  SmallVector<SmallVector<Variable>> slots;
  for (size_t point = 0; point < tile.points.size(); ++point) {
    for (unsigned group : kernel.getGroupNumbers()) {
      slots.push_back(e.variables(kernel.getTotals(group).getIdentity()));
      slots.back().push_back(e.variable(e.i32(kNoBin)));
    }
  }
  e.when(tile.mask, [&] {
    auto *slot = slots.begin();
    for (const Point &point : tile.points) {
      for (Update &update : kernel.binner.evaluate(point)) {
        update.state.push_back(update.keep.select(update.bin, kNoBin));
        setValues(*slot++, update.state);
      }
    }
  });

  SmallVector<SmallVector<Update>> updates(kernel.host.groups.size());
  for (auto [number, slot] : llvm::enumerate(slots)) {
    unsigned group = number % updates.size();
    State state = getValues(slot);
    Expr bin = state.pop_back_val();
    for (auto [total, value] : llvm::enumerate(state))
      if (kernel.getTotals(group)[total].isCount)
        value = e.i32(1);
    updates[group].push_back({group, bin, bin != kNoBin, state, 0, e.i32(-1)});
  }
  return updates;
}

static void emitBody(Kernel &kernel) {
  Emitter &e = kernel.e;
  Type index = e.getIndexType();
  int64_t lag = Model::kLag;
  Reader reader(kernel.team);
  Crew crew(kernel);
  std::vector<Channel> channels;
  for (unsigned group : kernel.getGroupNumbers())
    channels.emplace_back(kernel, crew, group);
  kernel.setUpBinner(reader);
  Array signals = kernel.scratch.view({"signals"});
  kernel.forEachInGrid(signals.size(), [&](Expr i) { signals.store(i, 0); });
  if (kernel.host.overwrite)
    kernel.clearOutputs();
  kernel.syncGrid();

  Expr isSignaller = kernel.thread == kernel.grid.threads - 1;
  auto getSignal = [&](Expr round) {
    return (crew.number * Model::kSignalStride + round % (2 * lag)).to(index);
  };
  auto receive = [&](Expr round) {
    e.when(isSignaller & !round.lessThan(0, /*isSigned=*/true), [&] {
      AwaitOp::create(e, (round / (2 * lag) + 1) * crew.size, signals,
                      getSignal(round));
    });
    kernel.syncBlock();
    for (const Channel &channel : channels)
      channel.receive(round);
  };
  auto count = [&] {
    for (const Channel &channel : channels)
      channel.count();
  };

  auto addToOutputs = [&](const Update &update) {
    channels[update.group].addToOutputs(update);
  };

  HeldBins held = kernel.holdBins();
  Variable round = e.variable(e.i32(0));
  reader.forEachRound([&](ArrayRef<Tile> tiles, Emitter::Body loadNext) {
    count();
    e.when(kernel.team.isActive, [&] {
      for (const Tile &tile : tiles)
        for (auto [channel, updates] :
             llvm::zip(channels, evaluate(kernel, tile)))
          channel.file(updates, held, round.get());
    });
    loadNext();
    receive(round.get() - lag);
    for (const Channel &channel : channels)
      channel.send(round.get());
    kernel.syncBlock();
    e.when(isSignaller,
           [&] { SignalOp::create(e, signals, getSignal(round.get())); });
    round.set(round.get() + 1);
  });
  count();
  e.loop(round.get() - lag, round.get(), 1, [&](Expr last) {
    receive(last);
    count();
  });
  kernel.syncBlock();
  for (const Channel &channel : channels)
    channel.flush();

  if (!kernel.workload.onlyCounts())
    held.release(addToOutputs);
  reader.forEachStraggler([&](const Tile &tile) {
    for (ArrayRef<Update> updates : evaluate(kernel, tile))
      addToOutputs(kernel.mergeInWarp(updates.front()));
  });
}

static LaunchNeeds getNeeds(const Call &call) {
  LaunchNeeds needs;
  int64_t mostKeys =
      Model::getMostSlices(call.variant) * *call.variant.get(field::kSlice);
  needs.requirements = {requireAtMost(call.host.keys, mostKeys, "bins")};
  needs.growsWithBins = true;
  needs.scratchUse = "the keys on their way";
  return needs;
}

template <>
TierEmitter histo::getEmitter<Tier::Exchange>() {
  return {emitBody, getNeeds};
}
