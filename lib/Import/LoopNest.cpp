//===- LoopNest.cpp - Loops that only scatter updates ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"

#include "mlir/Analysis/AliasAnalysis/LocalAliasAnalysis.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

std::optional<Access> Access::ofLoad(Operation *op) {
  if (auto load = dyn_cast<memref::LoadOp>(op))
    return Access{load.getMemRef(), load.getIndices()};
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return Access{extract.getTensor(), extract.getIndices()};
  return std::nullopt;
}

/// Each of the three has the value, the array and then the indices.
static std::optional<Access> getStore(Operation *op) {
  if (!isa<memref::StoreOp, memref::AtomicRMWOp, tensor::InsertOp>(op))
    return std::nullopt;
  return Access{op->getOperand(1), op->getOperands().drop_front(2)};
}

static bool isLoop(Operation *op) {
  return isa<scf::ForOp, scf::ParallelOp>(op);
}

bool histo::isScatterLoop(Operation *op) {
  if (!isLoop(op))
    return false;
  // In program order, so that an op comes after those that it depends on.
  DenseSet<Value> fromData;
  auto isFromData = [&](Value value) { return fromData.contains(value); };
  return containsOp(op, [&](Operation *nested) {
    if (std::optional<Access> store = getStore(nested))
      return llvm::any_of(store->indices, isFromData);
    if (Access::ofLoad(nested) || nested->getNumRegions() != 0 ||
        llvm::any_of(nested->getOperands(), isFromData))
      fromData.insert_range(nested->getResults());
    return false;
  });
}

std::optional<unsigned> LoopNest::findLoop(Value value) const {
  for (auto [position, loop] : llvm::enumerate(loops))
    if (loop.index == value)
      return position;
  return std::nullopt;
}

OpFoldResult LoopNest::getInvariant(OpFoldResult value) const {
  auto dynamic = dyn_cast<Value>(value);
  if (!dynamic)
    return value;
  OpFoldResult folded = getAsOpFoldResult(dynamic);
  return isa<Attribute>(folded) ||
                 !root->isAncestor(dynamic.getParentBlock()->getParentOp())
             ? folded
             : nullptr;
}

Refusal LoopNest::addControl(Operation *update) {
  SmallVector<Operation *> around;
  for (Operation *op = update; op != root;) {
    op = op->getParentOp();
    if (isLoop(op))
      around.push_back(op);
    else if (!isa<scf::IfOp>(op))
      return "a bin is updated inside a '" +
             op->getName().getStringRef().str() + "'";
    control.insert(op);
  }
  if (Operation *other = std::exchange(innermost, around.front()))
    return other == innermost ? Refusal()
                              : "its updates are in different loops";

  for (Operation *op : llvm::reverse(around)) {
    auto loop = cast<LoopLikeOpInterface>(op);
    for (auto [index, lower, upper, step] :
         llvm::zip(*loop.getLoopInductionVars(), *loop.getLoopLowerBounds(),
                   *loop.getLoopUpperBounds(), *loop.getLoopSteps())) {
      Loop added{index, getInvariant(lower), getInvariant(upper),
                 getInvariant(step)};
      if (!added.lower || !added.upper || !added.step ||
          !index.getType().isIndex())
        return "its bounds are not indices that are fixed before it starts";
      loops.push_back(added);
    }
  }
  return std::nullopt;
}

/// Follows a tensor out of the nest, which must pass it on unchanged.
Refusal LoopNest::traceTensor(Update &update) const {
  const char *escapes = "the updated tensor is not simply passed along";
  Value &before = update.access.array, after = update.op->getResult(0);
  for (Operation *op = update.op; op != root;) {
    Operation *yield = op->getBlock()->getTerminator();
    if (!after.hasOneUse() || *after.user_begin() != yield)
      return escapes;
    unsigned position = after.use_begin()->getOperandNumber();
    op = op->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      scf::YieldOp other =
          yield == branch.thenYield() ? branch.elseYield() : branch.thenYield();
      if (other.getOperand(position) != before)
        return escapes;
    } else if (auto loop = dyn_cast<scf::ForOp>(op);
               loop && loop.getRegionIterArgs()[position] == before) {
      before = loop.getInitArgs()[position];
    } else {
      return escapes;
    }
    after = op->getResult(position);
  }
  update.result = after;
  return std::nullopt;
}

static std::optional<Combiner> getCombiner(arith::AtomicRMWKind kind) {
  using Kind = arith::AtomicRMWKind;
  if (kind == Kind::addi || kind == Kind::addf)
    return Combiner::Add;
  if (kind == Kind::mins || kind == Kind::minimumf)
    return Combiner::Min;
  if (kind == Kind::maxs || kind == Kind::maximumf)
    return Combiner::Max;
  return std::nullopt;
}

