//===- Loops.cpp - The op's definition, as loops --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "CPU/Poller.h"
#include "histo/IR/Combiners.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static SmallVector<Expr> project(AffineMap map, ArrayRef<Expr> point) {
  SmallVector<Expr> indices;
  for (unsigned position : llvm::seq(map.getNumResults()))
    indices.push_back(point[map.getDimPosition(position)]);
  return indices;
}

template <typename Looper>
static void clearOutputs(Emitter &e, GenericOp op, Looper &looper) {
  for (const OutputGroup &group : op.getOutputGroups()) {
    for (auto [memref, combiner] : llvm::zip(group.outputs, group.combiners)) {
      Array output(e, memref);
      Expr identity = e.emit<arith::ConstantOp>(
          getIdentity(combiner, getElementTypeOrSelf(memref)));
      looper.loopNest(output.getShape(), [&](ArrayRef<Expr> point) {
        output.store(point, identity);
      });
    }
  }
}

static void countSample(Emitter &e, GenericOp op, const Binner &binner,
                        ArrayRef<Expr> point) {
  SmallVector<Expr> samples;
  for (auto [input, map] :
       llvm::zip(op.getInputs(), op.getMaps().getAsValueRange<AffineMapAttr>()))
    samples.push_back(Array(e, input).load(project(map, point)));
  for (const OutputGroup &group : op.getOutputGroups()) {
    Expr &entry = samples.emplace_back(e.index(0));
    for (auto [dim, index] : llvm::enumerate(project(group.batchMap, point)))
      entry = entry * Array(e, group.outputs.front()).size(dim) + index;
  }
  SmallVector<Contribution> contributions =
      binner.evaluate(samples, [&](const Requirement &requirement) {
        requireArguments(e, requirement, [] {});
      });

  for (auto [index, group] : llvm::enumerate(op.getOutputGroups())) {
    const Contribution &contribution = contributions[index];
    SmallVector<Expr> position = project(group.batchMap, point);
    llvm::append_range(position, contribution.bin);
    auto updates =
        llvm::zip(group.outputs, group.combiners, contribution.updates);
    e.when(contribution.keep, [&] {
      for (auto [memref, combiner, update] : updates) {
        Array output(e, memref);
        output.store(position, e.wrap(combine(e, e.getLoc(), combiner,
                                              getElementTypeOrSelf(memref),
                                              output.load(position), update)));
      }
    });
  }
}

template <typename Looper>
static void count(Emitter &e, GenericOp op, const IndexSpace &space,
                  const Binner &binner, Looper &looper) {
  if (op.getOverwrite())
    clearOutputs(e, op, looper);
  looper.loopNest(space.sizes, [&](ArrayRef<Expr> point) {
    countSample(e, op, binner, point);
  });
}

void histo::countInLoops(Emitter &e, GenericOp op, const IndexSpace &space,
                         const Binner &binner) {
  count(e, op, space, binner, e);
}

void histo::countInPolledLoops(Emitter &e, GenericOp op,
                               const IndexSpace &space, const Binner &binner) {
  Poller poller(e);
  count(e, op, space, binner, poller);
}
