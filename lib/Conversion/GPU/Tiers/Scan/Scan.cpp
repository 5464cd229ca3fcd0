//===- Scan.cpp - The scan tier -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A thread scans a short row, and a block a longer one, a tile at a time. If
// there are few long rows, each is cut into parts: one launch sums each part,
// and the next scans it, starting from the sum of the parts before it. No block
// waits for another.
//
//===----------------------------------------------------------------------===//

#include "GPU/Tiers/Scan/Scan.h"

#include "GPU/Device/Scan.h"
#include "Planning/Tiers/Scan.h"

using namespace mlir;
using namespace mlir::histo;

void histo::scanInBlocks(Launcher &launcher, StringRef role, int64_t threads,
                         const RowsToScan &scan, Expr parts, Array partSums) {
  Emitter &e = launcher.e;
  Expr zero = e.constant(scan.type, 0), allParts = scan.rows * parts,
       share = scan.columns.ceilDiv(parts).roundUp(threads);
  using PartBody =
      function_ref<void(Kernel &, const BlockScan &, Expr row, Expr part)>;
  auto launchForParts = [&](const std::string &name, PartBody body) {
    Step step{name,
              {threads, allParts.min(INT32_MAX)},
              ScanModel::getWarpSums(scan.type, threads)};
    step.readsInput = scan.readsInput;
    launcher.launch(step, [&](Kernel &kernel) {
      BlockScan sum(kernel, kernel.shared.view({"sums"}));
      e.loop(kernel.block, allParts, kernel.grid.blocks, [&](Expr number) {
        body(kernel, sum, number / parts, number % parts);
      });
    });
  };

  auto sumPart = [&](Kernel &kernel, const BlockScan &sum, Expr row,
                     Expr part) {
    Variable own = e.variable(zero);
    e.loop(part * share + kernel.thread, (part + 1) * share, threads,
           [&](Expr column) {
             own.set(own.get() + scan.read(kernel, row, column));
           });
    kernel.syncBlock();
    Expr total = sum(own.get()).total;
    e.when(kernel.thread == 0,
           [&] { partSums.store(row * parts + part, total); });
  };
  if (Value(partSums))
    e.when(parts > 1, [&] { launchForParts((role + "_sums").str(), sumPart); });

  launchForParts(role.str(), [&](Kernel &kernel, const BlockScan &sum, Expr row,
                                 Expr part) {
    Variable carried = e.variable(zero);
    if (Value(partSums)) {
      Expr earlier = e.valueIf(
          kernel.thread < part,
          [&] { return partSums.load(row * parts + kernel.thread); }, zero);
      kernel.syncBlock();
      carried.set(sum(earlier).total);
    }
    Expr end = ((part + 1) * share).min(scan.columns);
    e.loop(part * share, end, threads, [&](Expr tile) {
      Expr column = tile + kernel.thread,
           addend = scan.read(kernel, row, column);
      kernel.syncBlock();
      BlockScan::Sums sums = sum(addend);
      e.when(column < end, [&] {
        scan.write(row, column, carried.get() + sums.before, addend);
      });
      carried.set(carried.get() + sums.total);
    });
  });
}

static void emitLaunches(Launcher &launcher) {
  const Input &input = launcher.call.input;
  const RowScan &scan = *launcher.call.host.scan;
  int64_t threads = *launcher.variant.threads;
  if (launcher.variant.mapping == Mapping::Thread) {
    Grid grid{threads, input.entries.ceilDiv(threads).min(INT32_MAX)};
    return launcher.launch(
        {"scan_thread", grid, {}, 1, /*readsInput=*/true}, [&](Kernel &kernel) {
          kernel.forEachInGrid(input.entries, [&](Expr entry) {
            scan.scanInOrder(
                [&](Expr column) { return kernel.read(entry, column); },
                input.getNumber(entry));
          });
        });
  }
  auto read = [&](Kernel &kernel, Expr entry, Expr column) {
    return scan.read([&](Expr inside) { return kernel.read(entry, inside); },
                     column);
  };
  auto write = [&](Expr entry, Expr column, Expr before, Expr addend) {
    scan.write(input.getNumber(entry), column, before, addend);
  };
  scanInBlocks(launcher, "scan_block", threads,
               {scan.type, input.entries, scan.output.columns, read, write,
                /*readsInput=*/true},
               launcher.getDivision().parts,
               ScanModel::sharesRows(launcher.variant)
                   ? launcher.getScratch({"part sums"})
                   : Array());
}

template <>
TierEmitter histo::getEmitter<Tier::Scan>() {
  return {nullptr, nullptr, emitLaunches};
}
