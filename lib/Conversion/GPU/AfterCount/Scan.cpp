//===- Scan.cpp - The kernels of histo.scan -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thread scans a short row, and a block a longer one, a tile at a time. If
// there are few long rows, each is cut into parts: one launch sums each part,
// and the next scans it from the sum of the parts before. No block waits for
// another.
//
//===----------------------------------------------------------------------===//

#include "GPU/Device/Scan.h"
#include "Common/IndexSpace.h"
#include "Common/RowScan.h"
#include "GPU/AfterCount/Launches.h"
#include "histo/IR/Chips.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr int64_t kThreads = 512;
/// The longest rows that a thread, and that a block, scans alone.
static constexpr int64_t kThreadColumns = 16, kBlockColumns = 8 * kThreads;
/// So many blocks keep memory busy. A block sums the parts before its own at
/// once, so it is at most `kThreads`.
static constexpr int64_t kBlocks = 512;

namespace {
class ScanLauncher {
public:
  ScanLauncher(ScanOp op, Launches &launches)
      : e(launches.e), scan(e, op), launches(launches) {}

  void emit();

private:
  void launch(StringRef role, Expr blocks,
              function_ref<void(ThreadBlock &, const BlockScan &)> body);
  void scanColumns(ThreadBlock &block, const BlockScan &sum, Expr row,
                   Expr first, Expr end, Expr before);
  void launchInParts(Expr parts, Array totals);

  Emitter &e;
  RowScan scan;
  Launches &launches;
};
} // namespace

void ScanLauncher::launch(
    StringRef role, Expr blocks,
    function_ref<void(ThreadBlock &, const BlockScan &)> body) {
  launches.launch(role, {kThreads, blocks.min(INT32_MAX)}, 1,
                  {{{"sums"}, scan.type, kThreads / kWarpSize}},
                  [&](ThreadBlock &block) {
                    body(block, BlockScan(block, block.shared.view({"sums"})));
                  });
}

void ScanLauncher::scanColumns(ThreadBlock &block, const BlockScan &sum,
                               Expr row, Expr first, Expr end, Expr before) {
  Variable carried = e.variable(before);
  e.loop(first, end, kThreads, [&](Expr start) {
    Expr column = start + block.thread, element = scan.read(row, column);
    block.syncBlock();
    BlockScan::Sums sums = sum(element);
    e.when(column < end, [&] {
      scan.write(row, column, carried.get() + sums.before, element);
    });
    carried.set(carried.get() + sums.total);
  });
}

void ScanLauncher::launchInParts(Expr parts, Array totals) {
  Expr blocks = scan.rows * parts, zero = e.constant(scan.type, 0);
  Expr share = scan.columns.ceilDiv(parts * kThreads) * kThreads;

  launch("sum_parts", blocks, [&](ThreadBlock &block, const BlockScan &sum) {
    Expr row = block.block / parts, first = block.block % parts * share;
    Variable own = e.variable(zero);
    e.loop(first + block.thread, first + share, kThreads,
           [&](Expr column) { own.set(own.get() + scan.read(row, column)); });
    Expr total = sum(own.get()).total;
    e.when(block.thread == 0, [&] { totals.store(block.block, total); });
  });
  launch("scan_parts", blocks, [&](ThreadBlock &block, const BlockScan &sum) {
    Expr row = block.block / parts, part = block.block % parts,
         first = part * share;
    Expr earlier = totals.load(row * parts + block.thread.min(part));
    scanColumns(block, sum, row, first, (first + share).min(scan.columns),
                sum((block.thread < part).select(earlier, zero)).total);
  });
}

void ScanLauncher::emit() {
  auto byThreads = [&] {
    launch("scan_short", scan.rows.ceilDiv(kThreads),
           [&](ThreadBlock &block, const BlockScan &) {
             block.forEachInGrid(scan.rows,
                                 [&](Expr row) { scan.scanInOrder(row); });
           });
  };
  auto byBlocks = [&] {
    launch("scan", scan.rows, [&](ThreadBlock &block, const BlockScan &sum) {
      e.loop(block.block, scan.rows, block.grid.blocks, [&](Expr row) {
        scanColumns(block, sum, row, e.index(0), scan.columns,
                    e.constant(scan.type, 0));
      });
    });
  };
  Expr parts =
      (e.index(kBlocks) / scan.rows.max(1)).min(scan.columns.ceilDiv(kThreads));
  auto byParts = [&] {
    launches.withRooms(
        {{scan.type, e.index(kBlocks)}}, "a scan",
        [&](ArrayRef<Array> rooms) { launchInParts(parts, rooms.front()); });
  };
  Expr isSplit = (scan.columns > kBlockColumns) & (parts > 1);
  requireArguments(e, scan.requirements, [&] {
    e.when(scan.rows != 0, [&] {
      e.when(scan.columns <= kThreadColumns, byThreads,
             [&] { e.when(isSplit, byParts, byBlocks); });
    });
  });
}

void histo::emitOnGpu(ScanOp op, Launches &launches) {
  ScanLauncher(op, launches).emit();
}
