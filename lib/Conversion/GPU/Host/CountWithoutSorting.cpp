//===- CountWithoutSorting.cpp - Sorts that only count --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Operands.h"
#include "Planning/Parts/RadixSort.h"
#include "Transforms/GenericBuilder.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOCOUNTWITHOUTSORTINGPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// A histogram with the region of `sort`.
static void emitCounts(Emitter &e, GenericSortOp sort, Value counts) {
  AffineMap noBatch =
      AffineMap::get(StructuredOp(sort).getNumLoops(), 0, e.getContext());
  auto histogram =
      GenericOp::create(e, TypeRange(), sort.getInputs(), sort.getParams(),
                        counts, sort.getMaps(),
                        e.getArrayAttr(e.getAttr<GroupAttr>(
                            noBatch, Combiner::Add, /*numRowDims=*/0)),
                        /*overwrite=*/true, /*deterministic=*/false,
                        /*hint=*/nullptr, /*plan=*/nullptr);
  Region &region = histogram.getRegion();
  e.cloneRegionBefore(sort.getRegion(), region, region.end());
  YieldOp yield = histogram.getStructure().getYield();
  Emitter inside(yield);
  Value one = inside.constant(getUpdateType(counts), 1);
  YieldOp::create(inside, ValueRange(yield.getBins().front()), yield.getKeeps(),
                  ValueRange(one));
  yield.erase();
}

static void emitOffsets(Emitter &e, Value counts, Expr align, Value offsets) {
  GenericBuilder generic(e.getLoc(), /*numLoops=*/1);
  Value count = generic.addInput(counts, 0);
  Emitter inside(generic.b);
  Type type = getUpdateType(offsets);
  Expr padded =
      inside.wrap(count).to(type).roundUp(inside.wrap(align).to(type));
  generic.groups.push_back({{}, {}, /*keep=*/nullptr, {}, {padded}, {}});
  generic.create(&*e.getInsertionPoint(),
                 [&](ValueRange inputs, ValueRange params, ArrayAttr maps) {
                   return GenericScanOp::create(
                       generic.b, TypeRange(), inputs, params, offsets,
                       /*exclusive=*/true, maps, /*plan=*/nullptr);
                 });
}

static void replace(GenericSortOp op) {
  Emitter e(op);
  IndexSpace space(e, op);
  Sorting sorting(op, space);
  auto count = [&] {
    Value counts = op.getCounts();
    if (!counts)
      counts = memref::AllocOp::create(
          e, MemRefType::get(ShapedType::kDynamic, e.getI32Type()),
          Value(sorting.bins));
    emitCounts(e, op, counts);
    if (op.getOffsets())
      emitOffsets(e, counts, sorting.align, op.getOffsets());
  };
  // A sort whose bins are one digit moves no samples, and needs no other scan.
  Expr isQuicker = op.getOffsets() ? sorting.bins > RadixSortShape::kDigits
                                   : e.boolean(true);
  e.when(
      isQuicker, [&] { requireArguments(e, sorting.requirements, count); },
      [&] { e.clone(*op); });
  op.erase();
}

namespace {
struct CountWithoutSortingPass
    : histo::impl::HistoCountWithoutSortingPassBase<CountWithoutSortingPass> {
  void runOnOperation() override {
    if (failed(verifyReadyToLower(getOperation())))
      return signalPassFailure();
    getOperation()->walk([](GenericSortOp op) {
      if (!op.getOrder() && !op.getPosition() && !op.getTileBins() &&
          !op.getPlan())
        replace(op);
    });
  }
};
} // namespace
