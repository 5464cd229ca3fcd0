//===- Exchange.cpp - Send each key to the block that owns it -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The blocks form block groups. Each block of a group owns a hashed slice of
// the bins, and keeps its counters in shared memory for the whole launch.
// Blocks send each key to its owner, through receive buffers that stay in L2.
//
//   clear the outputs; grid barrier; count what comes in order
//   for each round:
//     count the keys that were received
//     for each key of the block's tile, with its payload:
//       if it has a slot in a small cache, add it there
//       else put it in its owner's send buffer, unless that is full
//       else claim a slot for it, or add it to the outputs
//     wait until the group has sent an earlier round; start receiving that
//     copy each send buffer to its owner's receive buffer; signal
//   count the last rounds; add the counters, heads and tails to the outputs
//
// A receive buffer is reused only after its owner has signalled a later round.
//
//===----------------------------------------------------------------------===//

#include "Planning/Tiers/Exchange.h"
#include "GPU/Combiner/SlotCache.h"
#include "GPU/Tiers/Common/KeySpace.h"
#include "GPU/Tiers/Common/MovingWindow.h"
#include "GPU/Tiers/Common/TierEmitter.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CacheHash.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::histo;
using Model = ExchangeModel;

static constexpr int64_t kKeys = Model::kKeysPerGroup;

namespace {
/// The blocks that own all the bins between them. All numbers are i32.
struct BlockGroup {
  explicit BlockGroup(const Kernel &kernel);

  Expr getBlock(Expr member) const { return member * count + number; }

  /// How many block groups there are, and which this is.
  Expr count, number;
  /// Its blocks, and which of them this is.
  Expr size, rank;
  /// The places in one owner's send buffer, and its cursors: a power of two.
  Expr sendSize, cursors;
  /// Reciprocals for `mulHigh`: of `size` key groups, and of `sendSize`.
  Expr rowReciprocal, sendReciprocal;
};

/// Takes updates to their owners: those of one group or, if the op only counts,
/// the keys of all.
class Channel {
public:
  /// A block barrier must follow.
  Channel(Kernel &kernel, const BlockGroup &owners, unsigned group,
          const Workload::Group &carried);

  /// What the warp met in its last round, and so looks for in this one.
  struct Outlook {
    Expr hasHotBins, hasRuns;
  };
  /// Whole warps call this once in each round, and then `post`.
  Outlook lookAhead() const;
  /// Puts updates in the send buffers.
  void post(ArrayRef<Update> updates, const HeldBins &held, Expr round,
            const Outlook &outlook) const;
  /// Synchronize the block between filling the send buffers and this call.
  void send(Expr round) const;
  /// Starts the loads of what was sent in `round`, which `count` then takes.
  void receive(Expr round) const;
  void count() const;
  void flush() const;

private:
  /// The keys, or one total of the payload.
  struct Column {
    /// The vectors that hold the places of one key group.
    int64_t getWidth() const {
      return getStorageBytes(places.getElementType()) / 2;
    }

    /// The send buffers in shared memory, as single values and as vectors.
    Array places, vectors;
    Array remote;
    /// For each turn of `forEachKeyGroup`, the vectors that were received.
    SmallVector<SmallVector<Variable>> received = {};
  };

  void
  forEachKeyGroup(function_ref<void(size_t turn, Expr keyGroup)> body) const;
  Expr hasKeys(Expr keyGroup) const;
  void resetCursors() const;
  void takeHot(MutableArrayRef<Update> updates) const;
  void takeRuns(MutableArrayRef<Update> updates, Expr round) const;
  void postCold(ArrayRef<Update> updates, Expr round) const;
  void addToOutputs(const Update &update) const;
  void addOverflow(Update update, Expr round) const;
  void renewCache(Expr round) const;
  Expr getReceiveBuffer(Expr round, Expr block) const;

  Kernel &kernel;
  Emitter &e;
  const BlockGroup &owners;
  unsigned group;
  Totals totals;
  Type i32;
  Expr thread;
  /// The most key groups in all send buffers, and how many a thread copies.
  int64_t keyGroups, turns;
  std::vector<Column> columns;
  Array cursors;
  SlotCache overflow;
  /// What the cache hashes with.
  Variable salt;
  /// Whether, in this round, the thread saw a key that was in the cache; and
  /// one that overflowed its send buffer or was in a run. It checks only the
  /// first key of each call of `post`.
  Variable metHot, metCrowd;
  /// The keys that found no slot, in even and in odd rounds.
  Array misses;
  /// For each turn and receive buffer: whether what was last sent had keys.
  Variable wasUsed;
  /// The number of counters, which is also the key of an empty place.
  Expr owned, noKeys;
  SharedCounters counters;
};
} // namespace

