//===- Binner.cpp - Evaluate the region of histo.generic ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Binner.h"

#include "Common/Edges.h"

#include "histo/Planning/Workload.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::histo;

/// The bins of the rule that indexes a binned dimension of a histogram, if they
/// are known to be that dimension's size. Otherwise it is null.
static Value findMatchingBins(StructuredOp op, unsigned number, unsigned dim) {
  if (!isa<GenericOp>(*op))
    return nullptr;
  Value index = op.getYield().getBins()[number][dim], bins;
  if (auto even = index.getDefiningOp<EvenBinOp>())
    bins = even.getOutliers() == Outliers::Flow ? nullptr : even.getBins();
  else if (auto range = index.getDefiningOp<RangeBinOp>())
    bins = range.getOutliers() == Outliers::Flow ? nullptr : range.getBins();
  if (!bins)
    return nullptr;
  OutputGroup group = op.getOutputGroups()[number];
  auto size = bins.getDefiningOp<memref::DimOp>();
  bool matches =
      size ? size.getSource() == group.outputs.front() &&
                 size.getConstantIndex() == group.getFirstBinDim() + dim
           : getConstantIntValue(bins) == group.getBinShape()[dim];
  return matches ? bins : nullptr;
}

Binner::Binner(Emitter &e, StructuredOp op, Processor processor)
    : e(e), op(op), processor(processor) {
  for (unsigned group : llvm::seq(op.getOutputGroups().size()))
    shapes.emplace_back(e, op, group);

  // LLVM can fold comparisons with a rule's bins and with an output's only if a
  // kernel has one value for both.
  for (auto [number, shape] : llvm::enumerate(shapes))
    for (auto [dim, size] : llvm::enumerate(shape.binShape))
      if (Value bins = findMatchingBins(op, number, dim))
        hoisted.map(bins, Value(size));
}

bool Binner::isAvailable(Value value) const {
  return hoisted.contains(value) ||
         !op->getRegion(0).isAncestor(value.getParentRegion());
}

BinRule Binner::setUpRule(EvenBinOp rule, const IRMapping &values) const {
  auto get = [&](Value value) { return e.wrap(values.lookupOrDefault(value)); };
  return setUpEvenBins(e, rule, get(rule.getLo()), get(rule.getHi()),
                       get(rule.getBins()), processor);
}

SmallVector<Requirement> Binner::hoist() {
  SmallVector<Requirement> requirements;
  auto available = [&](Value value) { return isAvailable(value); };
  for (Operation &nested : op.getBody()->without_terminator()) {
    if (hoisted.contains(&nested) || rules.contains(&nested) ||
        isa<EntryOp>(nested))
      continue;
    if (auto rule = dyn_cast<EvenBinOp>(nested)) {
      if (llvm::all_of(rule.getOperands().drop_front(), available))
        requirements.push_back((rules[rule] = setUpRule(rule, hoisted)).valid);
      continue;
    }
    // The input may be empty, so what could trap stays where it is. A load from
    // an array with a static, hence checkable, shape is taken to be in bounds.
    auto load = dyn_cast<memref::LoadOp>(nested);
    if (!isSpeculatable(&nested) &&
        !(load && load.getMemRefType().hasStaticShape()))
      continue;
    SetVector<Value> operands(nested.operand_begin(), nested.operand_end());
    getUsedValuesDefinedAbove(nested.getRegions(), operands);
    if (llvm::all_of(operands, available))
      e.clone(nested, hoisted);
  }
  return requirements;
}

SmallVector<Requirement> Binner::setUpScalars() {
  SmallVector<Requirement> requirements;
  for (RangeBinOp rule : op.getBody()->getOps<RangeBinOp>())
    requirements.push_back(Edges::checkSize(e, rule));
  llvm::append_range(requirements, hoist());
  return requirements;
}

void Binner::fixInputs(ArrayRef<Expr> point) {
  for (auto [argument, element] : llvm::zip(op.getSampleArguments(), point))
    if (Value(element))
      hoisted.map(argument, Value(element));
}

SmallVector<Requirement>
Binner::setUpParams(function_ref<BinRule(RangeBinOp)> setUpSearch) {
  hoisted.map(op.getParamArguments(), op.getParams());
  SmallVector<Requirement> requirements = hoist();
  for (RangeBinOp rule : op.getBody()->getOps<RangeBinOp>())
    requirements.push_back((rules[rule] = setUpSearch(rule)).valid);
  return requirements;
}

