//===- FunctionBuilder.cpp - The function of a request --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "FunctionBuilder.h"

#include "histo/IR/HistoOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::arith;
using namespace mlir::histo;

//===----------------------------------------------------------------------===//
// Parameters
//===----------------------------------------------------------------------===//

static Type getFormType(const Form &form, Type element) {
  if (form.rank == Form::kScalar)
    return form.role == Form::Size ? IndexType::get(element.getContext())
                                   : element;
  SmallVector<int64_t> sizes(form.rank, ShapedType::kDynamic), strides = sizes;
  if (form.rank == 0 || form.layout == HistoContiguous)
    return MemRefType::get(sizes, element);
  if (form.layout == HistoPaddedRows)
    strides.back() = 1;
  return MemRefType::get(
      sizes, element, StridedLayoutAttr::get(element.getContext(), 0, strides));
}

FunctionBuilder::FunctionBuilder(ModuleOp module, const Forms &forms)
    : forms(forms),
      b(ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody())),
      axes(llvm::to_vector(llvm::seq<unsigned>(forms.rank))),
      batch(llvm::filter_to_vector(
          axes, [&](unsigned axis) { return forms.batchAxes >> axis & 1; })),
      isTaken(forms.parameters.size()) {
  auto types = llvm::map_to_vector(forms.parameters, [&](const Form &form) {
    return getFormType(form, getType(form.type));
  });
  function = func::FuncOp::create(b, "histogram", b.getFunctionType(types, {}));
  b.setInsertionPointToStart(function.addEntryBlock());
  b.setInsertionPoint(func::ReturnOp::create(b));
}

Type FunctionBuilder::getType(HistoType type) {
  if (type >= HistoF16)
    return std::array<Type, 4>{b.getF16Type(), b.getBF16Type(), b.getF32Type(),
                               b.getF64Type()}[type - HistoF16];
  if (type >= HistoU8)
    return b.getIntegerType(8 << (type - HistoU8), /*isSigned=*/false);
  return b.getIntegerType(type < HistoI8 ? 1 : 8 << (type - HistoI8));
}

DenseI64ArrayAttr FunctionBuilder::getCountedAxes() {
  SmallVector<int64_t> counted;
  llvm::copy_if(axes, std::back_inserter(counted), [&](unsigned axis) {
    return !llvm::is_contained(batch, axis);
  });
  return b.getDenseI64ArrayAttr(counted);
}

size_t FunctionBuilder::countLeft(Form::Role role) const {
  return llvm::count_if(llvm::seq(isTaken.size()), [&](size_t position) {
    return !isTaken[position] && forms.parameters[position].role == role;
  });
}

Value FunctionBuilder::take(Form::Role role, const Twine &name) {
  size_t position = 0;
  while (isTaken[position] || forms.parameters[position].role != role)
    ++position;
  isTaken[position] = true;
  BlockArgument parameter = function.getArgument(position);
  parameter.setLoc(NameLoc::get(b.getStringAttr(name)));
  return parameter;
}

Value FunctionBuilder::retype(Value parameter, Type type) {
  parameter.setType(type);
  function.setType(b.getFunctionType(function.front().getArgumentTypes(), {}));
  return parameter;
}

Value FunctionBuilder::takeResult(const Twine &name, int64_t lastSize) {
  Value result = take(Form::Result, name);
  auto type = cast<MemRefType>(result.getType());
  if (lastSize == 0 || type.getRank() == 0)
    return result;
  SmallVector<int64_t> shape(type.getShape());
  shape.back() = lastSize;
  return retype(result, MemRefType::Builder(type).setShape(shape));
}

Value FunctionBuilder::takeSamples(const Samples &samples) {
  if (samples.inPieces) {
    positions = take(Form::Array, "positions");
    starts = take(Form::Array, "starts");
    ends = take(Form::Array, "ends");
    return take(Form::Table, "samples");
  }
  if (samples.producer.empty() && samples.steps.empty())
    return take(Form::Array, "samples");
  producer = samples.steps.empty()
                 ? parseProducer(samples.producer, b.getContext())
                 : buildProducer(*this, samples.steps);
  if (!producer)
    return nullptr;
  for (Type type : producer->getArgumentTypes()) {
    Value input = countLeft(Form::Array) ? takeSignless("input") : nullptr;
    if (!input || getElementTypeOrSelf(input) != type) {
      b.emitError("the producer's arguments do not match the arrays");
      return nullptr;
    }
    producerInputs.push_back(input);
  }
  return ConstantOp::create(b, b.getZeroAttr(producer->getResultTypes()[0]));
}

Value FunctionBuilder::takeSignless(const Twine &name) {
  Value array = take(Form::Array, name);
  auto type = cast<MemRefType>(array.getType());
  return retype(array, type.clone(getSignlessType(type.getElementType())));
}

void FunctionBuilder::takeWeightsAndMasks(int32_t count,
                                          const Samples &samples) {
  weights.resize(count);
  for (Value &array : weights)
    array = take(Form::Array, "weights");
  mask = samples.masked ? take(Form::Array, "mask") : nullptr;
  skipped = samples.skipped ? take(Form::Array, "skipped") : nullptr;
}

