//===- TakeRows.cpp - Row scatters as histo.segment -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Raising makes a scatter of rows into a histogram for each column, between two
// transposes. That reads each id once for each column, and writes across rows.
//
//===----------------------------------------------------------------------===//

#include "Arrays.h"
#include "GenericBuilder.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTAKEROWSPASS
#include "histo/TransformPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// The input that `element` is read from along exactly these loops, or null.
static Value findInput(GenericOp op, Value element, ArrayRef<unsigned> loops) {
  auto argument = dyn_cast<BlockArgument>(element);
  if (!argument || argument.getOwner() != op.getBody())
    return nullptr;
  unsigned number = argument.getArgNumber();
  return cast<AffineMapAttr>(op.getMaps()[number]).getValue() ==
                 AffineMap::getMultiDimMapWithTargets(2, loops, op.getContext())
             ? op.getInputs()[number]
             : nullptr;
}

/// An id for each row, or null if a bin depends on more than its row.
static Value getIds(GenericOp op, Value rows, unsigned rowLoop) {
  Value bin = op.getYield().getBins().front().front(),
        keep = op.getYield().getKeeps().front();
  if (auto cast = bin.getDefiningOp<arith::IndexCastOp>();
      cast && matchPattern(keep, m_One()))
    if (Value ids = findInput(op, cast.getIn(), rowLoop);
        ids && !isUnsignedElement(getElementTypeOrSelf(ids)))
      return ids;

  GenericBuilder generic(op.getLoc(), 1);
  IRMapping values;
  for (BlockArgument argument : op.getSampleArguments())
    if (Value input = findInput(op, argument, rowLoop))
      values.map(argument, generic.addInput(input, 0));
  auto isKnown = [&](Value value) {
    return values.contains(value) || value.getParentBlock() != op.getBody();
  };
  for (Operation &scalar : op.getBody()->without_terminator())
    if (!isa<EntryOp>(scalar) && scalar.getNumRegions() == 0 &&
        llvm::all_of(scalar.getOperands(), isKnown))
      generic.b.clone(scalar, values);
  if (!isKnown(bin) || !isKnown(keep))
    return nullptr;

  // A row that is dropped keeps the maximum's identity, which is negative.
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value ids = tensor::EmptyOp::create(b, getSize(b, rows, 0), b.getI64Type());
  Value id = arith::IndexCastOp::create(generic.b, b.getI64Type(),
                                        values.lookupOrDefault(bin));
  generic.groups.push_back(
      {{0}, {}, values.lookupOrDefault(keep), {ids}, {id}, {Combiner::Max}});
  GenericOp binning = generic.create(op);
  binning.setOverwrite(true);
  return binning.getResult(0);
}

static void take(GenericOp op) {
  if (op.getNumResults() != 1 || !op->hasOneUse() || op.getNumLoops() != 2 ||
      op.getPlan() || !op.getParams().empty())
    return;
  auto after = dyn_cast<linalg::TransposeOp>(*op->user_begin());
  auto before = op.getOutputs().front().getDefiningOp<linalg::TransposeOp>();
  OutputGroup group = op.getOutputGroups().front();
  auto swaps = [](linalg::TransposeOp transpose) {
    return transpose && transpose.getPermutation() == ArrayRef<int64_t>{1, 0};
  };
  if (!swaps(after) || after.getInput() != op.getResult(0) ||
      !(op.getOverwrite() || swaps(before)) || group.getNumBatchDims() != 1)
    return;

  unsigned column = group.batchMap.getDimPosition(0), row = 1 - column;
  Value update = op.getYield().getUpdates().front().front();
  if (auto widening = update.getDefiningOp<arith::ExtFOp>())
    update = widening.getIn();
  Value rows = findInput(op, update, {row, column}),
        ids = rows ? getIds(op, rows, row) : nullptr;
  if (!ids)
    return;

  ImplicitLocOpBuilder b(op.getLoc(), after);
  Value output = after.getInit();
  if (!op.getOverwrite())
    output = linalg::CopyOp::create(b, before.getInput(), output).getResult(0);
  after->replaceAllUsesWith(SegmentOp::create(
      b, output.getType(), group.combiners.front(), rows, ids, output,
      op.getOverwrite(), op.getDeterministic(), /*plan=*/nullptr));
}

namespace {
struct TakeRowsPass : histo::impl::HistoTakeRowsPassBase<TakeRowsPass> {
  void runOnOperation() override { getOperation()->walk(take); }
};
} // namespace
