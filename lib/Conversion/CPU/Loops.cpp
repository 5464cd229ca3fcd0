//===- Loops.cpp - The op's definition, as loops --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "histo/IR/Combiners.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static void clearOutputs(Emitter &e, GenericOp op, Emitter::Counter count) {
  for (const OutputGroup &group : op.getOutputGroups()) {
    for (auto [memref, combiner] : llvm::zip(group.outputs, group.combiners)) {
      Array output(e, memref);
      Expr identity = e.emit<arith::ConstantOp>(
          getIdentity(combiner, getElementTypeOrSelf(memref)));
      e.loopNest(
          output.getShape(),
          [&](ArrayRef<Expr> point) { output.store(point, identity); }, count);
    }
  }
}

/// Takes one sample's update to an element of an output.
using UpdateBody = function_ref<void(Value output, Combiner,
                                     ArrayRef<Expr> position, Expr update)>;

static void visitSample(Emitter &e, GenericOp op, const Binner &binner,
                        ArrayRef<Expr> point, UpdateBody body) {
  SmallVector<Expr> samples;
  for (auto [input, map] :
       llvm::zip(op.getInputs(), op.getMaps().getAsValueRange<AffineMapAttr>()))
    samples.push_back(Array(e, input).load(project(map, point)));
  for (const OutputGroup &group : op.getOutputGroups())
    samples.push_back(getEntry(e, group, project(group.batchMap, point)));
  SmallVector<Contribution> contributions =
      binner.evaluate(samples, [&](const Requirement &requirement) {
        requireArguments(e, requirement, [] {});
      });

  for (auto [index, group] : llvm::enumerate(op.getOutputGroups())) {
    const Contribution &contribution = contributions[index];
    SmallVector<Expr> position =
        group.arrange<Expr>(project(group.batchMap, point), contribution.bin);
    auto updates =
        llvm::zip(group.outputs, group.combiners, contribution.updates);
    e.when(contribution.keep, [&] {
      for (auto [output, combiner, update] : updates)
        body(output, combiner, position, update);
    });
  }
}

static Expr linearize(Emitter &e, Array array, ArrayRef<Expr> position) {
  Expr key = e.index(0);
  for (auto [dim, index] : llvm::enumerate(position))
    key = key * array.size(dim) + index;
  return key;
}

/// A long sum in f32 would stall, so each such output has a copy in f64. Only
/// the elements that samples reach are ever touched there.
void histo::countInLoops(const Operands &operands, bool polls) {
  Emitter &e = operands.space.e;
  auto op = cast<GenericOp>(*operands.op);
  std::optional<Poller> poller;
  if (polls)
    poller.emplace(e);
  auto count = [&](Expr size, function_ref<void(Expr)> body) {
    polls ? poller->loop(0, size, 1, body) : e.loop(0, size, 1, body);
  };
  SmallVector<Value> narrow;
  SmallVector<Temporary> temporaries;
  for (const OutputGroup &group : op.getOutputGroups()) {
    for (auto [output, combiner] : llvm::zip(group.outputs, group.combiners)) {
      if (combiner == Combiner::Add && getElementTypeOrSelf(output).isF32()) {
        narrow.push_back(output);
        temporaries.push_back(
            {e.getF64Type(), Array(e, output).countElements()});
      }
    }
  }
  auto forEachUpdate = [&](UpdateBody body) {
    auto visit = [&](ArrayRef<Expr> point) {
      visitSample(e, op, operands.binner, point, body);
    };
    e.loopNest(operands.space.sizes, visit, count);
  };
  auto run = [&](ArrayRef<Array> copies) {
    auto findCopy = [&](Value output) {
      size_t number = llvm::find(narrow, output) - narrow.begin();
      return number < copies.size() ? &copies[number] : nullptr;
    };
    if (op.getOverwrite())
      clearOutputs(e, op, count);
    if (!copies.empty())
      forEachUpdate([&](Value memref, Combiner, ArrayRef<Expr> at, Expr) {
        Array output(e, memref);
        if (const Array *wide = findCopy(memref))
          wide->store(linearize(e, output, at),
                      output.load(at).to(e.getF64Type()));
      });
    forEachUpdate([&](Value memref, Combiner how, ArrayRef<Expr> at,
                      Expr update) {
      Array output(e, memref);
      const Array *wide = findCopy(memref);
      if (!wide)
        return output.store(
            at, e.wrap(combine(e, e.getLoc(), how, getElementTypeOrSelf(memref),
                               output.load(at), update)));
      Expr key = linearize(e, output, at),
           sum = wide->load(key) + update.to(e.getF64Type());
      wide->store(key, sum);
      output.store(at, sum.to(output.getElementType()));
    });
  };
  Workers(e, /*areThreads=*/false).withTemporaries(temporaries, run);
}
