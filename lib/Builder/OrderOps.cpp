//===- OrderOps.cpp - The functions for sorts and quantiles ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "Transforms/GenericBuilder.h"
#include "histo/Planning/Workload.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

LogicalResult histo::build(FunctionBuilder &f, const OrderRequest &request) {
  Emitter e(f.getEnd());
  Array ids(e, f.take(Form::Array, "ids"));
  Expr bins = e.wrap(f.take(Form::Size, "bins")),
       align = e.wrap(f.take(Form::Size, "align"));
  Array out(e, f.takeResult("out"));

  // A part that has too little room comes out short, which the op refuses.
  Expr begin = e.index(0), end = out.size();
  Value tileBins;
  if (request.tileBins) {
    Expr tiles =
        (ids.size() + bins * (align - 1)).ceilDiv(align.max(1)).min(end);
    tileBins = out.slice(end = end - tiles, tiles);
  }
  auto take = [&](bool isWanted, Expr size, bool fromEnd = false) -> Value {
    if (!isWanted)
      return nullptr;
    size = size.min(end - begin);
    if (fromEnd)
      return out.slice(end = end - size, size);
    return out.slice(std::exchange(begin, begin + size), size);
  };
  Value counts = take(request.counts, bins),
        offsets = take(request.offsets, bins + 1),
        position = take(request.position, ids.size(), /*fromEnd=*/true),
        order = take(request.order, end - begin);
  SortByBinOp::create(e, TypeRange(), ids, /*lo=*/nullptr, /*hi=*/nullptr,
                      /*edges=*/nullptr, bins, align, counts, offsets, order,
                      position, tileBins, /*plan=*/nullptr,
                      /*rule=*/nullptr,
                      /*precision=*/nullptr, Upper::Closed, Outliers::Drop);
  return success();
}

/// Frameworks multiply by 0.01 on a GPU, which can give another rank.
static Value divideBy100(FunctionBuilder &f, Value percents) {
  Type f64 = f.b.getF64Type();
  Value fractions = f.allocate(percents, HistoF64);
  auto divide = [&](ImplicitLocOpBuilder &b, ValueRange elements) -> Value {
    Value percent = convert(b, elements[0], percents, f64);
    return arith::DivFOp::create(b, percent, getFloat(b, f64, 100));
  };
  GenericBuilder::createElementwise(f.getEnd(), percents, fractions,
                                    Combiner::Add, divide)
      .setOverwrite(true);
  return fractions;
}

LogicalResult histo::build(FunctionBuilder &f, const SelectRequest &request) {
  std::optional<QuantileMethod> method =
      symbolizeQuantileMethod(request.method);
  std::optional<Nans> nans = symbolizeNans(request.nans);
  if (!method || !nans)
    return f.b.emitError(
        "quantiles have no such method, or no such rule for NaN");
  Value samples = f.take(Form::Array, "samples");
  Value ids = request.hasIds ? f.take(Form::Array, "ids") : nullptr;
  f.takeWeightsAndMasks(request.hasWeights, request.samples);
  size_t numbers = f.countLeft(Form::Number);
  SmallVector<Value> fractions(std::max<size_t>(numbers, 1));
  for (Value &fraction : fractions)
    fraction = f.take(numbers ? Form::Number : Form::Table, "q");
  Value out = f.takeResult("out", numbers);
  if (request.inPercent && !numbers)
    fractions = {divideBy100(f, fractions.front())};
  bool isRank = method == QuantileMethod::Rank;

  // The named op has no mask of samples to leave out.
  auto counted = llvm::to_vector_of<unsigned>(f.getCountedAxes().asArrayRef());
  GenericBuilder generic(f.b.getLoc(), f.axes.size());
  SmallVector<unsigned> loops(f.axes.size());
  for (auto [loop, axis] :
       llvm::enumerate(llvm::concat<unsigned>(f.batch, counted)))
    loops[axis] = loop;
  GenericBuilder::Group group;
  group.updates = {generic.addInput(samples, loops)};
  for (Value weights : f.weights)
    group.updates.push_back(convert(generic.b, generic.addInput(weights, loops),
                                    weights, f.b.getF64Type()));
  group.keep = f.readMasks(generic, loops);
  if (ids)
    group.bin = {generic.toBin(generic.addInput(ids, loops), ids)};
  generic.groups.push_back(group);
  Operation *op = generic.create(
      f.getEnd(), [&](ValueRange inputs, ValueRange params, ArrayAttr maps) {
        return GenericQuantileOp::create(
            generic.b, TypeRange(), *method, inputs, params, fractions, out,
            isRank ? Nans::Last : *nans, isRank || request.locates,
            hasUnsigned(samples),
            /*binned=*/ids != nullptr, maps, /*plan=*/nullptr);
      });
  if (!request.savesMemory)
    return success();
  Variant small;
  small.set(field::kScratch, Scratch::Small);
  return setPlan(op, small);
}