void FunctionBuilder::takeLimits(Dimension &dimension) {
  const Binning &binning = dimension.binning;
  auto takeBounds = [&](Form::Role role) {
    for (const char *name : {"lo", "hi"}) {
      Value bound = dimension.limits.emplace_back(take(role, name));
      auto integer = dyn_cast<IntegerType>(bound.getType());
      // Signless bounds have the sign of the samples.
      if (integer && !binning.typedBounds)
        retype(bound, getSignlessType(integer));
      else if (integer && integer.isSignless() && integer.getWidth() > 1)
        retype(bound, b.getIntegerType(integer.getWidth(), /*isSigned=*/true));
    }
  };
  if (binning.kind == HistoEdges)
    dimension.limits = {take(Form::Table, "edges")};
  else if (binning.kind >= HistoEven && binning.kind != HistoNonZero &&
           binning.bounds != HistoAutoBounds)
    takeBounds(binning.bounds == HistoArrayBounds ? Form::Array : Form::Number);
  if (binning.hasExactBounds)
    takeBounds(Form::Table);
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

Value FunctionBuilder::readSample(GenericBuilder &generic, Value samples) {
  if (producer)
    return inlineProducer(generic.b, *producer,
                          llvm::map_to_vector(producerInputs, [&](Value input) {
                            return generic.addInput(input, axes);
                          }));
  if (!positions)
    return generic.addInput(samples, axes);
  ImplicitLocOpBuilder &region = generic.b;
  Value position = ExtUIOp::create(region, b.getI64Type(),
                                   generic.addInput(positions, axes));
  position = AddIOp::create(region, readBound(generic, starts), position);
  isInPiece = CmpIOp::create(region, CmpIPredicate::ult, position,
                             readBound(generic, ends));
  position = SelectOp::create(region, isInPiece, position,
                              ConstantIntOp::create(b, 0, 64));
  Value index = IndexCastOp::create(region, b.getIndexType(), position);
  return loadSignless(region, generic.addParam(samples), index);
}

Value FunctionBuilder::readBound(GenericBuilder &generic, Value bound) {
  auto array = dyn_cast<MemRefType>(bound.getType());
  if (!array)
    return bound;
  return array.getRank() != 0
             ? generic.addInput(bound, batch)
             : loadSignless(generic.b, generic.addParam(bound), {});
}

Value FunctionBuilder::readMasks(GenericBuilder &generic,
                                 ArrayRef<unsigned> loops) {
  Value keep = generic.conjoin(isInPiece,
                               mask ? generic.addInput(mask, loops) : nullptr);
  if (!skipped)
    return keep;
  return generic.conjoin(keep, XOrIOp::create(generic.b,
                                              generic.addInput(skipped, loops),
                                              ConstantIntOp::create(b, 1, 1)));
}

void FunctionBuilder::checkIds(Value samples, Indices indices, Value bins) {
  ValueRange arrays = producer ? ValueRange(producerInputs) : samples;
  assertForEach(*this, arrays, [&](Emitter &e, ValueRange elements) {
    Value id = producer ? inlineProducer(e, *producer, elements) : elements[0];
    Expr index = e.wrap(id).to(e.getIndexType(), !hasUnsigned(samples));
    return resolveIndex(index, indices, e.wrap(bins)) < e.wrap(bins);
  });
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

Value FunctionBuilder::getLane(Value array, int64_t lane, int64_t lanes,
                               bool dropsDimension) {
  auto type = cast<MemRefType>(array.getType());
  SmallVector<OpFoldResult> offsets(type.getRank(), b.getIndexAttr(0)),
      sizes = memref::getMixedSizes(b, b.getLoc(), array),
      strides(type.getRank(), b.getIndexAttr(1));
  offsets.back() = b.getIndexAttr(lane);
  if (dropsDimension) {
    sizes.back() = b.getIndexAttr(1);
    type = memref::SubViewOp::inferRankReducedResultType(
        type.getShape().drop_back(), type, offsets, sizes, strides);
    return memref::SubViewOp::create(b, type, array, offsets, sizes, strides);
  }
  sizes.back() = b.createOrFold<DivUIOp>(
      getValueOrCreateConstantIndexOp(b, b.getLoc(), sizes.back()),
      ConstantIndexOp::create(b, lanes));
  strides.back() = b.getIndexAttr(lanes);
  return memref::SubViewOp::create(b, array, offsets, sizes, strides);
}

Value FunctionBuilder::allocate(Value like, HistoType type) {
  return memref::AllocOp::create(b, memref::getMixedSizes(b, b.getLoc(), like),
                                 getType(type));
}

void FunctionBuilder::mapInto(
    Value out, ValueRange inputs,
    function_ref<Expr(Emitter &, ValueRange)> compute) {
  Emitter e(getEnd());
  unsigned rank = cast<MemRefType>(out.getType()).getRank();
  linalg::GenericOp::create(
      e, inputs, out,
      SmallVector(inputs.size() + 1, e.getMultiDimIdentityMap(rank)),
      SmallVector(rank, utils::IteratorType::parallel),
      [&](OpBuilder &, Location, ValueRange elements) {
        linalg::YieldOp::create(e, Value(compute(e, elements)));
      });
}

bool histo::hasUnsigned(Value array) {
  return isUnsignedElement(getElementTypeOrSelf(array));
}

Value histo::convert(ImplicitLocOpBuilder &b, Value element, Value array,
                     Type type) {
  return convertScalarToDtype(b, b.getLoc(), element, type, hasUnsigned(array));
}

Value histo::loadSignless(ImplicitLocOpBuilder &b, Value array,
                          ValueRange indices) {
  Value element = memref::LoadOp::create(b, array, indices);
  Type bits = getSignlessType(element.getType());
  if (bits == element.getType())
    return element;
  return UnrealizedConversionCastOp::create(b, bits, element).getResult(0);
}

Value histo::getFloat(ImplicitLocOpBuilder &b, Type type, double value) {
  return ConstantOp::create(b, b.getFloatAttr(type, value));
}

Value histo::getLastSize(ImplicitLocOpBuilder &b, Value array) {
  return b.createOrFold<memref::DimOp>(
      array, cast<MemRefType>(array.getType()).getRank() - 1);
}