/// Where not all shortcuts apply, one of several still may.
Binner Binner::withoutLoneShortcut() const {
  Binner copy = *this;
  if (rules.size() == 1)
    copy.rules.begin()->second.shortcuts.clear();
  return copy;
}

void Binner::withShortcuts(function_ref<void(const Binner &)> body,
                           size_t level) const {
  if (llvm::all_of(llvm::make_second_range(rules), [&](const BinRule &rule) {
        return rule.shortcuts.size() <= level;
      }))
    return body(withoutLoneShortcut());
  Binner shortened = *this;
  Expr allApply = e.boolean(true);
  for (Operation &nested : *op.getBody()) {
    std::vector<BinRule::Shortcut> shortcuts = rules.lookup(&nested).shortcuts;
    if (shortcuts.empty())
      continue;
    const auto &taken = shortcuts[std::min(level, shortcuts.size() - 1)];
    allApply = allApply & taken.applies;
    shortened.rules[&nested] = rules.lookup(&nested).take(taken);
  }
  e.when(
      allApply, [&] { body(shortened); },
      [&] { withShortcuts(body, level + 1); });
}

/// Sizes fit in 31 bits, so an index that was widened from 32 or fewer can be
/// compared in those. LLVM cannot know that of a run-time size.
static Expr isBelow(Emitter &e, Expr index, Expr size) {
  Operation *cast = Value(index).getDefiningOp();
  if (!isa_and_present<arith::IndexCastOp, arith::IndexCastUIOp>(cast) ||
      cast->getOperand(0).getType().getIntOrFloatBitWidth() > 32)
    return index < size;
  Type i32 = e.getI32Type();
  return e.wrap(cast->getOperand(0)).to(i32, isa<arith::IndexCastOp>(cast)) <
         size.to(i32);
}

SmallVector<Contribution>
Binner::getContributions(const IRMapping &values) const {
  auto get = [&](Value value) { return e.wrap(values.lookupOrDefault(value)); };
  YieldOp yield = op.getYield();
  SmallVector<Contribution> contributions;
  for (unsigned number : llvm::seq<unsigned>(shapes.size())) {
    Contribution &result = contributions.emplace_back();
    result.bin = llvm::map_to_vector<1>(yield.getBins()[number], get);
    result.updates = llvm::map_to_vector<1>(yield.getUpdates()[number], get);
    result.keep = get(yield.getKeeps()[number]);
    // A select, as the bin of a sample that is not kept may be poison. A rule's
    // bin needs none, but a CPU's loop over even bins is slower without it.
    for (auto [dim, index] : llvm::enumerate(result.bin))
      if (!findMatchingBins(op, number, dim) ||
          (processor == Processor::CPU &&
           yield.getBins()[number][dim].getDefiningOp<EvenBinOp>()))
        result.keep = result.keep.select(
            isBelow(e, index, shapes[number].binShape[dim]), false);
  }
  return contributions;
}

/// Takes the rule's shortcut if that applies.
static SmallVector<Bin> locateEitherWay(Emitter &e, const BinRule &rule,
                                        ArrayRef<Expr> samples) {
  auto indices = e.variables(SmallVector<Expr>(samples.size(), e.i32(0))),
       keeps = e.variables(SmallVector<Expr>(samples.size(), e.boolean(false)));
  auto locateBy = [&](const BinRule &taken) {
    for (auto [bin, index, keep] :
         llvm::zip(taken.locateEach(samples), indices, keeps)) {
      index.set(bin.index.to(e.getI32Type()));
      keep.set(bin.keep);
    }
  };
  // Side by side, the long way would take registers from all the rest.
  auto locateInTurn = [&] {
    SmallVector<Variable> waiting = e.variables(samples);
    auto shiftIn = [](ArrayRef<Variable> queue, Expr last) {
      for (auto [place, next] : llvm::zip(queue, queue.drop_front()))
        place.set(next.get());
      queue.back().set(last);
    };
    e.loopRolled(e.i32(samples.size()), [&](Expr) {
      Bin bin = rule.locate(waiting.front().get());
      shiftIn(waiting, waiting.back().get());
      shiftIn(indices, bin.index.to(e.getI32Type()));
      shiftIn(keeps, bin.keep);
    });
  };
  const BinRule::Shortcut &shortcut = rule.shortcuts.front();
  e.when(
      shortcut.applies, [&] { locateBy(rule.take(shortcut)); },
      [&] {
        rule.locateTogether || samples.size() == 1 ? locateBy(rule)
                                                   : locateInTurn();
      });
  SmallVector<Bin> bins;
  for (auto [index, keep] : llvm::zip(indices, keeps))
    bins.push_back({index.get().to(e.getIndexType()), keep.get()});
  return bins;
}

