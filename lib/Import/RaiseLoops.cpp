//===- RaiseLoops.cpp - Turn a scatter loop into a generic op -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "LoopNest.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::histo;

static constexpr const char *kUsesIndex =
    "it uses a loop's index other than as a whole subscript";

namespace {
/// Moves the body of a nest into a region, whose conditions become `keep`.
class Raiser {
public:
  Raiser(const LoopNest &nest, const RaisingOptions &options)
      : nest(nest), options(options),
        generic(nest.root->getLoc(), nest.loops.size()), b(generic.b),
        before(nest.root->getLoc(), nest.root) {}

  /// Leaves the IR as it is.
  Refusal draft();
  void replace();

private:
  struct Input {
    Access access;
    /// Whether some iterations skip the load.
    bool isConditional;
  };

  Refusal visit(Operation *op, Value condition);
  Refusal addInput(Operation *load, const Access &access, Value condition);
  Refusal addUpdate(const LoopNest::Update &update, Value condition);
  Refusal copy(Operation *op, Value condition);
  Refusal checkRead(Value array) const;
  std::optional<unsigned> countRowDims(const Access &output) const {
    return histo::countRowDims(
        llvm::map_to_vector(output.indices, [&](Value index) {
          return nest.findLoop(index).has_value();
        }));
  }

  Value toValue(OpFoldResult value) {
    return getValueOrCreateConstantIndexOp(before, before.getLoc(), value);
  }
  void countIterations();
  /// The ranges of `access` that the loops visit, or none if that is all of it.
  SmallVector<Range> getRanges(const Access &access, bool isOutput);
  Value viewOutput(const Access &access, ArrayRef<Range> ranges);

  const LoopNest &nest;
  const RaisingOptions &options;
  GenericBuilder generic;
  ImplicitLocOpBuilder &b, before;
  IRMapping values;
  SmallVector<Input> inputs;
  SmallVector<const LoopNest::Update *> updates;
  SmallVector<Value> iterations;
};
} // namespace

//===----------------------------------------------------------------------===//
// The region
//===----------------------------------------------------------------------===//

Refusal Raiser::checkRead(Value array) const {
  if (!nest.getInvariant(array))
    return "it reads an array that it makes or updates";
  if (Refusal refusal = checkInput(array))
    return refusal;
  return nest.checkOverlap(array, options);
}

Refusal Raiser::addInput(Operation *load, const Access &access,
                         Value condition) {
  if (Refusal refusal = checkRead(access.array))
    return refusal;
  // The op reads every element, and stops where an array does.
  for (const LoopNest::Update &update : nest.updates)
    if (!load->getParentRegion()->isAncestor(update.op->getParentRegion()))
      return "it reads an array under a condition that an update is not under";

  GenericBuilder::Loops loops;
  for (Value index : access.indices) {
    std::optional<unsigned> loop = nest.findLoop(index);
    if (loop ? llvm::is_contained(loops, *loop) : !nest.getInvariant(index))
      return kUsesIndex;
    if (!loop && condition)
      return "it reads a fixed row or column under a condition";
    loops.push_back(loop ? *loop : generic.addLoop());
  }
  inputs.push_back({access, condition != nullptr});
  SmallVector<Value, 1> element;
  b.createOrFold<UnrealizedConversionCastOp>(
      element, load->getResult(0).getType(),
      generic.addInput(access.array, loops));
  values.map(load->getResult(0), element.front());
  return std::nullopt;
}

Refusal Raiser::addUpdate(const LoopNest::Update &update, Value condition) {
  GenericBuilder::Group group{
      {},
      {},
      condition,
      {update.access.array},
      {update.combination.createUpdate(generic.b, values)},
      {update.combination.combiner}};
  for (Value index : update.access.indices) {
    std::optional<unsigned> loop = nest.findLoop(index);
    if (!loop)
      group.bin.push_back(values.lookupOrDefault(index));
    else if (llvm::is_contained(group.batch, *loop))
      return kUsesIndex;
    else
      group.batch.push_back(*loop);
  }
  std::optional<unsigned> numRowDims = countRowDims(update.access);
  if (update.result && !numRowDims)
    return "the output has a batch dimension between two binned ones";
  group.numRowDims = numRowDims.value_or(0);
  if (nest.findLoop(update.combination.update))
    return kUsesIndex;
  generic.groups.push_back(std::move(group));
  updates.push_back(&update);
  return std::nullopt;
}

