//===- Loops.cpp - The op's definition, as loops --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CPU/Lowerings.h"
#include "CPU/Poller.h"
#include "CPU/Workers.h"
#include "histo/IR/Combiners.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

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

/// A long sum in f32 would stall, so each such output has a twin in f64. Only
/// the elements that samples reach are ever touched there.
template <typename Looper>
static void count(Emitter &e, GenericOp op, const IndexSpace &space,
                  const Binner &binner, Looper &looper) {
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
    looper.loopNest(space.sizes, [&](ArrayRef<Expr> point) {
      visitSample(e, op, binner, point, body);
    });
  };
  Workers(e, /*areThreads=*/false)
      .withTemporaries(temporaries, [&](ArrayRef<Array> twins) {
        auto findTwin = [&](Value output) {
          size_t number = llvm::find(narrow, output) - narrow.begin();
          return number < twins.size() ? &twins[number] : nullptr;
        };
        if (op.getOverwrite())
          clearOutputs(e, op, looper);
        if (!twins.empty())
          forEachUpdate(
              [&](Value memref, Combiner, ArrayRef<Expr> position, Expr) {
                Array output(e, memref);
                if (const Array *twin = findTwin(memref))
                  twin->store(linearize(e, output, position),
                              output.load(position).to(e.getF64Type()));
              });
        forEachUpdate([&](Value memref, Combiner combiner,
                          ArrayRef<Expr> position, Expr update) {
          Array output(e, memref);
          const Array *twin = findTwin(memref);
          if (!twin)
            return output.store(position,
                                e.wrap(combine(e, e.getLoc(), combiner,
                                               getElementTypeOrSelf(memref),
                                               output.load(position), update)));
          Expr key = linearize(e, output, position),
               sum = twin->load(key) + update.to(e.getF64Type());
          twin->store(key, sum);
          output.store(position, sum.to(output.getElementType()));
        });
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
