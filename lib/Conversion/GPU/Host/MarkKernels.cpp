//===- MarkKernels.cpp - Kernels that find faults and mark outputs --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Bounds, edges and fractions are checked again in a launch of their own, which
// leaves the tiers' kernels as they are, and needs no status word.
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Host.h"

#include "Common/Edges.h"
#include "Common/Quantiles.h"
#include "GPU/Offload/Offload.h"
#include "histo/IR/Chips.h"
#include "histo/IR/LoweredOps.h"

using namespace mlir;
using namespace mlir::histo;

/// These kernels almost always find nothing to mark, so their grids are small.
static constexpr int64_t kThreads = 1024, kMostBlocks = 128;

static Expr getThread(Emitter &e) {
  return e.emit<gpu::BlockIdOp>(gpu::Dimension::x) * kThreads +
         e.emit<gpu::ThreadIdOp>(gpu::Dimension::x);
}

/// Marks the elements of an output that have the `fixed` indices, where a null
/// one stands for any. Of those, a thread takes every `step`th from `first` on.
static void fill(Emitter &e, Value memref, SmallVector<Expr> fixed, Expr first,
                 Expr step) {
  Array output(e, memref);
  SmallVector<Expr> shape = output.getShape();
  fixed.resize(shape.size());
  Expr count = e.index(1);
  for (auto [index, size] : llvm::zip(fixed, shape))
    count = Value(index) ? count : count * size;
  e.loop(first, count, step, [&](Expr rest) {
    SmallVector<Expr> position = fixed;
    for (auto [index, size] : llvm::reverse(llvm::zip(position, shape))) {
      if (Value(index))
        continue;
      index = rest % size;
      rest = rest / size;
    }
    output.store(position, getMark(e, output.getElementType()));
  });
}

/// Whether a rule has operands that neither the verifier nor the host can see.
static bool isUnchecked(StructuredOp op, Operation *rule) {
  if (auto range = dyn_cast<RangeBinOp>(rule))
    return !isHostConstant(range.getParam());
  auto isReadByKernel = [&](Value source) {
    return source.getParentBlock() == op.getBody() &&
           (isa<BlockArgument>(source) ||
            isa<EntryOp, memref::LoadOp>(source.getDefiningOp()));
  };
  return isa<EvenBinOp>(rule) &&
         llvm::any_of(collectSources(rule->getOperands().drop_front(), op),
                      isReadByKernel);
}

static bool hasFractionArray(Operation *op) {
  auto quantile = dyn_cast<GenericQuantileOp>(op);
  return quantile && isa<MemRefType>(quantile.getFractions().front().getType());
}

bool histo::mayFault(Operation *op) {
  if (auto quantile = dyn_cast<GenericQuantileOp>(op);
      quantile && maySamplesFail(quantile))
    return true;
  auto reader = dyn_cast<StructuredOp>(op);
  return reader && (hasFractionArray(op) ||
                    llvm::any_of(*reader.getBody(), [&](Operation &rule) {
                      return isUnchecked(reader, &rule);
                    }));
}

/// The groups whose totals depend on a rule.
static SmallVector<OutputGroup> findGroups(StructuredOp op, Operation *rule) {
  SmallVector<OutputGroup> groups;
  YieldOp yield = op.getYield();
  for (auto [number, group] : llvm::enumerate(op.getOutputGroups())) {
    SmallVector<Value> yielded{yield.getKeeps()[number]};
    llvm::append_range(yielded, yield.getBins()[number]);
    llvm::append_range(yielded, yield.getUpdates()[number]);
    if (llvm::any_of(collectSources(yielded, op), [&](Value source) {
          return source.getDefiningOp() == rule;
        }))
      groups.push_back(group);
  }
  if (isa<GenericSortOp>(*op) && !groups.empty())
    groups.front().outputs = op.getDpsInits();
  return groups;
}

namespace {
/// Emits the launches that check one op's operands, and mark its outputs.
class Checker {
public:
  /// A fault also sets `flag`, unless that is null.
  Checker(Emitter &e, Value flag, bool marks)
      : e(e), flag(flag), marks(marks) {}

  void checkFractions(GenericQuantileOp op) const;
  void checkRules(StructuredOp op) const;

private:
  void checkEdges(StructuredOp op, RangeBinOp rule) const;
  void checkBounds(StructuredOp op, EvenBinOp rule) const;
  /// Whether the rule can run at a point, whose other loops are null.
  Expr areBoundsValid(StructuredOp op, EvenBinOp rule,
                      const SetVector<Value> &sources,
                      ArrayRef<Expr> point) const;
  void whenFaulty(Expr isFaulty, Emitter::Body mark) const {
    e.when(isFaulty, [&] {
      if (flag)
        Array(e, flag).store({}, 1);
      if (marks)
        mark();
    });
  }

  Emitter &e;
  Value flag;
  bool marks;
};
} // namespace

void Checker::checkFractions(GenericQuantileOp op) const {
  emitLaunch(e, e.index(1), kThreads, [&] {
    Quantiles quantiles(op, IndexSpace(e, op));
    e.loop(getThread(e), quantiles.fractions, kThreads, [&](Expr number) {
      whenFaulty(!quantiles.checkFraction(number).holds, [&] {
        SmallVector<Expr> fixed(op.getOutput().getType().getRank());
        fixed.back() = number;
        fill(e, op.getOutput(), fixed, e.index(0), e.index(1));
      });
    });
  });
}