BlockGroup::BlockGroup(const Kernel &kernel) {
  Emitter &e = kernel.e;
  Type i32 = e.getI32Type();
  Expr blocks = kernel.grid.blocks.to(i32), block = kernel.block.to(i32);
  // The groups are as small as they can be, so few blocks wait for each other.
  count = blocks / kernel.division.slices.to(i32);
  number = block % count;
  rank = block / count;
  size = (blocks - number).ceilDiv(count);
  rowReciprocal = e.i32((int64_t{1} << 32) / kKeys) / size + 1;
  sendSize = e.i32(Model::getPlaces(kernel.workload, kernel.variant)) / size /
             kKeys * kKeys;
  sendReciprocal = e.i32(-1) / sendSize.max(kKeys) + 1;
  Expr most = (e.i32(Model::getCursors(kernel.workload, kernel.variant)) / size)
                  .min(kWarpSize);
  // Pinned, as a multiply and add is one instruction, and a shift and add two.
  cursors = e.emit<PinOp>(e.i32(INT32_MIN) >>
                          e.emit<math::CountLeadingZerosOp>(most));
}

Channel::Channel(Kernel &kernel, const BlockGroup &owners, unsigned group,
                 const Workload::Group &carried)
    : kernel(kernel), e(kernel.e), owners(owners), group(group),
      totals(e, carried.totals), i32(e.getI32Type()),
      thread(kernel.thread.to(i32)),
      keyGroups(Model::getPlaces(kernel.workload, kernel.variant) / kKeys),
      turns(llvm::divideCeil(keyGroups, kernel.division.readers)),
      cursors(kernel.shared.view({"cursors", group})),
      overflow(kernel, totals,
               Model::getChannels(kernel.workload).size() + group,
               *kernel.variant.get(field::kSlots), /*replicas=*/1),
      salt(e.variable(kernel.block.to(i32) * 2 *
                          static_cast<int32_t>(kProbeMultipliers[1]) +
                      static_cast<int32_t>(kProbeMultipliers[0]))),
      metHot(e.variable(e.boolean(true))),
      metCrowd(e.variable(e.boolean(true))),
      misses(kernel.shared.view({"misses", group})),
      wasUsed(e.variable(e.constant(
          e.getIntegerType(llvm::alignTo(turns * 2 * Model::kLag, 32)), -1))),
      owned(
          kernel.shared.sizes.emit(Model::getOwnedBins(kernel.workload, group))
              .to(i32)),
      counters(kernel, totals, group, /*replicas=*/1) {
  SmallVector<Type> types = Model::getPayload(carried);
  types.insert(types.begin(), e.getI16Type());
  for (auto [number, type] : llvm::enumerate(types)) {
    Buffer::Name name{"send buffers", group, number};
    Column &column = columns.emplace_back(
        Column{kernel.shared.viewAs(name, type), kernel.shared.view(name),
               kernel.scratch.view({"receive buffers", group, number})});
    if (number == 0)
      noKeys = e.emit<vector::BroadcastOp>(column.vectors.getElementType(),
                                           owned * 0x10001);
    for (int64_t turn = 0; turn < turns; ++turn)
      column.received.push_back(
          e.variables(SmallVector<Expr>(column.getWidth(), noKeys)));
  }
  kernel.forEachInBlock(e.i32(keyGroups), [&](Expr keyGroup) {
    columns.front().vectors.store(keyGroup, noKeys);
  });
  kernel.forEachInBlock(e.i32(2), [&](Expr i) { misses.store(i, 0); });
  resetCursors();
}

/// A send buffer's cursors get interleaved places, to avoid bank conflicts.
void Channel::resetCursors() const {
  kernel.forEachInBlock(owners.size * owners.cursors, [&](Expr cursor) {
    cursors.store(cursor, cursor & (owners.cursors - 1));
  });
}

void Channel::addToOutputs(const Update &update) const {
  if (!kernel.workload.onlyCounts())
    return kernel.addToOutputs(update);
  e.when(update.keep,
         [&] { KeySpace(kernel).add(update.bin, update.state.front()); });
}

/// A hot bin overflows its send buffer, and so claims a slot.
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