/// Maps the results of a binning op, for each point.
void Binner::locate(Operation *nested, MutableArrayRef<IRMapping> points,
                    FaultHandler onFault) const {
  auto getSample = [&](const IRMapping &values) {
    return e.wrap(values.lookupOrDefault(nested->getOperand(0)));
  };
  auto setBin = [&](IRMapping &values, const Bin &bin) {
    values.map(nested->getResults(), ArrayRef<Value>{bin.index, bin.keep});
  };
  BinRule rule = rules.lookup(nested);
  auto even = dyn_cast<EvenBinOp>(nested);
  // What is the same for all samples has been emitted already.
  bool joins = processor == Processor::GPU && even &&
               findBinnedLogarithm(even) && !isAvailable(even.getSample());
  if (!rules.contains(nested) || joins) {
    for (IRMapping &values : points) {
      if (!rules.contains(nested)) {
        rule = setUpRule(even, values);
        onFault(rule.valid);
      }
      setBin(values, joins ? locateLogarithm(e, even, rule, values)
                           : rule.locate(getSample(values)));
    }
    return;
  }
  SmallVector<Expr> samples = llvm::map_to_vector(points, getSample);
  for (auto [values, bin] :
       llvm::zip(points, processor == Processor::CPU || rule.shortcuts.empty()
                             ? rule.locateEach(samples)
                             : locateEitherWay(e, rule, samples)))
    setBin(values, bin);
}

void Binner::clone(Operation &nested, IRMapping &values) const {
  e.clone(nested, values)->walk([&](memref::LoadOp load) {
    if (Arrangement arrange = arrangements.lookup(load.getMemRef())) {
      OpBuilder::InsertionGuard guard(e);
      e.setInsertionPoint(load);
      load.getIndicesMutable().assign(arrange(e.wrap(load.getIndices()[0])));
    }
  });
}

void Binner::loadRow(memref::LoadOp load,
                     MutableArrayRef<IRMapping> points) const {
  auto operands = llvm::map_to_vector(load->getOperands(), [&](Value operand) {
    return points.front().lookupOrDefault(operand);
  });
  Value elements = vector::LoadOp::create(
      e, VectorType::get(points.size(), load.getType()), operands.front(),
      ArrayRef(operands).drop_front(), /*nontemporal=*/false,
      llvm::Align(points.size() * getStorageBytes(load.getType())));
  for (auto [column, values] : llvm::enumerate(points))
    values.map(load.getResult(),
               vector::ExtractOp::create(e, elements, column).getResult());
}

SmallVector<SmallVector<Contribution>, 1>
Binner::evaluateEach(ArrayRef<ArrayRef<Expr>> points, FaultHandler onFault,
                     Expr row) const {
  SmallVector<IRMapping, 1> mappings(points.size(), hoisted);
  for (auto [values, point] : llvm::zip(mappings, points))
    for (auto [argument, sample] : llvm::zip(op.getSampleArguments(), point))
      values.map(argument, Value(sample));
  bool isRowTheBin =
      Value(row) && shapes[0].binShape.size() == 1 && !shapes[0].hasLeadingDims;
  for (Operation &nested : op.getBody()->without_terminator()) {
    // Before each op, as cloning the one that defines the bin maps it anew.
    if (isRowTheBin)
      for (IRMapping &values : mappings)
        values.map(op.getYield().getBins()[0][0],
                   Value(row.to(e.getIndexType())));
    if (isa<EvenBinOp, RangeBinOp>(nested)) {
      locate(&nested, mappings, onFault);
      continue;
    }
    if (auto load = dyn_cast<memref::LoadOp>(nested);
        load && Value(row) && points.size() > 1 &&
        llvm::is_contained(getRowLoads(op), load)) {
      loadRow(load, mappings);
      continue;
    }
    for (auto [values, point] : llvm::zip(mappings, points)) {
      if (auto entry = dyn_cast<EntryOp>(nested))
        values.map(entry.getEntry(),
                   Value(point[op.getInputs().size() + entry.getGroup()]));
      else if (auto assertion = dyn_cast<cf::AssertOp>(nested);
               assertion && processor == Processor::CPU)
        onFault({e.wrap(values.lookupOrDefault(assertion.getArg())),
                 assertion.getMsg().str()});
      else if (!hoisted.contains(&nested))
        clone(nested, values);
    }
  }
  return llvm::map_to_vector<1>(mappings, [&](const IRMapping &values) {
    return getContributions(values);
  });
}