void Checker::checkEdges(StructuredOp op, RangeBinOp rule) const {
  emitLaunch(e, e.index(1), kThreads, [&] {
    Edges edges(e, rule);
    Expr thread = getThread(e);
    Variable isFaulty = e.variable(e.boolean(false));
    e.loop(thread.to(e.getI32Type()), edges.bins, kThreads, [&](Expr bin) {
      isFaulty.set(isFaulty.get() | !edges.isInOrder(bin));
    });
    whenFaulty(e.emit<WarpBallotOp>(isFaulty.get(), e.i32(-1)) != 0, [&] {
      for (const OutputGroup &group : findGroups(op, rule))
        for (Value output : group.outputs)
          fill(e, output, {}, thread % kWarpSize, e.index(kWarpSize));
    });
  });
}

Expr Checker::areBoundsValid(StructuredOp op, EvenBinOp rule,
                             const SetVector<Value> &sources,
                             ArrayRef<Expr> point) const {
  IRMapping values;
  values.map(op.getParamArguments(), op.getParams());
  for (auto [argument, indexed] :
       llvm::zip(op.getSampleArguments(), op.getIndexedArrays()))
    if (sources.contains(argument))
      values.map(
          argument,
          Value(Array(e, indexed.first).load(project(indexed.second, point))));
  auto get = [&](Value value) { return e.wrap(values.lookupOrDefault(value)); };
  auto setUp = [&](EvenBinOp even) {
    return setUpEvenBins(e, even, get(even.getLo()), get(even.getHi()),
                         get(even.getBins()), Processor::GPU);
  };
  for (Operation &source : *op.getBody()) {
    if (llvm::none_of(source.getResults(),
                      [&](Value result) { return sources.contains(result); }))
      continue;
    if (auto entry = dyn_cast<EntryOp>(source)) {
      OutputGroup group = op.getOutputGroups()[entry.getGroup()];
      values.map(entry.getEntry(),
                 Value(getEntry(e, group, project(group.batchMap, point))));
    } else if (isa<EvenBinOp, RangeBinOp>(source)) {
      // The bounds come from another rule's bin.
      auto search = [&](RangeBinOp range) {
        Edges edges(e, range);
        return edges.makeRule({}, [edges](const Edges::Number &sample) {
          return edges.bisect([&](const Edges::Number &edge) {
            return edges.isAtMost(edge, sample);
          });
        });
      };
      Bin bin = (isa<EvenBinOp>(source) ? setUp(cast<EvenBinOp>(source))
                                        : search(cast<RangeBinOp>(source)))
                    .locate(get(source.getOperand(0)));
      values.map(source.getResults(), ArrayRef<Value>{bin.index, bin.keep});
    } else {
      e.clone(source, values);
    }
  }
  return setUp(rule).valid.holds;
}

/// The threads stride over the sets of bounds, and one that finds a bad set
/// marks the batch entries which use it. If all entries have the same bounds,
/// every thread checks those, and the block marks the outputs together.
void Checker::checkBounds(StructuredOp op, EvenBinOp rule) const {
  SetVector<Value> sources =
      collectSources(rule->getOperands().drop_front(), op);
  llvm::SmallBitVector varying =
      op.getVaryingLoops(rule->getOperands().drop_front());
  auto loops = llvm::to_vector_of<unsigned>(varying.set_bits());
  SmallVector<Expr> sizes = IndexSpace(e, op).sizes, radices;
  Expr points = e.index(1);
  for (unsigned loop : loops)
    points = points * radices.emplace_back(sizes[loop]);
  Expr blocks = points.ceilDiv(kThreads).min(kMostBlocks),
       sharers = e.index(loops.empty() ? kThreads : 1);

  emitLaunch(e, blocks, kThreads, [&] {
    Expr thread = getThread(e);
    SmallVector<OutputGroup> groups = findGroups(op, rule);
    // If each sample has its own bounds, an entry has many faulty points.
    SmallVector<Variable> lastMarked =
        e.variables(SmallVector<Expr>(groups.size(), e.index(-1)));
    e.loop(thread / sharers, points, blocks * kThreads, [&](Expr number) {
      SmallVector<Expr> point(sizes.size());
      for (auto [loop, index] : llvm::zip(loops, delinearize(number, radices)))
        point[loop] = index;
      whenFaulty(!areBoundsValid(op, rule, sources, point), [&] {
        for (auto [group, last] : llvm::zip(groups, lastMarked)) {
          SmallVector<Expr> fixed = project(group.batchMap, point);
          Expr entry =
              getEntry(e, group, llvm::map_to_vector(fixed, [&](Expr index) {
                         return Value(index) ? index : e.index(0);
                       }));
          fixed = group.arrange<Expr>(
              fixed, SmallVector<Expr>(group.getBinShape().size()));
          e.when(entry != last.get(), [&, outputs = group.outputs] {
            for (Value output : outputs)
              fill(e, output, fixed, thread % sharers, sharers);
          });
          last.set(entry);
        }
      });
    });
  });
}

void Checker::checkRules(StructuredOp op) const {
  for (Operation &rule : *op.getBody()) {
    if (!isUnchecked(op, &rule))
      continue;
    if (auto range = dyn_cast<RangeBinOp>(rule))
      checkEdges(op, range);
    else
      checkBounds(op, cast<EvenBinOp>(rule));
  }
}

void histo::emitOperandChecks(Emitter &e, Operation *op, Value flag,
                              bool marks) {
  Checker checker(e, flag, marks);
  if (hasFractionArray(op))
    checker.checkFractions(cast<GenericQuantileOp>(op));
  checker.checkRules(cast<StructuredOp>(op));
}

void histo::emitMarksIf(Emitter &e, ArrayRef<Value> outputs,
                        function_ref<Expr()> readFlag) {
  emitLaunch(e, e.index(1), kThreads, [&] {
    e.when(readFlag() != 0, [&] {
      for (Value output : outputs)
        fill(e, output, {}, getThread(e), e.index(kThreads));
    });
  });
}