/// Runs of one key would overflow its send buffer, so a warp that is full of
/// them adds each as a whole.
void Channel::takeRuns(MutableArrayRef<Update> updates, Expr round) const {
  Update run = updates.front();
  for (const Update &update : updates.drop_front())
    run.keep = run.keep & update.keep & (update.bin == run.bin);
  Expr isFull = e.emit<math::CtPopOp>(kernel.ballot(run.keep)) > kWarpSize / 2;
  e.when(isFull, [&] {
    for (const Update &update : updates.drop_front())
      run.state = totals.merge(run.state, update.state);
    addOverflow(mergeInWarp(kernel, totals, run), round);
    metCrowd.set(true);
  });
  for (Update &update : updates)
    update.keep = update.keep & !(isFull & run.keep);
}

Channel::Outlook Channel::lookAhead() const {
  auto isCommon = [&](Expr met) {
    return e.emit<math::CtPopOp>(kernel.ballot(met)) >= Model::kFewestHotLanes;
  };
  Outlook outlook{isCommon(metHot.get() | metCrowd.get()),
                  isCommon(metCrowd.get())};
  metHot.set(false);
  metCrowd.set(false);
  return outlook;
}

/// Adds the keys that have a slot in the cache to it, and drops their updates.
void Channel::takeHot(MutableArrayRef<Update> updates) const {
  auto isHot = llvm::map_to_vector(updates, [&](const Update &update) {
    return overflow.holds(update.bin, salt.get());
  });
  for (size_t i : llvm::seq(updates.size())) {
    Update &update = updates[i];
    e.when(isHot[i] & update.keep, [&] { overflow.add(update, salt.get()); });
    update.keep = update.keep & !isHot[i];
  }
}

void Channel::post(ArrayRef<Update> given, const HeldBins &held, Expr round,
                   const Outlook &outlook) const {
  SmallVector<Update> updates(given);
  if (Expr crowded; columns.size() > 1)
    for (Update &update : updates)
      update = kernel.mergeIfCrowded(held.holdRepeated(update), crowded);

  SmallVector<Variable> keeps;
  for (const Update &update : updates)
    keeps.push_back(e.variable(update.keep));
  auto getLeft = [&] {
    SmallVector<Update> left(updates);
    for (auto [update, keep] : llvm::zip(left, keeps))
      update.keep = keep.get();
    return left;
  };
  auto setLeft = [&](ArrayRef<Update> left) {
    for (auto [update, keep] : llvm::zip(left, keeps))
      keep.set(update.keep);
  };
  Variable anyCold = e.variable(e.boolean(true));
  e.when(outlook.hasHotBins, [&] {
    SmallVector<Update> left = getLeft();
    takeHot(left);
    metHot.set(metHot.get() | (keeps.front().get() ^ left.front().keep));
    setLeft(left);
    if (left.size() > 1 && columns.size() == 1)
      e.when(outlook.hasRuns, [&] {
        takeRuns(left, round);
        setLeft(left);
      });
    anyCold.set(
        llvm::accumulate(getValues(keeps), e.boolean(false), std::bit_or<>()));
  });
  e.when(anyCold.get(), [&] { postCold(getLeft(), round); });
}

void Channel::postCold(ArrayRef<Update> updates, Expr round) const {
  SmallVector<Expr> targets, places, locals;
  for (const Update &update : updates) {
    Expr key = shuffleRuns(update.bin, Model::kShuffleBits);
    Expr row = key.mulHigh(owners.rowReciprocal);
    Expr owner = targets.emplace_back(key / kKeys - row * owners.size);
    Expr cursor = update.keep.select(
        owner * owners.cursors + (thread & (owners.cursors - 1)),
        kernel.getLane() + Model::getCursors(kernel.workload, kernel.variant));
    places.push_back(e.emit<AtomicFetchAddOp>(i32, Scope::Block, owners.cursors,
                                              cursors,
                                              cursor.to(e.getIndexType())));
    locals.push_back(row * kKeys + key % kKeys);
  }

  SmallVector<Update> left(updates);
  Expr anyLeft = e.boolean(false);
  for (size_t i : llvm::seq(left.size())) {
    Update &update = left[i];
    Expr fits = places[i] < owners.sendSize;
    e.when(update.keep & fits, [&] {
      Expr place = targets[i] * owners.sendSize + places[i];
      columns.front().places.store(place, locals[i].to(e.getI16Type()));
      for (auto [column, value] :
           llvm::zip(llvm::drop_begin(columns), update.state))
        column.places.store(place, value);
    });
    update.keep = update.keep & !fits;
    anyLeft = anyLeft | update.keep;
  }
  e.when(anyLeft, [&] {
    metCrowd.set(metCrowd.get() | left.front().keep);
    for (const Update &update : left)
      addOverflow(update, round);
  });
}