/// The operand of `result` that is the bin's old value, or null.
static Value findOld(Value result, const LoopNest::Update &update) {
  Operation *combine = result.getDefiningOp();
  for (Value operand : combine ? combine->getOperands() : ValueRange()) {
    Operation *op = operand.getDefiningOp();
    std::optional<Access> load = op ? Access::ofLoad(op) : std::nullopt;
    // From outside the innermost loop, it would be stale.
    if (load && load->array == update.access.array &&
        getAsOpFoldResult(load->indices) ==
            getAsOpFoldResult(update.access.indices) &&
        op->getParentOfType<LoopLikeOpInterface>() ==
            update.op->getParentOfType<LoopLikeOpInterface>())
      return operand;
  }
  return nullptr;
}

Refusal LoopNest::addUpdate(Update update, const RaisingOptions &options) {
  Value value = update.op->getOperand(0);
  updating.insert(update.op);
  if (auto atomic = dyn_cast<memref::AtomicRMWOp>(update.op)) {
    std::optional<Combiner> combiner = getCombiner(atomic.getKind());
    if (!combiner)
      return "its atomic is not an add, or a signed or NaN-propagating min or "
             "max";
    if (!atomic->use_empty())
      return "a bin's running value is used for more than its update";
    update.combination = {*combiner, value};
  } else {
    Value old = findOld(value, update);
    if (Refusal refusal =
            matchCombination(value, old, value.getType(), update.combination))
      return refusal;
    updating.insert(old.getDefiningOp());
    updating.insert(value.getDefiningOp());
  }

  if (Refusal refusal = addControl(update.op))
    return refusal;
  if (Refusal refusal =
          isa<tensor::InsertOp>(update.op) ? traceTensor(update) : Refusal())
    return refusal;
  if (isHalfFloat(value.getType()))
    return "histo keeps no totals in f16 or bf16 for a loop";
  if (!getInvariant(update.access.array))
    return "its output is made inside it";
  for (const Refusal &refusal :
       {checkOutput(update.access.array, update.combination, options),
        checkOverlap(update.access.array, options)})
    if (refusal)
      return refusal;
  updates.push_back(std::move(update));
  return std::nullopt;
}

Refusal LoopNest::analyze(const RaisingOptions &options) {
  for (Operation *op = root->getParentOp(); op && !isa<func::FuncOp>(op);
       op = op->getParentOp())
    if (!isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op))
      return "other threads may update its bins, as it is inside a '" +
             op->getName().getStringRef().str() + "'";

  Refusal refusal;
  root->walk([&](Operation *op) {
    if (std::optional<Access> store = getStore(op); store && !refusal)
      refusal = addUpdate({op, *store}, options);
  });
  if (refusal)
    return refusal;
  for (Operation *op : control)
    if (op->getNumResults() != llvm::count_if(updates, [&](Update &update) {
          return update.result && op->isAncestor(update.op);
        }))
      return "it computes a value besides the bins";
  return std::nullopt;
}

/// Whether callers promise that two memref arguments of a function are apart.
static bool areDistinctArguments(Value lhs, Value rhs,
                                 const RaisingOptions &options) {
  auto first = dyn_cast<BlockArgument>(lhs),
       second = dyn_cast<BlockArgument>(rhs);
  if (!first || !second || first == second ||
      first.getOwner() != second.getOwner() ||
      !first.getOwner()->isEntryBlock())
    return false;
  auto function = dyn_cast<func::FuncOp>(first.getOwner()->getParentOp());
  auto isMarked = [&](BlockArgument argument) {
    return function.getArgAttr(argument.getArgNumber(), "llvm.noalias");
  };
  return function &&
         (options.distinctArguments || isMarked(first) || isMarked(second) ||
          getElementTypeOrSelf(first) != getElementTypeOrSelf(second));
}

/// Whether `fresh` is allocated when `other` exists already.
static bool isAllocatedAfter(Value fresh, Value other) {
  Operation *op = fresh.getDefiningOp();
  return op && hasEffect<MemoryEffects::Allocate>(op, fresh) &&
         DominanceInfo().properlyDominates(other, op);
}

Refusal LoopNest::checkOverlap(Value array,
                               const RaisingOptions &options) const {
  auto getWhole = [](Value view) {
    return memref::skipViewLikeOps(cast<MemrefValue>(view));
  };
  for (const Update &update : updates) {
    Value output = update.access.array;
    if (isa<TensorType>(array.getType()) != isa<TensorType>(output.getType()))
      return "it mixes tensors and memrefs";
    if (isa<TensorType>(array.getType()) ||
        LocalAliasAnalysis().alias(array, output).isNo() ||
        isAllocatedAfter(getWhole(output), getWhole(array)) ||
        areDistinctArguments(getWhole(array), getWhole(output), options))
      continue;
    if (getWhole(array) == getWhole(output))
      return "it uses an output for more than one update of a bin";
    return "an output may overlap another array; mark an argument "
           "llvm.noalias, "
           "or use the option 'distinct-arguments'";
  }
  return std::nullopt;
}
