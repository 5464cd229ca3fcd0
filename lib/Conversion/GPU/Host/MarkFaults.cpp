//===- MarkFaults.cpp - Make a fault show in the outputs ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A kernel cannot fail its call without a wait, so a result that a fault has
// touched gets a value that no real result has. Bounds, edges and fractions are
// checked again in a launch of their own, which leaves the tiers' kernels as
// they are, and needs no status word.
//
//===----------------------------------------------------------------------===//

#include "Common/BinRule.h"
#include "Common/Edges.h"
#include "Common/IndexSpace.h"
#include "Common/Quantiles.h"
#include "GPU/Offload/Offload.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/Chips.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOMARKFAULTSPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// These kernels almost always find nothing to mark, so their grids are small.
static constexpr int64_t kThreads = 1024, kMostBlocks = 128;

static Expr getThread(Emitter &e) {
  return e.emit<gpu::BlockIdOp>(gpu::Dimension::x) * kThreads +
         e.emit<gpu::ThreadIdOp>(gpu::Dimension::x);
}

static Expr getMark(Emitter &e, Type type) {
  if (isa<FloatType>(type))
    return e.constant(type, std::numeric_limits<double>::quiet_NaN());
  unsigned bits = 8 * getStorageBytes(type);
  return e.constant(e.getIntegerType(bits), llvm::minIntN(bits))
      .fromStored(type);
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

//===----------------------------------------------------------------------===//
// Checking an op's own operands
//===----------------------------------------------------------------------===//

/// `values`, and those of the op's region that they are computed from.
static SetVector<Value> collectSources(GenericOp op, ValueRange values) {
  SetVector<Value> sources(llvm::from_range, values);
  for (size_t next = 0; next < sources.size(); ++next)
    if (Operation *source = sources[next].getDefiningOp();
        source && op->isProperAncestor(source))
      source->walk(
          [&](Operation *part) { sources.insert_range(part->getOperands()); });
  return sources;
}

/// Whether a rule has operands that neither the verifier nor the host can see.
static bool isUnchecked(GenericOp op, Operation *rule) {
  if (auto range = dyn_cast<RangeBinOp>(rule))
    return !isHostConstant(range.getParam());
  return isa<EvenBinOp>(rule) &&
         llvm::any_of(collectSources(op, rule->getOperands().drop_front()),
                      [&](Value source) {
                        return isa<BlockArgument>(source)
                                   ? source.getParentBlock() == op.getBody()
                                   : isa<EntryOp, memref::LoadOp>(
                                         source.getDefiningOp()) &&
                                         source.getParentBlock() ==
                                             op.getBody();
                      });
}

static bool mayFault(Operation *op) {
  if (auto quantile = dyn_cast<QuantileOp>(op))
    return isa<MemRefType>(quantile.getFractions().front().getType());
  auto histogram = dyn_cast<GenericOp>(op);
  return histogram && llvm::any_of(*histogram.getBody(), [&](Operation &rule) {
           return isUnchecked(histogram, &rule);
         });
}

/// The groups whose totals depend on a rule.
static SmallVector<OutputGroup> findGroups(GenericOp op, Operation *rule) {
  SmallVector<OutputGroup> groups;
  YieldOp yield = op.getYield();
  for (auto [number, group] : llvm::enumerate(op.getOutputGroups())) {
    SmallVector<Value> yielded{yield.getKeeps()[number]};
    llvm::append_range(yielded, yield.getBins()[number]);
    llvm::append_range(yielded, yield.getUpdates()[number]);
    if (llvm::any_of(collectSources(op, yielded), [&](Value source) {
          return source.getDefiningOp() == rule;
        }))
      groups.push_back(group);
  }
  return groups;
}

namespace {
/// Emits the launches that check one op's operands, and mark its outputs.
class Checker {
public:
  /// A fault also sets `flag`, unless that is null.
  Checker(Emitter &e, Value flag, bool marks)
      : e(e), flag(flag), marks(marks) {}

  void check(QuantileOp op) const;
  void check(GenericOp op) const;

private:
  void checkEdges(GenericOp op, RangeBinOp rule) const;
  void checkBounds(GenericOp op, EvenBinOp rule) const;
  /// Whether the rule can run at a point, whose other loops are null.
  Expr areBoundsValid(GenericOp op, EvenBinOp rule,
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

void Checker::check(QuantileOp op) const {
  emitLaunch(e, e.index(1), kThreads, [&] {
    Quantiles quantiles(e, op);
    e.loop(getThread(e), quantiles.fractions, kThreads, [&](Expr number) {
      whenFaulty(!quantiles.checkFraction(number).holds, [&] {
        SmallVector<Expr> fixed(op.getOutput().getType().getRank());
        fixed.back() = number;
        fill(e, op.getOutput(), fixed, e.index(0), e.index(1));
      });
    });
  });
}

void Checker::checkEdges(GenericOp op, RangeBinOp rule) const {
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

Expr Checker::areBoundsValid(GenericOp op, EvenBinOp rule,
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
                         get(even.getBins()));
  };
  for (Operation &source : *op.getBody()) {
    if (llvm::none_of(source.getResults(),
                      [&](Value result) { return sources.contains(result); }))
      continue;
    if (auto entry = dyn_cast<EntryOp>(source)) {
      OutputGroup group = op.getOutputGroups()[entry.getGroup()];
      values.map(entry.getEntry(),
                 Value(linearize(e, Array(e, group.outputs.front()),
                                 project(group.batchMap, point))));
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

/// The loops along which the inputs and the entries among `sources` vary.
static SmallVector<unsigned> findLoops(GenericOp op,
                                       const SetVector<Value> &sources) {
  SmallVector<AffineMap> maps;
  for (auto [argument, indexed] :
       llvm::zip(op.getSampleArguments(), op.getIndexedArrays()))
    if (sources.contains(argument))
      maps.push_back(indexed.second);
  for (EntryOp entry : op.getOps<EntryOp>())
    if (sources.contains(entry.getEntry()))
      maps.push_back(op.getOutputGroups()[entry.getGroup()].batchMap);
  return llvm::filter_to_vector(llvm::seq<unsigned>(op.getNumLoops()),
                                [&](unsigned loop) {
                                  return llvm::any_of(maps, [&](AffineMap map) {
                                    return map.isFunctionOfDim(loop);
                                  });
                                });
}

/// Each thread checks some of the points at which the bounds differ, and marks
/// the entries of a faulty one alone. If there is one point, they share that.
void Checker::checkBounds(GenericOp op, EvenBinOp rule) const {
  SetVector<Value> sources =
      collectSources(op, rule->getOperands().drop_front());
  SmallVector<unsigned> loops = findLoops(op, sources);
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
          Expr entry = linearize(e, Array(e, group.outputs.front()),
                                 llvm::map_to_vector(fixed, [&](Expr index) {
                                   return Value(index) ? index : e.index(0);
                                 }));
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

void Checker::check(GenericOp op) const {
  for (Operation &rule : *op.getBody()) {
    if (!isUnchecked(op, &rule))
      continue;
    if (auto range = dyn_cast<RangeBinOp>(rule))
      checkEdges(op, range);
    else
      checkBounds(op, cast<EvenBinOp>(rule));
  }
}

//===----------------------------------------------------------------------===//
// The ops that follow a fault
//===----------------------------------------------------------------------===//

static SmallVector<Value> getOutputs(Operation *op) {
  if (auto structured = dyn_cast<DestinationStyleOpInterface>(op))
    return structured.getDpsInits();
  SetVector<Value> outputs;
  op->walk([&](memref::StoreOp store) {
    Value array = store.getMemref();
    if (!op->getRegion(0).isAncestor(array.getParentRegion()) &&
        !array.getDefiningOp<StatusWordOp>())
      outputs.insert(array);
  });
  return outputs.takeVector();
}

static bool uses(Operation *op, function_ref<bool(Value)> isWanted) {
  return op
      ->walk([&](Operation *part) {
        return llvm::any_of(part->getOperands(), isWanted)
                   ? WalkResult::interrupt()
                   : WalkResult::advance();
      })
      .wasInterrupted();
}

/// Those of the `later` ops that use what `source` writes, or what they do.
static SmallVector<Operation *>
findDependents(Operation *source, ArrayRef<Operation *> later,
               const BufferViewFlowAnalysis &flow) {
  DenseSet<Value> spoilt;
  auto spoil = [&](Operation *op) {
    for (Value output : getOutputs(op))
      for (Value origin : flow.resolveReverse(output))
        spoilt.insert_range(flow.resolve(origin));
  };
  spoil(source);
  SmallVector<Operation *> dependents;
  for (Operation *op : later) {
    if (uses(op, [&](Value array) { return spoilt.contains(array); })) {
      dependents.push_back(op);
      spoil(op);
    }
  }
  return dependents;
}

static Expr wantsMarks(Emitter &e) {
  Expr hasNoWord = Array(e, StatusWordOp::create(e)).size() == 0;
  return e.emit<MarksFaultsOp>() | hasNoWord;
}

/// Emits `body` after `op`, for the calls that want marks.
static void afterOp(Operation *op, function_ref<void(Emitter &)> body) {
  Emitter e(op);
  e.setInsertionPointAfter(op);
  e.when(wantsMarks(e), [&] { body(e); });
}

/// Marks all of the outputs of `op`, if what a kernel reads is not 0.
static void markWhole(Emitter &e, Operation *op, function_ref<Expr()> read) {
  emitLaunch(e, e.index(1), kThreads, [&] {
    e.when(read() != 0, [&] {
      for (Value output : getOutputs(op))
        fill(e, output, {}, getThread(e), e.index(kThreads));
    });
  });
}

/// No caller would see marks there, and a later op might index with them.
static bool writesOnlyTemporaries(Operation *op,
                                  const BufferViewFlowAnalysis &flow) {
  return llvm::all_of(getOutputs(op), [&](Value output) {
    return llvm::any_of(flow.resolveReverse(output), [](Value origin) {
      auto alloc = origin.getDefiningOp<memref::AllocOp>();
      return alloc && (isOnDevice(alloc) || isTemporary(alloc));
    });
  });
}

/// Whether `op` only rounds an array of floats, which keeps each NaN in place.
static bool onlyRounds(Operation *op) {
  auto generic = dyn_cast<GenericOp>(op);
  if (!generic || generic.getInputs().size() != 1 ||
      generic.getOutputs().size() != 1)
    return false;
  auto rounding =
      generic.getYield().getUpdates()[0][0].getDefiningOp<arith::TruncFOp>();
  return rounding && rounding.getIn() == generic.getSampleArguments()[0] &&
         generic.getOutputGroups()[0].getBinShape().empty();
}

/// A word of scratch memory that starts as 0, in the scope of all these ops.
static Value makeFlag(Operation *source, ArrayRef<Operation *> dependents) {
  Operation *first = source;
  while (!first->getBlock()->findAncestorOpInBlock(*dependents.back()))
    first = first->getParentOp();
  Emitter e(first);
  auto flag = memref::AllocOp::create(e, MemRefType::get({}, e.getI32Type()));
  markOnDevice(flag);
  e.when(wantsMarks(e), [&] {
    emitLaunch(e, e.index(1), 1, [&] { Array(e, flag).store({}, 0); });
  });
  return flag;
}

static void markFaults(FunctionOpInterface function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) {
    if (isLowerable(op) || (isa<gpu::LaunchOp>(op) && isOnDevice(op)))
      ops.push_back(op);
  });
  BufferViewFlowAnalysis flow(function);
  SmallVector<Operation *> visible = llvm::filter_to_vector(
      ops, [&](Operation *op) { return !writesOnlyTemporaries(op, flow); });

  bool followsAssertion = false;
  for (auto [number, op] : llvm::enumerate(ops)) {
    followsAssertion |= uses(
        op, [](Value array) { return array.getDefiningOp<StatusWordOp>(); });
    if (followsAssertion && llvm::is_contained(visible, op)) {
      Emitter e(op);
      e.setInsertionPointAfter(op);
      e.when(e.emit<MarksFaultsOp>(), [&, op = op] {
        Array word(e, StatusWordOp::create(e));
        markWhole(e, op, [&] { return word.load(e.index(0)); });
      });
    }
    if (!mayFault(op))
      continue;

    SmallVector<Operation *> dependents =
        findDependents(op, ArrayRef(ops).drop_front(number + 1), flow);
    bool marks = llvm::is_contained(visible, op);
    if (dependents.size() == 1 && onlyRounds(dependents.front())) {
      dependents.clear();
      marks = true;
    }
    llvm::erase_if(dependents, [&](Operation *dependent) {
      return !llvm::is_contained(visible, dependent);
    });
    Value flag = dependents.empty() ? nullptr : makeFlag(op, dependents);
    afterOp(op, [&, op = op](Emitter &e) {
      Checker checker(e, flag, marks);
      if (auto quantile = dyn_cast<QuantileOp>(op))
        checker.check(quantile);
      else
        checker.check(cast<GenericOp>(op));
    });
    for (Operation *dependent : dependents)
      afterOp(dependent, [&](Emitter &e) {
        markWhole(e, dependent, [&] { return Array(e, flag).load(); });
      });
  }
}

namespace {
struct MarkFaultsPass : histo::impl::HistoMarkFaultsPassBase<MarkFaultsPass> {
  void runOnOperation() override {
    if (failed(verifyReadyToLower(getOperation())))
      return signalPassFailure();
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      markFaults(function);
  }
};
} // namespace