/// A block sends as many key groups as it receives.
void Channel::forEachKeyGroup(function_ref<void(size_t, Expr)> body) const {
  Expr used = kernel.threadGroup.isActive.select(
      owners.size * (owners.sendSize / kKeys), 0);
  for (int64_t turn : llvm::seq(turns)) {
    Expr keyGroup = thread + turn * kernel.division.readers;
    e.when(keyGroup < used, [&] { body(turn, keyGroup); });
  }
}

/// The first key group of what a block receives in a round.
Expr Channel::getReceiveBuffer(Expr round, Expr block) const {
  return (round % (2 * Model::kLag) * kernel.grid.blocks.to(i32) + block) *
         keyGroups;
}

Expr Channel::hasKeys(Expr keyGroup) const {
  Expr differences = e.i32(0);
  for (int64_t word : llvm::seq(kKeys / 2))
    differences = differences |
                  (e.emit<vector::ExtractOp>(keyGroup, word) ^ owned * 0x10001);
  return differences != 0;
}

void Channel::send(Expr round) const {
  Expr perOwner = owners.sendSize / kKeys;
  forEachKeyGroup([&](size_t turn, Expr keyGroup) {
    // An empty key group need not be sent to overwrite another empty one.
    Expr keys = columns.front().vectors.load(keyGroup), isUsed = hasKeys(keys);
    Expr bits = wasUsed.get(), buffer = round % (2 * Model::kLag);
    Expr bit = bits.like(1) << (buffer * turns + turn).to(bits.getType());
    wasUsed.set(isUsed.select(bits | bit, bits & (bit ^ -1)));
    e.when(isUsed | ((bits & bit) != 0), [&] {
      Expr owner = (keyGroup * kKeys).mulHigh(owners.sendReciprocal);
      Expr offset = owners.getBlock(owner) * keyGroups +
                    (owners.rank - owner) * perOwner + keyGroup;
      Expr to = getReceiveBuffer(round, e.i32(0)) + offset;
      columns.front().remote.store(to, keys);
      columns.front().vectors.store(keyGroup, noKeys);
      for (const Column &column : llvm::drop_begin(columns))
        for (int64_t width = column.getWidth(), i = 0; i < width; ++i)
          column.remote.store(to * width + i,
                              column.vectors.load(keyGroup * width + i));
    });
  });
  resetCursors();
  renewCache(round);
}

void Channel::receive(Expr round) const {
  Expr buffer = getReceiveBuffer(round, kernel.block.to(i32));
  // Otherwise what was received before would hold its registers all the time.
  for (const Column &column : columns)
    for (ArrayRef<Variable> vectors : column.received)
      for (const Variable &vector : vectors)
        vector.set(noKeys);
  e.when(!round.lessThan(0, /*isSigned=*/true), [&] {
    forEachKeyGroup([&](size_t turn, Expr keyGroup) {
      for (const Column &column : columns)
        for (auto [i, vector] : llvm::enumerate(column.received[turn]))
          vector.set(
              column.remote.load((buffer + keyGroup) * column.getWidth() + i));
    });
  });
}

