//===- MultiSelect.cpp - Many ranks of keys in memory ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A quickselect that follows all the ranks at once: it partitions the keys
// about a pivot, and the picks with them, and drops any side that has no pick.
// So it takes about 3 steps for each key, and one more for each doubling of the
// picks.
//
//===----------------------------------------------------------------------===//

#include "CPU/MultiSelect.h"

#include "histo/IR/LoweredOps.h"
#include "histo/Planning/CpuTuning.h"

using namespace mlir;
using namespace mlir::histo;

/// Some of the keys, and the picks whose ranks they have. All are indices.
struct MultiSelect::Frame {
  Expr begin, end, firstPick, endPick;
  /// The rank of the least of the keys, and a number that none is below.
  Expr rank, least;

  Expr countPicks() const { return endPick - firstPick; }
  std::array<Expr, 6> getFields() const {
    return {begin, end, firstPick, endPick, rank, least};
  }
  static Frame from(ArrayRef<Expr> fields) {
    return {fields[0], fields[1], fields[2], fields[3], fields[4], fields[5]};
  }
};

static Expr getStride(const Quantiles &quantiles) {
  return quantiles.fractions * 2 + cpu::kApartBytes / sizeof(int32_t);
}

SmallVector<Temporary> MultiSelect::getTemporaries(const Quantiles &quantiles,
                                                   Expr tasks) {
  Expr count = getStride(quantiles) * tasks;
  Type index = quantiles.e.getIndexType();
  return {{index, count}, {index, count}, {quantiles.keys.type, count}};
}

MultiSelect::MultiSelect(const Quantiles &quantiles,
                         ArrayRef<Array> temporaries, Expr task)
    : quantiles(quantiles), e(quantiles.e), picks(temporaries[0]),
      ranks(temporaries[1]), found(temporaries[2]),
      first(getStride(quantiles) * task) {}

Expr MultiSelect::list(const Census &census,
                       function_ref<Expr(Expr, Expr)> isOpen) const {
  Variable count = e.variable(e.index(0));
  auto fail = [&](const Requirement &needed) {
    requireArguments(e, needed, [] {});
  };
  e.loop(0, quantiles.fractions, 1, [&](Expr number) {
    Target target = quantiles.findTarget(census, number, fail);
    for (int64_t side : llvm::seq(1 + quantiles.interpolates)) {
      Expr pick = number * 2 + side, isWanted = !target.isVoid;
      setKey(pick, quantiles.keys.getGreatest());
      e.when(side == 0 ? isWanted : isWanted & target.needsNext, [&] {
        Expr rank = target.rank + side,
             isListed = isOpen ? isOpen(pick, rank) : e.boolean(true);
        picks.store(first + count.get(), pick);
        ranks.store(first + count.get(), rank);
        count.set(count.get() + isListed.to(e.getIndexType()));
      });
    }
  });
  return count.get();
}

void MultiSelect::changeRanks(Expr count,
                              function_ref<Expr(Expr)> change) const {
  e.loop(first, first + count, 1,
         [&](Expr i) { ranks.store(i, change(ranks.load(i))); });
}

/// Moves what `goesFirst` to the front of the `arrays`, and returns where the
/// rest starts. It has no branch to mispredict.
static Expr partition(Emitter &e, ArrayRef<Array> arrays, Expr begin, Expr end,
                      function_ref<Expr(ArrayRef<Expr>)> goesFirst) {
  Variable rest = e.variable(begin);
  e.loop(begin, end, 1, [&](Expr i) {
    SmallVector<Expr, 2> moved;
    for (const Array &array : arrays) {
      moved.push_back(array.load(i));
      array.store(i, array.load(rest.get()));
      array.store(rest.get(), moved.back());
    }
    rest.set(rest.get() + goesFirst(moved).to(e.getIndexType()));
  });
  return rest.get();
}

/// The median of three keys, whose places are hashed so that no order of the
/// keys makes it a poor one time after time.
Expr MultiSelect::choosePivot(const KeyBuffer &buffer,
                              const Frame &frame) const {
  constexpr auto multiplier = static_cast<int64_t>(0x9e3779b97f4a7c15);
  Type i64 = e.getI64Type();
  Expr size = (frame.end - frame.begin).to(i64),
       hash = size + frame.least.to(i64);
  SmallVector<Expr, 3> keys;
  while (keys.size() < 3) {
    hash = (hash ^ hash >> 32) * multiplier;
    keys.push_back(buffer.keys.load(frame.begin +
                                    hash.mulHigh(size).to(e.getIndexType())));
  }
  return keys[0].min(keys[1]).max(keys[0].max(keys[1]).min(keys[2]));
}

