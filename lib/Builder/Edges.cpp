//===- Edges.cpp - Edges, and what is divided by their widths -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "Conversion/Common/BinRule.h"
#include "Conversion/Common/FlatView.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

static int64_t getRank(Value array) {
  return cast<MemRefType>(array.getType()).getRank();
}

/// In a `linalg` op that writes `out`, the indices of the element's entry.
static SmallVector<Expr> getEntryIndices(Emitter &e, Value out) {
  return llvm::map_to_vector(llvm::seq(getRank(out) - 1), [&](int64_t loop) {
    return e.wrap(linalg::IndexOp::create(e, loop));
  });
}

static Expr getLastIndex(Emitter &e, Value out) {
  return e.wrap(linalg::IndexOp::create(e, getRank(out) - 1));
}

void histo::storeEdges(FunctionBuilder &f, const Dimension &dimension,
                       Value edges) {
  Type real = f.getType(
      dimension.binning.rule == HistoRuleNarrowEdges ? HistoF32 : HistoF64);
  Value count = getLastSize(f.b, edges);
  f.mapInto(edges, {}, [&](Emitter &e, ValueRange) {
    SmallVector<Expr> entry = getEntryIndices(e, edges);
    auto read = [&](Value bound) {
      auto array = dyn_cast<MemRefType>(bound.getType());
      Value own = array ? Array(e, bound).load(
                              ArrayRef(entry).take_front(array.getRank()))
                        : bound;
      return e.wrap(convert(e, own, bound, real));
    };
    Expr lo = read(dimension.limits[0]), hi = read(dimension.limits[1]);
    fitRange(e, lo, hi, Rule::Edges);
    Expr bins = e.wrap(count) - 1, number = getLastIndex(e, edges),
         step = hi - lo;
    step = step / bins.to(real, /*isSigned=*/true);
    Expr edge = number.to(real, /*isSigned=*/true) * step + lo;
    return (number == bins).select(hi, edge).to(getElementTypeOrSelf(edges));
  });
}

LogicalResult histo::build(FunctionBuilder &f, const EdgesRequest &request) {
  Dimension dimension{request.binning, nullptr};
  f.takeLimits(dimension);
  if (request.binning.kind != HistoEven || dimension.limits.size() != 2)
    return f.b.emitError("edges are made from two bounds");
  storeEdges(f, dimension, f.takeResult("edges"));
  return success();
}

/// As an f64. It is the difference in the edges' own type, as in NumPy. That of
/// integers may wrap, and is right as an unsigned number.
static Expr getWidth(Emitter &e, Value edges, ArrayRef<Expr> entry, Expr bin) {
  SmallVector<Expr> indices(entry.take_front(getRank(edges) - 1));
  indices.push_back(bin);
  Expr lower = Array(e, edges).load(indices);
  indices.back() = bin + 1;
  return (Array(e, edges).load(indices) - lower).to(e.getF64Type());
}

void histo::storeDensity(FunctionBuilder &f, Value totals, ValueRange edges,
                         Value out) {
  ImplicitLocOpBuilder &b = f.b;
  Type f64 = b.getF64Type();
  SmallVector<OpFoldResult> sizes = memref::getMixedSizes(b, b.getLoc(), out);
  Value sums = memref::AllocOp::create(b, ArrayRef(sizes).drop_back(), f64);
  auto loops = llvm::to_vector(llvm::seq<unsigned>(sizes.size()));
  GenericBuilder generic(b.getLoc(), loops.size());
  Value total =
      convert(generic.b, generic.addInput(totals, loops), totals, f64);
  loops.pop_back();
  generic.groups.push_back(
      {loops, {}, nullptr, {sums}, {total}, {Combiner::Add}});
  generic.create(f.getEnd()).setOverwrite(true);

  auto counts = llvm::map_to_vector(
      edges, [&](Value own) { return getLastSize(b, own); });
  f.mapInto(out, totals, [&](Emitter &e, ValueRange elements) {
    SmallVector<Expr> entry = getEntryIndices(e, out);
    // The innermost dimension comes first.
    auto bins = llvm::map_to_vector(
        llvm::reverse(counts), [&](Value count) { return e.wrap(count) - 1; });
    auto indices = delinearize(getLastIndex(e, out), bins);
    Expr density = e.wrap(convert(e, elements[0], totals, f64));
    for (auto [own, bin] : llvm::zip(edges, llvm::reverse(indices)))
      density = density / getWidth(e, own, entry, bin);
    return (density / Array(e, sums).load(entry)).to(getElementTypeOrSelf(out));
  });
}
