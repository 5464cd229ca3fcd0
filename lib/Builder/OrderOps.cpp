//===- OrderOps.cpp - The functions for sorts, rows and quantiles ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "ArgumentBuilder.h"

#include "Conversion/Common/IndexSpace.h"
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
  Value tileBins;
  if (a.d.product == HistoTiledOrder) {
    Expr tiles =
        (ids.size() + bins * (align - 1)).ceilDiv(align.max(1)).min(end);
    tileBins = out.slice(end = end - tiles, tiles);
  }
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
                      position, tileBins, /*plan=*/nullptr,
                      /*rule=*/nullptr,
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
  auto declareList = [&](StringRef name, HistoType type) -> Value {
    if (!type)
      return nullptr;
    return a.declare(name, a.getStridedType(a.getType(type), 1,
                                            d.stridedRest ? dynamic : 0));
  };
  Value ids = declareList("ids", d.sampleType),
        sources =
            declareList("sources", d.next ? d.next->sampleType : HistoNoType),
        scales =
            declareList("scales", d.next ? d.next->weightType : HistoNoType);
  Value out = a.declare("out", a.getStridedType(a.getType(d.totalType), 2, 0));
  if (!d.next) {
    SegmentOp::create(a.b, Type(), a.getCombiner(), rows, ids, out,
                      d.accumulate == 0, d.deterministic != 0,
                      /*plan=*/nullptr);
    return;
  }

  GenericBuilder generic(a.b.getLoc(), 2);
  Value bin = generic.toBin(generic.addInput(ids, 0), ids), element, keep;
  Emitter e(a.function.front().getTerminator()), region(generic.b);
  SmallVector<Requirement> requirements;
  if (sources) {
    Array table(e, rows);
    Expr count = table.size(0);
    requirements = {{table.size(1) == Array(e, out).size(1),
                     "the rows and the output differ in width"},
                    {(count != 0) | (Array(e, ids).size() == 0),
                     "there are no rows to take"}};
    Expr source =
             region.wrap(generic.toBin(generic.addInput(sources, 0), sources)),
         isInside = source < count;
    keep = isInside;
    element = Array(region, generic.addParam(rows))
                  .load({isInside.select(source, 0), region.emit<EntryOp>(0)});
  } else {
    element = generic.addInput(rows, {0, 1});
  }
  Type total = getUpdateType(out);
  Expr update = region.wrap(convert(generic.b, element, rows, total));
  if (scales)
    update =
        update * region.wrap(convert(generic.b, generic.addInput(scales, 0),
                                     scales, total));
  generic.groups.push_back(
      {{1}, {bin}, keep, {out}, {update}, {a.getCombiner()}, /*numRowDims=*/1});
  requireArguments(e, requirements, [&] {
    GenericOp op = generic.create(&*e.getInsertionPoint());
    op.setOverwrite(!d.accumulate);
    op.setDeterministic(d.deterministic);
  });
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
  Value ids = d.next ? a.declareInput("ids", d.next->sampleType) : nullptr;
  a.declareWeightsAndMasks();
  SmallVector<Value> fractions(std::max<size_t>(d.fractions, 1));
  for (Value &fraction : fractions)
    fraction = a.declare(
        "q", d.fractions
                 ? a.b.getF64Type()
                 : a.getStridedType(a.getType(d.boundType), 1,
                                    d.stridedRest ? ShapedType::kDynamic : 0));
  Value out = a.declareOutput(d.fractions, /*extraDims=*/ids ? 1 : 0);
  if (d.inPercent)
    fractions = {divideBy100(a, fractions.front())};
  bool locates = d.method == HistoMethodRank;
  Nans nans = locates || d.omitsNans == HistoNansLast ? Nans::Last
              : d.omitsNans                           ? Nans::Omit
                                                      : Nans::Propagate;

  // The named op has no mask of samples to leave out.
  auto counted = llvm::to_vector_of<unsigned>(a.getCountedAxes().asArrayRef());
  GenericBuilder generic(a.b.getLoc(), a.axes.size());
  SmallVector<unsigned> loops(a.axes.size());
  for (auto [loop, axis] :
       llvm::enumerate(llvm::concat<unsigned>(a.batch, counted)))
    loops[axis] = loop;
  GenericBuilder::Group group;
  group.updates = {generic.addInput(samples, loops)};
  for (Value weights : a.weights)
    group.updates.push_back(convert(generic.b, generic.addInput(weights, loops),
                                    weights, a.b.getF64Type()));
  group.keep = a.readMasks(generic, loops);
  if (ids)
    group.bin = {generic.toBin(generic.addInput(ids, loops), ids)};
  generic.groups.push_back(group);
  generic.create(a.function.front().getTerminator(),
                 [&](ValueRange inputs, ValueRange params, ArrayAttr maps) {
                   return GenericQuantileOp::create(
                       generic.b, TypeRange(),
                       static_cast<QuantileMethod>(d.method), inputs, params,
                       fractions, out, nans, locates, hasUnsigned(samples),
                       /*binned=*/ids != nullptr, maps, /*plan=*/nullptr);
                 });
}

void histo::buildOrderOp(ArgumentBuilder &builder) {
  if (builder.d.product == HistoOrder || builder.d.product == HistoTiledOrder)
    return buildOrder(builder);
  return builder.d.product == HistoRows ? buildRows(builder)
                                        : buildQuantiles(builder);
}
