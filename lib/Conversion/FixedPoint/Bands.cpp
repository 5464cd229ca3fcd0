//===- Bands.cpp - Sums that outgrow scratch memory -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A band is a run of an output's elements in row-major order. Each band is a
// sum of its own, and no bin is in two, so the bits do not depend on the bands:
//
//   for each band:
//     view the band of the outputs, and its batch entries of the inputs
//     run the op on those views, with bins counted from the band's first
//     give back the scratch memory
//
// With room for all, the loops take one turn.
//
//===----------------------------------------------------------------------===//

#include "FixedPoint/Bands.h"

#include "Common/IndexSpace.h"
#include "histo/IR/Combiners.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

/// The largest exponent, and two digits.
static constexpr int64_t kSumBytes = sizeof(int32_t) + 2 * sizeof(int64_t);
/// Each of an output's three temporaries is aligned to 16 bytes.
static constexpr int64_t kPaddingPerOutput = int64_t{3} * 16;

/// The temporaries for one element of each of the group's outputs.
static int64_t getBytesPerElement(const OutputGroup &group) {
  int64_t bytes = 0;
  for (auto [output, combiner] : llvm::zip(group.outputs, group.combiners))
    bytes += isFloatSum(output, combiner)
                 ? kSumBytes
                 : getStorageBytes(getElementTypeOrSelf(output));
  return bytes;
}

/// Emits the bytes that the op's temporaries can have, beside the `held` ones.
static Expr getFreeBytes(GenericOp op, Expr held, int64_t limit) {
  Expr taken = held + kPaddingPerOutput * op.getOutputs().size();
  return taken.max(limit) - taken;
}

namespace {
/// The inner dimensions of a group's outputs that are never cut. They take at
/// most half of the limit, since other temporaries may be held too.
struct Whole {
  Whole(const OutputGroup &group, int64_t limit)
      : bytes(getBytesPerElement(group)) {
    auto shape = cast<ShapedType>(group.outputs.front().getType()).getShape();
    while (!shape.empty() && ShapedType::isStatic(shape.back()) &&
           shape.back() <= limit / 2 / bytes)
      bytes *= std::max<int64_t>(shape.consume_back(), 1);
    numOuter = shape.size();
  }

  int64_t bytes;
  size_t numOuter;
};

/// Where a band lies in one of the outer dimensions.
struct Span {
  Expr start, size;
};
} // namespace

/// A view of `array` in which `spans[dim]` is taken, for those that are set.
static Value slice(Emitter &e, Value array, ArrayRef<const Span *> spans) {
  if (llvm::count(spans, nullptr) == static_cast<int64_t>(spans.size()))
    return array;
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(e, e.getLoc(), array),
                            starts(sizes.size(), e.getIndexAttr(0)),
                            steps(sizes.size(), e.getIndexAttr(1));
  for (auto [span, start, size] : llvm::zip(spans, starts, sizes))
    if (span)
      start = Value(span->start), size = Value(span->size);
  return memref::SubViewOp::create(e, array, starts, sizes, steps);
}

/// Emits a copy of an op of one group, for a band of its outputs.
static GenericOp emitBand(Emitter &e, GenericOp op, ArrayRef<Span> band) {
  OutputGroup group = op.getOutputGroups().front();
  unsigned batchDims = group.getNumBatchDims();
  SmallVector<const Span *> spans(llvm::make_pointer_range(band));
  SmallVector<const Span *> ofLoop(op.getStructure().getNumLoops());
  Expr firstEntry = e.index(0);
  for (unsigned dim : llvm::seq(batchDims)) {
    unsigned outputDim = group.getOutputDim(dim);
    firstEntry = firstEntry * Array(e, group.outputs.front()).size(outputDim);
    if (outputDim < band.size()) {
      firstEntry = firstEntry + band[outputDim].start;
      ofLoop[group.batchMap.getDimPosition(dim)] = spans[outputDim];
    }
  }
  SmallVector<Value> inputs, outputs;
  for (auto [input, map] :
       llvm::zip(op.getInputs(), op.getMaps().getAsValueRange<AffineMapAttr>()))
    inputs.push_back(
        slice(e, input, applyPermutationMap(map, ArrayRef(ofLoop))));
  for (Value output : group.outputs)
    outputs.push_back(slice(e, output, spans));

  auto copy = cast<GenericOp>(e.clone(*op));
  copy.getInputsMutable().assign(inputs);
  copy.getOutputsMutable().assign(outputs);

  OpBuilder::InsertionGuard guard(e);
  for (EntryOp entry : llvm::to_vector(copy.getOps<EntryOp>())) {
    e.setInsertionPoint(entry);
    entry.replaceAllUsesWith(Value(e.emit<EntryOp>(0) + firstEntry));
    entry.erase();
  }
  // A bin before the band wraps round, and is dropped like one after it.
  YieldOp yield = copy.getStructure().getYield();
  e.setInsertionPoint(yield);
  for (auto [dim, bin] : llvm::enumerate(
           yield->getOpOperands().take_front(group.getBinShape().size())))
    if (size_t outputDim = group.getFirstBinDim() + dim;
        outputDim < band.size())
      bin.set(e.wrap(bin.get()) - band[outputDim].start);
  return copy;
}