Refusal Raiser::copy(Operation *op, Value condition) {
  Refusal refusal;
  op->walk([&](Operation *nested) {
    if (llvm::any_of(nested->getResultTypes(), llvm::IsaPred<ShapedType>) ||
        !runsOnGpu(nested))
      refusal =
          "it also has a '" + nested->getName().getStringRef().str() + "'";
  });
  if (refusal)
    return refusal;

  SetVector<Value> used(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), used);
  for (Value value : used) {
    if (nest.findLoop(value))
      return kUsesIndex;
    if (!isa<ShapedType>(value.getType()) || values.contains(value))
      continue;
    if (Refusal unreadable = checkRead(value))
      return unreadable;
    values.map(value, generic.addParam(value));
  }
  if (!condition || isSpeculatable(op) || op->getNumResults() == 0) {
    b.clone(*op, values);
    return std::nullopt;
  }

  // What could trap keeps its condition.
  if (!llvm::all_of(op->getResultTypes(), [](Type type) {
        return type.isSignlessIntOrIndexOrFloat();
      }))
    return "it reads an unsigned table under a condition";
  auto guard = scf::IfOp::create(b, op->getResultTypes(), condition,
                                 /*withElseRegion=*/true);
  OpBuilder taken = guard.getThenBodyBuilder(),
            skipped = guard.getElseBodyBuilder();
  scf::YieldOp::create(taken, op->getLoc(),
                       taken.clone(*op, values)->getResults());
  scf::YieldOp::create(
      skipped, op->getLoc(),
      llvm::map_to_vector(op->getResultTypes(), [&](Type type) -> Value {
        return arith::ConstantOp::create(skipped, op->getLoc(),
                                         b.getZeroAttr(type));
      }));
  values.map(op->getResults(), guard.getResults());
  return std::nullopt;
}

Refusal Raiser::visit(Operation *op, Value condition) {
  for (const LoopNest::Update &update : nest.updates)
    if (update.op == op)
      return addUpdate(update, condition);
  if (nest.updating.contains(op))
    return std::nullopt;
  if (!nest.control.contains(op)) {
    std::optional<Access> load = Access::ofLoad(op);
    bool isInput = load && llvm::any_of(load->indices, [&](Value index) {
                     return nest.findLoop(index).has_value();
                   });
    return isInput ? addInput(op, *load, condition) : copy(op, condition);
  }

  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    Value inner = condition;
    if (auto branch = dyn_cast<scf::IfOp>(op)) {
      Value holds = values.lookupOrDefault(branch.getCondition());
      if (&region == &branch.getElseRegion())
        holds = arith::XOrIOp::create(
            b, holds, arith::ConstantIntOp::create(b, 1, /*width=*/1));
      inner = generic.conjoin(condition, holds);
    }
    for (Operation &nested : region.front().without_terminator())
      if (Refusal refusal = visit(&nested, inner))
        return refusal;
  }
  return std::nullopt;
}

