//===- Segment.cpp - The plans of histo.segment ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A sum of f32 drifts once it has taken a few hundred addends, one by one. So
// sorted rows are summed in a tree of such short sums, and other rows in f64.
//
//===----------------------------------------------------------------------===//

#include "Common/IndexSpace.h"
#include "GPU/AfterCount/FoldKernels.h"
#include "Planning/Tuning.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// Sorting pays from this width, and for this many elements in all.
static constexpr int64_t kSortedWidth = 16, kSortedElements = 1 << 21;
/// Totals in shared memory are worth it for so many rows of each bin.
static constexpr int64_t kSharedRowsPerBin = 64;
/// A part of the sorted rows gets partial sums of its own; see `Parts`. There
/// is one for every kShortestPart rows, up to kMostParts.
static constexpr int64_t kMostParts = 64, kShortestPart = 1024;
/// Fewer rows than this are not worth a copy of the output in f64.
static constexpr int64_t kWideRows = 4096;

namespace {
class GpuFolder : public RowFolder {
public:
  GpuFolder(Launches &launches, const Rows &rows,
            function_ref<void(const Fold &)> run)
      : launches(launches), rows(rows), run(run) {}

  void fold(const Fold &fold) override { run(fold); }
  void withRooms(ArrayRef<Room> rooms, RoomUser use) override {
    launches.withRooms(rooms, "a deterministic sum", use);
  }
  void forEachTotal(function_ref<void(Expr, Expr)> body) override {
    launches.forEach("finish_rows", rows.bins * rows.width, [&](Expr total) {
      body(total / rows.width, total % rows.width);
    });
  }

private:
  Launches &launches;
  const Rows &rows;
  function_ref<void(const Fold &)> run;
};
} // namespace

static Expr countParts(const Rows &rows) {
  return rows.count.ceilDiv(kShortestPart).min(kMostParts).max(1);
}

static Room getPartsRoom(const Rows &rows) {
  return {rows.e.getF32Type(), countParts(rows) * rows.width};
}

static void gather(Launches &launches, const Rows &rows, const Fold &fold,
                   const SortedIds &sorted) {
  FoldKernels kernels(launches, rows, fold);
  if (!fold.totals.front().isF32Sum())
    return kernels.gather(sorted);
  Expr parts = countParts(rows);
  launches.withRooms(getPartsRoom(rows), "a sort", [&](ArrayRef<Array> rooms) {
    kernels.gatherInParts(sorted,
                          {parts, rows.count.ceilDiv(parts).max(1), rooms[0]});
  });
}

static void scatter(Launches &launches, const Rows &rows, Fold fold,
                    bool isShared) {
  fold.totals.front().isWide = true;
  FoldKernels(launches, rows, fold).scatter(isShared);
}

/// Sums the rows in a copy of the output in f64, and then rounds that.
static void scatterWide(Launches &launches, const Rows &rows, const Fold &fold,
                        Array sums) {
  Fold wide = fold;
  wide.role = "wide_rows";
  wide.outputs = {rows.viewTotals(sums)};
  wide.overwrites = true;
  scatter(launches, rows, wide, /*isShared=*/false);
  launches.forEach("round_rows", rows.bins * rows.width, [&](Expr total) {
    Expr bin = total / rows.width, column = total % rows.width,
         sum = sums.load(total);
    if (!fold.overwrites)
      sum = sum + rows.output.load(bin, column).to(sum.getType());
    rows.output.store(bin, column, sum);
  });
}

static void addAtomically(Launches &launches, const Rows &rows,
                          const Fold &fold) {
  Emitter &e = launches.e;
  auto toOutput = [&] { scatter(launches, rows, fold, /*isShared=*/false); };
  if (!fold.totals.front().isF32Sum())
    return toOutput();
  StringRef what = "the sums in f64";
  Room sums{e.getF64Type(), rows.bins * rows.width};
  Expr isWide =
      rows.count >= (rows.bins * tuning::kWideSamplesPerBin).max(kWideRows);
  for (const Requirement &requirement : launches.requireRooms(sums, what))
    isWide = isWide & requirement.holds;
  auto toCopy = [&] {
    launches.withRooms(sums, what, [&](ArrayRef<Array> rooms) {
      scatterWide(launches, rows, fold, rooms[0]);
    });
  };
  e.when(isWide, toCopy, toOutput);
}

void histo::emitOnGpu(SegmentOp op, Launches &launches) {
  Emitter &e = launches.e;
  Rows rows(e, op);
  auto run = [&](function_ref<void(const Fold &)> body) {
    GpuFolder folder(launches, rows, body);
    rows.emit(folder);
  };
  RadixSort sort(launches, rows.ids, rows.bins.max(1));
  auto bySorting = [&] {
    sort.sort(sort.hasFewSamples(), [&](const SortedIds &sorted) {
      run([&](const Fold &fold) { gather(launches, rows, fold, sorted); });
    });
  };
  auto inSharedMemory = [&] {
    run([&](const Fold &fold) {
      scatter(launches, rows, fold, /*isShared=*/true);
    });
  };
  auto byAtomics = [&] {
    run([&](const Fold &fold) { addAtomically(launches, rows, fold); });
  };

  bool isExact = sumsInFixedPoint(op);
  Total total{op.getCombiner(),
              isExact ? e.getI64Type()
                      : op.getOutput().getType().getElementType(),
              /*isCount=*/false, /*isWide=*/true};
  int64_t cells = FoldKernels::getSharedCells(
      launches.target, SmallVector<Total>(isExact ? 2 : 1, total));
  SmallVector<Room> sortRooms = sort.getRooms();
  if (total.isF32Sum())
    sortRooms.push_back(getPartsRoom(rows));
  SmallVector<Requirement> sortNeeds =
      launches.requireRooms(sortRooms, "a sort");
  sortNeeds.push_back({rows.count <= kMaxBins, "there are over 2^31 - 1 rows"});
  requireArguments(e, rows.requirements, [&] {
    e.when(rows.bins * rows.width != 0, [&] {
      launches.choose(
          {{"gather",
            "sort the ids, and combine each run of rows in registers",
            sortNeeds,
            {{rows.width >= kSortedWidth,
              llvm::formatv("a row has fewer than {0} elements", kSortedWidth)},
             {rows.count * rows.width >= kSortedElements,
              "there is too little input to repay a sort"}},
            bySorting},
           {"shared",
            "each block has the totals in shared memory",
            {{rows.bins * rows.width <= cells,
              llvm::formatv("there are over {0} totals", cells)}},
            {{rows.count >= rows.bins * kSharedRowsPerBin,
              "there are too few rows for each bin"}},
            inSharedMemory},
           {"atomics",
            "atomics on the output, behind a cache of frequent bins",
            {},
            {},
            byAtomics}},
          getForcedPlan(op));
    });
  });
}
