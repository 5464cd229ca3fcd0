//===- ThreadGroup.cpp - Divide the input among threads -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Reader/ThreadGroup.h"

#include "Planning/Tiers/Common/TierModel.h"

using namespace mlir;
using namespace mlir::histo;

Division::Division(Emitter &e, const Input &input, const Variant &variant,
                   Expr keys)
    : input(input), variant(variant),
      readers(getModel(*variant.tier).getReaders(variant)),
      entriesPerWindow(
          e.index(variant.window.value_or(getEntriesPerBlock(variant)))),
      windows(input.entries.ceilDiv(entriesPerWindow)) {
  if (variant.mapping == Mapping::Rows)
    windows = e.index(1);
  if (getModel(*variant.tier).hasSlices())
    slices = keys.ceilDiv(*variant.get(field::kSlice));
  if (variant.isSliced())
    windows = variant.isFlat() ? slices : windows * slices;
  if (variant.window)
    entriesPerWindow = input.entries.ceilDiv(windows.max(1));
}

void Division::narrowWindows(Expr most) {
  windows = input.entries.ceilDiv(most);
  entriesPerWindow = input.entries.ceilDiv(windows.max(1));
}

/// The loads are counted as if each row were aligned. IREE fixes the grid at
/// compile time, when the arrays' addresses are not known.
Expr Division::getWantedParts() const {
  int64_t perVector = input.layout.getColumnsPerVector();
  Expr columns = input.getColumns();
  Expr loads = input.samples / columns.max(1) *
               (columns / perVector + columns % perVector);
  return (loads * entriesPerWindow).ceilDiv(readers);
}

void Division::setParts(Expr count) {
  parts = count;
  share = input.vectors.ceilDiv(parts * kWarpSize) * kWarpSize;
  blocks = windows * parts;
}

ThreadGroup::ThreadGroup(const ThreadBlock &kernel, const Division &division,
                         Expr block)
    : e(kernel.e), division(division), window(block % division.windows),
      slice(window), firstEntry(e.index(0)), part(block / division.windows),
      entries(e.i32(1)), local(e.i32(0)), firstPoint(e.i32(0)),
      isActive(e.boolean(true)), hasWholeWarps(true) {
  const Variant &variant = division.variant;
  Type i32 = e.getI32Type();
  if (!variant.isFlat() && variant.isSliced()) {
    slice = window % division.slices;
    firstEntry = window / division.slices;
  } else if (!variant.isFlat()) {
    firstEntry = window * division.entriesPerWindow;
  }
  rank = kernel.thread.to(i32);
  size = e.i32(division.readers);
  if (division.readers < *variant.threads) {
    isActive = rank < size;
    rank = isActive.select(rank, kernel.getLane());
  }
  if (variant.isFlat() || variant.mapping == Mapping::Block ||
      variant.mapping == Mapping::Rows)
    return;

  entries = (division.input.entries - firstEntry)
                .min(division.entriesPerWindow)
                .to(i32);
  hasWholeWarps = variant.mapping == Mapping::Warp;
  if (std::optional<int64_t> lanes = variant.window) {
    // If a window has fewer entries than column lanes, the spare lanes read
    // further rows of the same entries.
    Expr across = division.entriesPerWindow.to(i32), lane = rank % *lanes;
    Expr rows = e.i32(*lanes) / across, row = lane / across;
    if (variant.tier == Tier::Shared && division.input.layout.canRotate())
      firstPoint = rank % kWarpSize / *lanes % variant.width.value_or(1);
    isActive = row < rows;
    local = lane % across;
    rank = rank / *lanes * rows + row;
    size = size / *lanes * rows;
  } else {
    size = e.i32(hasWholeWarps ? kWarpSize : 1);
    local = rank / size;
    rank = rank % size;
  }
  isActive = isActive & (local < entries);
}
