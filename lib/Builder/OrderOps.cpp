//===- OrderOps.cpp - The functions for sorts, rows and quantiles ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "Transforms/GenericBuilder.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::histo;

static_assert(HistoMethodLower == llvm::to_underlying(QuantileMethod::Lower) &&
              HistoMethodRank == llvm::to_underlying(QuantileMethod::Rank));

static void buildOrder(ArgumentBuilder &a) {
  Emitter e(a.function.front().getTerminator());
  Array ids(e, a.declareInput("ids", a.d.sampleType));
  Expr bins = e.wrap(a.declare("bins", e.getIndexType())),
       align = e.wrap(a.declare("align", e.getIndexType()));
  Array out(e, a.declareOutput(0));

  // A part that has too little room comes out short, which the op refuses.
  Expr begin = e.index(0), end = out.size();
  auto take = [&](HistoOrderPart part, Expr size) -> Value {
    if (a.d.omitted & part)
      return nullptr;
    size = size.min(end - begin);
    if (part == HistoPartPosition)
      return out.slice(end = end - size, size);
    return out.slice(std::exchange(begin, begin + size), size);
  };
  Value counts = take(HistoPartCounts, bins),
        offsets = take(HistoPartOffsets, bins + 1),
        position = take(HistoPartPosition, ids.size()),
        order = take(HistoPartOrder, end - begin);
  SortByBinOp::create(e, TypeRange(), ids, /*lo=*/nullptr, /*hi=*/nullptr,
                      /*edges=*/nullptr, bins, align, counts, offsets, order,
                      position, /*plan=*/nullptr, /*rule=*/nullptr,
                      /*precision=*/nullptr, Upper::Closed, Outliers::Drop);
}

static void buildRows(ArgumentBuilder &a) {
  const HistoDescriptor &d = a.d;

  constexpr int64_t dynamic = ShapedType::kDynamic;
  Value rows =
      a.declare("rows", a.getStridedType(a.getType(d.weightType), 2,
                                         d.layout == HistoPaddedRows ? 1
                                         : d.layout                  ? dynamic
                                                                     : 0));
  Value ids = a.declare("ids", a.getStridedType(a.getType(d.sampleType), 1,
                                                d.stridedRest ? dynamic : 0));
  Value out = a.declare("out", a.getStridedType(a.getType(d.totalType), 2, 0));
  SegmentOp::create(a.b, Type(), a.getCombiner(), rows, ids, out,
                    d.accumulate == 0, d.deterministic != 0, /*plan=*/nullptr);
}

/// Frameworks multiply by 0.01 on a GPU, which can give another rank.
static Value divideBy100(ArgumentBuilder &a, Value percents) {
  Type f64 = a.b.getF64Type();
  Value fractions = memref::AllocOp::create(
      a.b, ArrayRef<OpFoldResult>(getLastSize(a.b, percents)), f64);
  auto divide = [&](ImplicitLocOpBuilder &b, ValueRange elements) -> Value {
    Value percent = convert(b, elements[0], percents, f64);
    return arith::DivFOp::create(b, percent, getFloat(b, f64, 100));
  };
  GenericBuilder::createElementwise(a.function.front().getTerminator(),
                                    percents, fractions, Combiner::Add, divide)
      .setOverwrite(true);
  return fractions;
}

static void buildQuantiles(ArgumentBuilder &a) {
  const HistoDescriptor &d = a.d;
  Value samples = a.declareInput("samples", d.sampleType);
  SmallVector<Value> fractions(std::max<size_t>(d.fractions, 1));
  for (Value &fraction : fractions)
    fraction = a.declare(
        "q", d.fractions
                 ? a.b.getF64Type()
                 : a.getStridedType(a.getType(d.boundType), 1,
                                    d.stridedRest ? ShapedType::kDynamic : 0));
  Value out = a.declareOutput(d.fractions);
  if (d.inPercent)
    fractions = {divideBy100(a, fractions.front())};
  bool locates = d.method == HistoMethodRank;
  Nans nans = d.omitsNans ? Nans::Omit : Nans::Propagate;
  QuantileOp::create(a.b, Type(), static_cast<QuantileMethod>(d.method),
                     samples, fractions, out, locates ? Nans::Last : nans,
                     locates,
                     /*plan=*/nullptr, a.getCountedAxes());
}

void histo::buildOrderOp(ArgumentBuilder &builder) {
  if (builder.d.product == HistoOrder)
    return buildOrder(builder);
  return builder.d.product == HistoRows ? buildRows(builder)
                                        : buildQuantiles(builder);
}
