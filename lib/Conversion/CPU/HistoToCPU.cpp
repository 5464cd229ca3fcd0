//===- HistoToCPU.cpp - Lower histo.generic for a CPU ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "histo/Conversion/Passes.h"
#include "histo/Planning/CpuTuning.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTOLOOPSPASS
#define GEN_PASS_DEF_HISTOTOTHREADSPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static Variant withMapping(Mapping mapping) {
  Variant variant;
  variant.mapping = mapping;
  return variant;
}

/// Tasks that split a dimension share no totals if the batch indexes it. That
/// would not hold for a dimension in which the entries repeat.
Samples::Samples(const Operands &operands, Mapping mapping)
    : operands(operands),
      layout(operands.op, withMapping(mapping), /*mayCycle=*/false),
      input(operands.space.e, operands.op, layout, operands.space.sizes) {}

Contribution Samples::read(Expr entry, Expr sample) const {
  auto onFault = [&](const Requirement &requirement) {
    requireArguments(operands.space.e, requirement, [] {});
  };
  return operands.binner.evaluate(input.load(entry, sample), onFault).front();
}

void Samples::prefetch(const Input::Row &row, Expr column,
                       int64_t count) const {
  Emitter &e = operands.space.e;
  for (auto [source, stream, start] :
       llvm::zip(input.layout.sources, input.streams, row.starts)) {
    if (source.access != Source::Contiguous && source.access != Source::Strided)
      continue;
    Array elements = stream.view.elements;
    int64_t width = source.elementBytes, length = count * source.lanes;
    Expr ahead = start + column * stream.strides.front();
    ahead = ahead + cpu::kPrefetchBytes / width;
    e.when(ahead + length <= elements.size(), [&] {
      for (int64_t at = 0; at < length; at += cpu::kLineBytes / width)
        memref::PrefetchOp::create(e, elements, Value(ahead + at),
                                   /*isWrite=*/false, /*localityHint=*/3,
                                   /*isDataCache=*/true);
    });
  }
}

static void emitWork(const Operands &operands, const Workers &workers) {
  Emitter &e = workers.e;
  if (operands.quantiles)
    return selectQuantiles(operands, workers);
  if (operands.sorting)
    return sortByBin(operands, workers);
  if (operands.scan) {
    Samples samples(operands, Mapping::Thread);
    return e.loop(0, samples.input.entries, 1, [&](Expr entry) {
      operands.scan->scanInOrder(
          [&](Expr column) { return samples.read(entry, column); },
          samples.input.getNumber(entry));
    });
  }

  auto histogram = cast<GenericOp>(*operands.op);
  // Rows may have no bins, and then nothing can be looked up by a bin.
  Expr keys = e.index(0);
  for (unsigned group : llvm::seq(histogram.getGroups().size()))
    keys = keys + operands.binner.getShape(group).keys;
  e.when(keys != 0, [&] {
    if (!workers.areThreads && !histogram.hasHalfOutput())
      countInLoops(operands, /*polls=*/false);
    else if (operands.op.combinesRows())
      combineRows(operands, workers);
    else
      countInThreads(operands);
  });
}

static LogicalResult lowerAll(Operation *root, bool inThreads) {
  if (failed(verifyReadyToLower(root)))
    return failure();
  WalkResult result = root->walk([&](StructuredOp op) -> WalkResult {
    if (auto histogram = dyn_cast<GenericOp>(*op);
        histogram && histogram.getDeterministic())
      return op.emitOpError(
          "is deterministic; run --histo-to-fixed-point first");
    Emitter e(op);
    Operands operands(e, op, Processor::CPU);
    // The parameters are read only once their sizes are known to be right.
    requireArguments(e, operands.requirements, [&] {
      auto setUpSearch = [&](RangeBinOp rule) {
        return setUpEdgeSearch(e, rule, operands.space.countPoints());
      };
      requireArguments(e, operands.binner.setUpParams(setUpSearch),
                       [&] { emitWork(operands, Workers(e, inThreads)); });
    });
    op.erase();
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

namespace {
struct HistoToLoopsPass : histo::impl::HistoToLoopsPassBase<HistoToLoopsPass> {
  void runOnOperation() override {
    if (failed(lowerAll(getOperation(), /*inThreads=*/false)))
      signalPassFailure();
  }
};

struct HistoToThreadsPass
    : histo::impl::HistoToThreadsPassBase<HistoToThreadsPass> {
  void runOnOperation() override {
    if (failed(lowerAll(getOperation(), /*inThreads=*/true)))
      signalPassFailure();
  }
};
} // namespace