static GenericOp divideGroup(GenericOp op, int64_t limit) {
  OutputGroup group = op.getOutputGroups().front();
  Whole whole(group, limit);
  if (whole.numOuter == 0 || !group.hasFloatSum())
    return op;

  Emitter e(op);
  GenericOp copy;
  requireArguments(e, IndexSpace(e, op).requirements, [&] {
    SmallVector<Expr> sizes = Array(e, group.outputs.front()).getShape();
    SmallVector<Expr> steps(whole.numOuter), counts(whole.numOuter);
    Expr held = e.emit<HeldScratchOp>();
    // Rows leave half of it for sorting them.
    Expr free = getFreeBytes(op, held, limit) /
                (whole.bytes * (group.numRowDims != 0 ? 2 : 1));
    for (size_t dim : llvm::reverse(llvm::seq(whole.numOuter))) {
      steps[dim] = sizes[dim].min(free).max(1);
      free = free / steps[dim];
      // An empty output has a band too, which checks the other arguments.
      counts[dim] = sizes[dim].ceilDiv(steps[dim]).max(1);
    }
    e.loopNest(counts, [&](ArrayRef<Expr> numbers) {
      SmallVector<Span> band;
      for (auto [number, step, size] : llvm::zip(numbers, steps, sizes)) {
        Expr start = number * step;
        band.push_back({start, (size - start).min(step)});
      }
      copy = emitBand(e, op, band);
      RewindScratchOp::create(e, held);
    });
  });
  op.erase();
  return copy;
}

/// An op for each group, before `op`; or none, if the groups need each other.
static SmallVector<GenericOp> separateGroups(GenericOp op) {
  IRRewriter rewriter(op);
  SmallVector<GenericOp> separate;
  unsigned first = 0;
  for (const OutputGroup &group : op.getOutputGroups()) {
    rewriter.setInsertionPoint(op);
    auto copy = cast<GenericOp>(rewriter.clone(*op));
    FailureOr<GenericOp> alone = keepOutputs(rewriter, copy, [&](unsigned i) {
      return i >= first && i < first + group.outputs.size();
    });
    first += group.outputs.size();
    separate.push_back(alone.value_or(copy));
    if (failed(alone)) {
      for (GenericOp unused : separate)
        unused.erase();
      return {};
    }
  }
  return separate;
}

SmallVector<GenericOp> histo::divideIntoBands(GenericOp op, int64_t limit) {
  SmallVector<OutputGroup> groups = op.getOutputGroups();
  if (groups.size() == 1)
    return {divideGroup(op, limit)};
  if (llvm::all_of(groups, [&](const OutputGroup &group) {
        return Whole(group, limit / static_cast<int64_t>(groups.size()))
                   .numOuter == 0;
      }))
    return {op};
  SmallVector<GenericOp> ops = separateGroups(op);
  if (ops.empty())
    return {op};

  // The groups share their passes over the input for as long as they fit.
  Emitter e(ops.front());
  Expr bytes = e.index(0);
  for (const OutputGroup &group : groups)
    bytes = bytes + Array(e, group.outputs.front()).countElements() *
                        getBytesPerElement(group);
  Expr held = e.emit<HeldScratchOp>();
  auto fits = scf::IfOp::create(e, bytes <= getFreeBytes(op, held, limit),
                                /*withElseRegion=*/true);
  op->moveBefore(fits.thenYield());
  e.setInsertionPoint(fits.elseYield());
  for (GenericOp &alone : ops) {
    alone->moveBefore(RewindScratchOp::create(e, held));
    alone = divideGroup(alone, limit);
  }
  ops.push_back(op);
  return ops;
}