Refusal Raiser::draft() {
  if (Refusal refusal = visit(nest.root, /*condition=*/nullptr))
    return refusal;
  for (const LoopNest::Loop &loop : nest.loops)
    if (llvm::none_of(inputs, [&](const Input &input) {
          return llvm::is_contained(input.access.indices, loop.index);
        }))
      return "no input follows one of its loops";
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// The operands
//===----------------------------------------------------------------------===//

static bool isSizeOf(Value size, Value array, int64_t dim) {
  FailureOr<bool> equal =
      ValueBoundsConstraintSet::areEqual({size}, {array, dim});
  return succeeded(equal) && *equal;
}

void Raiser::countIterations() {
  // An array that is not touched in every iteration may end before the loop.
  // The iterations past its end can have no effect.
  SmallVector<Access> bounding;
  for (const Input &input : inputs)
    if (input.isConditional)
      bounding.push_back(input.access);
  Value keep = generic.groups.front().keep;
  if (keep && llvm::all_of(generic.groups,
                           [&](auto &group) { return group.keep == keep; }))
    for (const LoopNest::Update *update : updates)
      bounding.push_back(update->access);

  for (const LoopNest::Loop &loop : nest.loops) {
    Value upper = toValue(loop.upper), count = upper;
    for (const Access &access : bounding)
      for (auto [dim, index] : llvm::enumerate(access.indices))
        if (index == loop.index && !isSizeOf(upper, access.array, dim))
          count = before.createOrFold<arith::MinSIOp>(
              count, toValue(getSize(before, access.array, dim)));
    count = before.createOrFold<arith::CeilDivSIOp>(
        before.createOrFold<arith::SubIOp>(count, toValue(loop.lower)),
        toValue(loop.step));
    if (!count.getDefiningOp<ShapedDimOpInterface>())
      count = before.createOrFold<arith::MaxSIOp>(
          count, toValue(before.getIndexAttr(0)));
    iterations.push_back(count);
  }
}

SmallVector<Range> Raiser::getRanges(const Access &access, bool isOutput) {
  OpFoldResult zero = before.getIndexAttr(0), one = before.getIndexAttr(1);
  SmallVector<Range> ranges;
  bool isWhole = true;
  for (auto [dim, index] : llvm::enumerate(access.indices)) {
    std::optional<unsigned> position = nest.findLoop(index);
    if (!position && isOutput) {
      ranges.push_back({zero, getSize(before, access.array, dim), one});
      continue;
    }
    Range &range =
        ranges.emplace_back(Range{nest.getInvariant(index), one, one});
    if (position)
      range = {nest.loops[*position].lower,
               getAsOpFoldResult(iterations[*position]),
               nest.loops[*position].step};
    isWhole &= isZeroInteger(range.offset) && isOneInteger(range.stride) &&
               isSizeOf(toValue(range.size), access.array, dim);
  }
  return isWhole ? SmallVector<Range>() : ranges;
}

/// The part of an output that the loops visit, with its binned dimensions
/// next to each other.
Value Raiser::viewOutput(const Access &access, ArrayRef<Range> ranges) {
  Value view = ranges.empty()
                   ? access.array
                   : createSlice(before, access.array, ranges)->getResult(0);
  SmallVector<unsigned> order, binned;
  for (auto [dim, index] : llvm::enumerate(access.indices))
    (nest.findLoop(index) ? order : binned).push_back(dim);
  order.append(binned);
  if (countRowDims(access))
    return view;
  return memref::TransposeOp::create(
      before, view,
      AffineMapAttr::get(AffineMap::getPermutationMap(order, b.getContext())));
}

/// Lets neighbouring outputs with the same bin share its search.
static void joinGroups(std::vector<GenericBuilder::Group> &groups) {
  for (size_t i = groups.size(); i-- > 1;) {
    GenericBuilder::Group &first = groups[i - 1], &second = groups[i];
    auto type = cast<ShapedType>(first.outputs.front().getType());
    if (std::tie(first.batch, first.bin, first.keep, first.numRowDims) !=
            std::tie(second.batch, second.bin, second.keep,
                     second.numRowDims) ||
        !cast<ShapedType>(second.outputs.front().getType())
             .hasStaticShape(type.getShape()))
      continue;
    first.outputs.append(second.outputs);
    first.updates.append(second.updates);
    first.combiners.append(second.combiners);
    groups.erase(groups.begin() + i);
  }
}

void Raiser::replace() {
  countIterations();
  for (auto [array, input] : llvm::zip(generic.inputs, inputs))
    if (SmallVector<Range> ranges = getRanges(input.access, /*isOutput=*/false);
        !ranges.empty())
      array = createSlice(before, array, ranges)->getResult(0);
  SmallVector<SmallVector<Range>> outputRanges;
  for (auto [group, update] : llvm::zip(generic.groups, updates))
    group.outputs = {
        viewOutput(update->access, outputRanges.emplace_back(getRanges(
                                       update->access, /*isOutput=*/true)))};
  joinGroups(generic.groups);

  GenericOp histogram = generic.create(nest.root);
  for (auto [part, update, ranges] :
       llvm::zip(histogram.getResults(), updates, outputRanges)) {
    auto [offsets, sizes, strides] = getOffsetsSizesAndStrides(ranges);
    Value result = update->result;
    result.replaceAllUsesWith(
        ranges.empty()
            ? Value(part)
            : tensor::InsertSliceOp::create(before, part, update->access.array,
                                            offsets, sizes, strides));
  }
  nest.root->erase();
}

Refusal histo::raiseLoop(Operation *loop, const RaisingOptions &options) {
  LoopNest nest(loop);
  if (Refusal refusal = nest.analyze(options))
    return refusal;
  Raiser raiser(nest, options);
  Refusal refusal = raiser.draft();
  if (!refusal)
    raiser.replace();
  return refusal;
}
