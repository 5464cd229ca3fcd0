//===- Rows.cpp - The function that combines rows -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "Conversion/Common/IndexSpace.h"
#include "histo/Planning/Variant.h"
#include "histo/Planning/Workload.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::histo;

namespace {
/// The parameters of a RowInput.
struct Operand {
  RowInput input;
  Value array;
  /// The row that each id takes, or null.
  Value sources = nullptr;
};

class RowsBuilder {
public:
  RowsBuilder(FunctionBuilder &f, const RowsRequest &request);
  LogicalResult build();

private:
  void checkIndices();
  /// An element of an operand, as a value of the region.
  Value read(GenericBuilder &generic, const Operand &operand);
  /// It gives null after a diagnostic.
  Value computeUpdate(GenericBuilder &generic, Type type);
  Operation *createGeneric(Value totals, bool overwrites);

  FunctionBuilder &f;
  const RowsRequest &request;
  Emitter e;
  SmallVector<Operand> operands;
  Value ids, out;
  /// Whether each gather that drops rows has found its own, or null.
  Value keep;
  SmallVector<Requirement> requirements;
};
} // namespace

RowsBuilder::RowsBuilder(FunctionBuilder &f, const RowsRequest &request)
    : f(f), request(request), e(f.getEnd()) {
  for (const RowInput &input : request.inputs) {
    const char *name = ids ? "input" : "rows";
    operands.push_back({input, request.steps.empty() ? f.take(Form::Array, name)
                                                     : f.takeSignless(name)});
    if (!ids)
      ids = f.take(Form::Array, "ids");
    if (input.gather)
      operands.back().sources = f.take(Form::Array, "sources");
  }
  out = f.takeResult("out");
}

/// One launch checks the ids and the row numbers of all the gathers.
void RowsBuilder::checkIndices() {
  SmallVector<Value> arrays;
  SmallVector<std::pair<Indices, Value>> limits;
  auto add = [&](Value array, Indices indices, Value table) {
    if (indices == Indices::Dropped)
      return;
    arrays.push_back(array);
    limits.emplace_back(indices, Array(e, table).size());
  };
  add(ids, request.indices, out);
  for (const Operand &operand : operands)
    add(operand.sources, operand.input.gather.value_or(Indices::Dropped),
        operand.array);
  if (arrays.empty())
    return;
  assertForEach(f, arrays, [&](Emitter &body, ValueRange elements) {
    Expr holds = body.boolean(true);
    for (auto [array, element, limit] : llvm::zip(arrays, elements, limits)) {
      Expr index =
               body.wrap(element).to(body.getIndexType(), !hasUnsigned(array)),
           size = body.wrap(limit.second);
      holds = holds & (resolveIndex(index, limit.first, size) < size);
    }
    return holds;
  });
}

Value RowsBuilder::read(GenericBuilder &generic, const Operand &operand) {
  bool hasColumns = cast<MemRefType>(operand.array.getType()).getRank() == 2;
  if (!operand.input.gather)
    return hasColumns ? generic.addInput(operand.array, {0, 1})
                      : generic.addInput(operand.array, 0);

  Array table(e, operand.array);
  Expr count = table.size();
  requirements.push_back({(count != 0) | (Array(e, ids).size() == 0),
                          "there are no rows to take"});
  Emitter region(generic.b);
  Value source =
      generic.toBin(generic.addInput(operand.sources, 0), operand.sources);
  Expr row = resolveIndex(region.wrap(source), *operand.input.gather,
                          region.wrap(count)),
       isInside = row < count;
  if (operand.input.gather == Indices::Dropped)
    keep = generic.conjoin(keep, isInside);
  SmallVector<Expr> indices{isInside.select(row, 0)};
  if (hasColumns) {
    int64_t repeats = operand.input.repeats;
    requirements.push_back({table.size(1) * repeats == Array(e, out).size(1),
                            "the rows and the output differ in width"});
    indices.push_back(region.emit<EntryOp>(0) / repeats);
  }
  return Array(region, generic.addParam(operand.array)).load(indices);
}

Value RowsBuilder::computeUpdate(GenericBuilder &generic, Type type) {
  auto elements = llvm::map_to_vector(
      operands, [&](const Operand &operand) { return read(generic, operand); });
  if (request.steps.empty()) {
    Emitter region(generic.b);
    Expr product;
    for (auto [element, operand] : llvm::zip(elements, operands)) {
      Expr factor =
          region.wrap(convert(generic.b, element, operand.array, type));
      product = Value(product) ? product * factor : factor;
    }
    return product;
  }
  OwningOpRef<func::FuncOp> producer = buildProducer(f, request.steps);
  if (!producer)
    return nullptr;
  if (!llvm::equal(producer->getArgumentTypes(),
                   ValueRange(elements).getTypes())) {
    f.b.emitError("the producer's arguments do not match the arrays");
    return nullptr;
  }
  Value element = inlineProducer(generic.b, *producer, elements);
  return convert(generic.b, element, /*array=*/element, type);
}

Operation *RowsBuilder::createGeneric(Value totals, bool overwrites) {
  GenericBuilder generic(f.b.getLoc(), 2);
  Emitter region(generic.b);
  Value bin = generic.toBin(generic.addInput(ids, 0), ids);
  if (request.indices == Indices::Wrapped)
    bin = resolveIndex(region.wrap(bin), request.indices, Array(e, out).size());
  Value update = computeUpdate(generic, getUpdateType(totals));
  if (!update)
    return nullptr;
  generic.groups.push_back({{1},
                            {bin},
                            keep,
                            {totals},
                            {update},
                            {toCombiner(request.combiner)},
                            /*numRowDims=*/1});
  GenericOp op;
  requireArguments(e, requirements,
                   [&] { op = generic.create(&*e.getInsertionPoint()); });
  op.setOverwrite(overwrites);
  op.setDeterministic(request.deterministic);
  return op;
}

LogicalResult RowsBuilder::build() {
  checkIndices();
  // The op itself combines halves in f32, and rounds them once.
  bool isHalf = request.type == HistoF16 || request.type == HistoBF16,
       isWidenedByOp =
           isHalf && request.counter == HistoF32 && !request.deterministic,
       converts = request.counter && !isWidenedByOp,
       overwrites = converts || !f.forms.accumulates;
  Value totals = converts ? f.allocate(out, request.counter) : out;
  bool fitsNamedOp = operands.size() == 1 && !operands.front().sources &&
                     request.steps.empty() &&
                     request.indices != Indices::Wrapped;
  Operation *op =
      fitsNamedOp
          ? SegmentOp::create(f.b, Type(), toCombiner(request.combiner),
                              operands.front().array, ids, totals, overwrites,
                              request.deterministic, /*plan=*/nullptr)
          : createGeneric(totals, overwrites);
  if (!op)
    return failure();
  if (converts)
    storeConverted(f, totals, out);
  Variant plan;
  if (request.ordered)
    plan.set(field::kSums, Sums::Ordered);
  if (request.savesMemory)
    plan.set(field::kScratch, Scratch::Small);
  return request.ordered || request.savesMemory ? setPlan(op, plan) : success();
}

LogicalResult histo::build(FunctionBuilder &f, const RowsRequest &request) {
  return RowsBuilder(f, request).build();
}
