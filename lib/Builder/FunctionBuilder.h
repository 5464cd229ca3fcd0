//===- FunctionBuilder.h - The function of a request ------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_BUILDER_FUNCTIONBUILDER_H
#define HISTO_LIB_BUILDER_FUNCTIONBUILDER_H

#include "Conversion/Common/Emitter.h"
#include "Transforms/GenericBuilder.h"
#include "histo/Builder/Request.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::histo {

/// The parameters that bin one dimension or channel.
struct Dimension {
  const Binning &binning;
  Value samples;
  /// The bounds, or the edges; and then any exact bounds.
  SmallVector<Value> limits = {};
  /// With the flow bins.
  Value bins = nullptr;
  Indices indices = Indices::Dropped;
};

/// Makes a function with the given forms, and hands out its parameters.
class FunctionBuilder {
public:
  FunctionBuilder(ModuleOp module, const Forms &forms);

  Type getType(HistoType type);
  DenseI64ArrayAttr getCountedAxes();
  Operation *getEnd() { return function.front().getTerminator(); }

  /// The next parameter that has this role. There must be one.
  Value take(Form::Role role, const Twine &name);
  size_t countLeft(Form::Role role) const;
  /// Changes the type of a parameter that nothing uses yet.
  Value retype(Value parameter, Type type);
  /// A result whose last size is `lastSize`, unless that is 0.
  Value takeResult(const Twine &name, int64_t lastSize = 0);
  /// For samples that are produced or in pieces, it gives a value that has
  /// their sign, and `readSample` knows the rest. It gives null after an error.
  Value takeSamples(const Samples &samples);
  /// Parameters that a producer reads must be signless, as its steps know the
  /// sign.
  Value takeSignless(const Twine &name);
  void takeWeightsAndMasks(int32_t count, const Samples &samples);
  /// Leaves out an automatic range.
  void takeLimits(Dimension &dimension);

  /// These give values of the region.
  Value readSample(GenericBuilder &generic, Value samples);
  Value readBound(GenericBuilder &generic, Value bound);
  /// Whether the sample is there and the masks keep it; or null.
  Value readMasks(GenericBuilder &generic, ArrayRef<unsigned> loops);

  /// Appends a check that each of these samples is an id of one of the bins.
  void checkIds(Value samples, Indices indices, Value bins);

  /// Element `lane` of each `lanes` along the last dimension.
  Value getLane(Value array, int64_t lane, int64_t lanes, bool dropsDimension);
  /// A temporary with the shape of `like`.
  Value allocate(Value like, HistoType type);
  /// Appends a `linalg` op that stores what `compute` makes of an element of
  /// each input, and of `out` itself.
  void mapInto(Value out, ValueRange inputs,
               function_ref<Expr(Emitter &, ValueRange)> compute);

  const Forms &forms;
  func::FuncOp function;
  /// Inserts at the end of the function.
  ImplicitLocOpBuilder b;
  SmallVector<unsigned> axes, batch;
  SmallVector<Value> weights;
  Value mask, skipped;

private:
  SmallVector<bool> isTaken;
  /// Null, or what makes the samples of these arrays.
  OwningOpRef<func::FuncOp> producer;
  SmallVector<Value> producerInputs;
  /// For samples in pieces. The last is a value of the latest region.
  Value positions, starts, ends, isInPiece;
};

inline Combiner toCombiner(HistoCombiner combiner) {
  return std::array{Combiner::Add, Combiner::Min, Combiner::Max}[combiner];
}

bool hasUnsigned(Value array);

/// An element of `array`, as another type.
Value convert(ImplicitLocOpBuilder &b, Value element, Value array, Type type);

Value loadSignless(ImplicitLocOpBuilder &b, Value array, ValueRange indices);
Value getFloat(ImplicitLocOpBuilder &b, Type type, double value);
Value getLastSize(ImplicitLocOpBuilder &b, Value array);

/// Each fills the function, or fails after a diagnostic.
LogicalResult build(FunctionBuilder &builder, const CountRequest &request);
LogicalResult build(FunctionBuilder &builder, const LocateRequest &request);
LogicalResult build(FunctionBuilder &builder, const ExtremesRequest &request);
LogicalResult build(FunctionBuilder &builder, const EdgesRequest &request);
LogicalResult build(FunctionBuilder &builder, const RowsRequest &request);
LogicalResult build(FunctionBuilder &builder, const OrderRequest &request);
LogicalResult build(FunctionBuilder &builder, const SelectRequest &request);

/// Appends an op that computes numpy.linspace, whose multiply-add a framework's
/// compiler would fuse.
void storeEdges(FunctionBuilder &builder, const Dimension &dimension,
                Value edges);

/// Appends an op that converts `totals` into `out`. See CountRequest::counter.
void storeConverted(FunctionBuilder &builder, Value totals, Value out);

/// Appends the ops that divide `totals` as numpy.histogramdd does for a
/// density, given each dimension's edges.
void storeDensity(FunctionBuilder &builder, Value totals, ValueRange edges,
                  Value out);

/// Reads the text of a producer. It gives null after a diagnostic.
OwningOpRef<func::FuncOp> parseProducer(StringRef text, MLIRContext *context);

/// Makes a producer of steps, with an argument for each "input". It gives null
/// after a diagnostic.
OwningOpRef<func::FuncOp> buildProducer(FunctionBuilder &builder,
                                        ArrayRef<Step> steps);

/// An index of an array of `size` elements, from an integer that may be
/// negative.
Expr resolveIndex(Expr index, Indices indices, Expr size);

/// Stops the call unless an index is in bounds.
void assertInBounds(Emitter &e, Expr holds);

/// Appends an op that goes over `arrays`, which have one shape, and stops the
/// call unless `holds` for their elements.
void assertForEach(FunctionBuilder &builder, ValueRange arrays,
                   function_ref<Expr(Emitter &, ValueRange)> holds);

/// Copies its ops, and returns its result.
Value inlineProducer(OpBuilder &builder, func::FuncOp producer,
                     ValueRange arguments);

} // namespace mlir::histo

#endif // HISTO_LIB_BUILDER_FUNCTIONBUILDER_H