/// A key's place is the number of lower ones. Ties leave holes after it.
void MultiSelect::sortLeaf(const KeyBuffer &buffer, const Frame &frame) const {
  Type type = quantiles.keys.type;
  auto makeArray = [&] { return e.localArray(cpu::kLeafKeys, type); };
  Array keys = makeArray(), below = makeArray(), sorted = makeArray();
  Expr size = frame.end - frame.begin, lanes = e.index(cpu::kLeafKeys);
  e.loop(0, lanes, 1, [&](Expr i) {
    keys.store(i, buffer.keys.load(frame.begin + i.min(size - 1)));
    below.store(i, 0);
    sorted.store(i, 0);
  });
  e.loop(frame.begin, frame.end, 1, [&](Expr other) {
    Expr key = buffer.keys.load(other);
    e.loop(0, lanes, 1, [&](Expr i) {
      below.store(i, below.load(i) + (key < keys.load(i)).to(type));
    });
  });
  e.loop(0, lanes, 1,
         [&](Expr i) { sorted.store(below.load(i), keys.load(i)); });
  Variable latest = e.variable(e.constant(type, 0));
  e.loop(0, lanes, 1, [&](Expr i) {
    latest.set(latest.get().max(sorted.load(i)));
    sorted.store(i, latest.get());
  });
  e.loop(frame.firstPick, frame.endPick, 1, [&](Expr i) {
    setKey(picks.load(i), sorted.load(ranks.load(i) - frame.rank));
  });
}

/// The first frame gets the keys below a pivot. If there can be none, it gets
/// those that equal the pivot, which settles its picks. So ties cost no more
/// than other keys.
std::pair<MultiSelect::Frame, MultiSelect::Frame>
MultiSelect::split(const KeyBuffer &buffer, const Frame &frame) const {
  Type index = e.getIndexType();
  Expr pivot = choosePivot(buffer, frame),
       isLeast = pivot.to(index) == frame.least,
       limit = isLeast.select(pivot, pivot - 1);
  SmallVector<Array, 2> arrays{buffer.keys};
  if (quantiles.isWeighted)
    arrays.push_back(buffer.masses);
  Variable mass = e.variable(e.index(0));
  Expr middle =
      partition(e, arrays, frame.begin, frame.end, [&](ArrayRef<Expr> moved) {
        Expr isLow = moved.front() <= limit;
        if (quantiles.isWeighted)
          mass.set(mass.get() + isLow.select(moved.back().to(index), 0));
        return isLow;
      });
  Expr rank =
      frame.rank + (quantiles.isWeighted ? mass.get() : middle - frame.begin);
  Expr middlePick =
      partition(e, {ranks, picks}, frame.firstPick, frame.endPick,
                [&](ArrayRef<Expr> moved) { return moved.front() < rank; });
  Expr settled = isLeast.select(middlePick, frame.firstPick);
  e.loop(frame.firstPick, settled, 1,
         [&](Expr i) { setKey(picks.load(i), pivot); });
  return {
      {frame.begin, middle, settled, middlePick, frame.rank, frame.least},
      {middle, frame.end, middlePick, frame.endPick, rank, pivot.to(index)}};
}

void MultiSelect::select(const KeyBuffer &buffer, Expr count) const {
  // The side with fewer picks goes first, so each frame that waits halves them.
  constexpr int64_t deepest = 64;
  Expr zero = e.index(0);
  auto whole = Frame{buffer.begin, buffer.end, first, first + count, zero, zero}
                   .getFields();
  Array stack = e.localArray({deepest, whole.size()}, e.getIndexType());
  Variable depth = e.variable(zero);
  auto pushIfOpen = [&](ArrayRef<Expr> fields) {
    for (auto [number, field] : llvm::enumerate(fields))
      stack.store({depth.get(), e.index(number)}, field);
    depth.set(depth.get() +
              (Frame::from(fields).countPicks() != 0).to(zero.getType()));
  };
  auto takeFrame = [&] {
    depth.set(depth.get() - 1);
    Frame frame = Frame::from(
        llvm::map_to_vector(llvm::seq(whole.size()), [&](size_t field) {
          return stack.load({depth.get(), e.index(field)});
        }));
    Expr size = frame.end - frame.begin;
    auto divide = [&] {
      auto [low, high] = split(buffer, frame);
      Expr isLowFirst = low.countPicks() < high.countPicks();
      for (Expr takesHigh : {isLowFirst, !isLowFirst}) {
        SmallVector<Expr> fields;
        for (auto [ofHigh, ofLow] :
             llvm::zip(high.getFields(), low.getFields()))
          fields.push_back(takesHigh.select(ofHigh, ofLow));
        pushIfOpen(fields);
      }
      e.when(size >= cpu::kPollSteps,
             [&] { depth.set(e.emit<PollOp>().select(zero, depth.get())); });
    };
    e.when(
        quantiles.isWeighted ? e.boolean(false) : size <= cpu::kLeafKeys,
        [&] { sortLeaf(buffer, frame); }, divide);
  };
  pushIfOpen(whole);
  e.loopWhile([&] { return depth.get() != 0; }, takeFrame);
}

void MultiSelect::write(const Census &census, SampleReader read) const {
  e.loop(0, quantiles.fractions, 1, [&](Expr number) {
    Target target =
        quantiles.findTarget(census, number, [](const Requirement &) {});
    Expr key = found.load(first + number * 2);
    if (!quantiles.locates)
      return quantiles.write(
          target, key,
          quantiles.interpolates ? found.load(first + number * 2 + 1) : key);
    Variable place = e.variable(e.index(0));
    e.loopWhile(
        [&] {
          Keyed sample = quantiles.getKeyed(read(place.get()));
          return (place.get() + 1 < quantiles.length) &
                 !(sample.keep & (sample.key == key));
        },
        [&] { place.set(place.get() + 1); });
    quantiles.writePlace(target, place.get());
  });
}