void Channel::count() const {
  for (int64_t turn : llvm::seq(turns)) {
    auto get = [&](const Column &column, int64_t place) {
      Type type = column.places.getElementType();
      int64_t perVector = kKeys / column.getWidth();
      Expr values = e.emit<vector::BitCastOp>(
          VectorType::get(perVector, type),
          column.received[turn][place / perVector].get());
      return e.emit<vector::ExtractOp>(values, place % perVector);
    };
    Expr isUsed = hasKeys(columns.front().received[turn].front().get());
    e.when(isUsed, [&] {
      for (int64_t place : llvm::seq(kKeys)) {
        Expr local = get(columns.front(), place).to(i32);
        // An empty place goes to the spare counter, which saves a branch.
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
    Expr keyGroup = local / kKeys * owners.size + owners.rank;
    Expr key =
        shuffleRuns(keyGroup * kKeys | local % kKeys, Model::kShuffleBits);
    State state = counters.read(local);
    if (kernel.workload.onlyCounts())
      addToOutputs({group, key, state.front() != 0, state});
    else
      kernel.host.groups[group].mergeUnlessEmpty(key, state);
  });
}

/// Gives each channel its updates of a tile.
static void appendUpdates(Kernel &kernel, const Tile &tile,
                          MutableArrayRef<SmallVector<Update>> channels) {
  Emitter &e = kernel.e;
  if (!kernel.workload.onlyCounts()) {
    for (auto [channel, updates] :
         llvm::zip(channels, kernel.binner.getUpdates(tile)))
      channel.append(updates);
    return;
  }
  for (Expr key : KeySpace(kernel).getKeys(tile, e.i32(kNoBin)))
    channels.front().push_back(
        {0, key, key != kNoBin, {e.i32(1)}, 0, e.i32(-1)});
}

static void exchangeKeys(Kernel &kernel, Reader &reader, Array signals) {
  Emitter &e = kernel.e;
  Type index = e.getIndexType();
  int64_t lag = Model::kLag;
  BlockGroup owners(kernel);
  std::vector<Channel> channels;
  SmallVector<Workload::Group> carried = Model::getChannels(kernel.workload);
  for (auto [number, group] : llvm::enumerate(carried))
    channels.emplace_back(kernel, owners, number, group);
  kernel.syncBlock();

  Expr isSignaller = kernel.thread == kernel.grid.threads - 1;
  auto getSignal = [&](Expr round) {
    return (owners.number * Model::kSignalStride + round % (2 * lag)).to(index);
  };
  auto receive = [&](Expr round) {
    e.when(isSignaller & !round.lessThan(0, /*isSigned=*/true), [&] {
      AwaitOp::create(e, (round / (2 * lag) + 1) * owners.size, signals,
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
    kernel.addToOutputs(update);
  };

  HeldBins held = kernel.holdBins();
  Variable round = e.variable(e.i32(0));
  auto takeRound = [&](ArrayRef<Tile> tiles, Emitter::Body loadNext) {
    count();
    e.when(kernel.threadGroup.isActive, [&] {
      auto outlooks =
          llvm::map_to_vector(channels, std::mem_fn(&Channel::lookAhead));
      SmallVector<SmallVector<Update>> pending(channels.size());
      for (const Tile &tile : tiles) {
        appendUpdates(kernel, tile, pending);
        for (auto [channel, updates, outlook] :
             llvm::zip(channels, pending, outlooks))
          if (updates.size() >= Model::kKeysInFlight || &tile == &tiles.back())
            channel.post(std::exchange(updates, {}), held, round.get(),
                         outlook);
      }
    });
    loadNext();
    receive(round.get() - lag);
    for (const Channel &channel : channels)
      channel.send(round.get());
    kernel.syncBlock();
    e.when(isSignaller,
           [&] { SignalOp::create(e, signals, getSignal(round.get())); });
    round.set(round.get() + 1);
    return e.boolean(true);
  };
  reader.forEachRound(takeRound, /*prefetches=*/true);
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
}

/// Counts what comes in order. Every block then takes as many rounds as the one
/// that has most left.
static void skipOrdered(Kernel &kernel, Reader &reader) {
  Expr own =
      countInOrderTogether(kernel, reader.getStretch()).load(kernel.block);
  reader.moveTo(
      {own, own + kernel.scratch.view({"most left"}).load(kernel.e.index(0))});
}

static void emitBody(Kernel &kernel) {
  Emitter &e = kernel.e;
  Reader reader(kernel.threadGroup);
  kernel.setUpBinner(reader);
  Array signals = kernel.scratch.view({"signals"});
  kernel.forEachInGrid(signals.size(), [&](Expr i) { signals.store(i, 0); });
  if (kernel.variant.get(field::kFollow)) {
    skipOrdered(kernel, reader);
  } else {
    if (kernel.host.overwrite)
      kernel.clearOutputs();
    kernel.syncGrid();
  }
  e.when(reader.getStretch().begin != reader.getStretch().end,
         [&] { exchangeKeys(kernel, reader, signals); });
  kernel.addHeadsAndTails(reader);
}

static LaunchNeeds getNeeds(const Call &call) {
  int64_t most = Model::getMostSlices(call.workload, call.variant) *
                 *call.variant.get(field::kSlice);
  return {{requireAtMost(call.host.keys, most, "bins")},
          /*growsWithBins=*/true};
}

template <>
TierEmitter histo::getEmitter<Tier::Exchange>() {
  return {emitBody, getNeeds};
}
