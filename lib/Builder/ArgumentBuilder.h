//===- ArgumentBuilder.h - A descriptor's arguments -------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_BUILDER_ARGUMENTBUILDER_H
#define HISTO_LIB_BUILDER_ARGUMENTBUILDER_H

#include "Conversion/Common/Emitter.h"
#include "Descriptor.h"
#include "Transforms/GenericBuilder.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::histo {

inline bool isFloat(HistoType type) { return type >= HistoF16; }

/// The arguments that bin one dimension or channel.
struct Dimension {
  const HistoDescriptor &d;
  Value samples;
  /// The bounds, or the edges.
  SmallVector<Value> limits = {};
  /// With the flow bins.
  Value bins = nullptr;
};

/// Appends a descriptor's arguments to an empty function, in the order of the
/// calls to `declare...`.
struct ArgumentBuilder {
  ArgumentBuilder(const HistoDescriptor &d, func::FuncOp function);

  Type getType(HistoType type);
  Combiner getCombiner() const;
  DenseI64ArrayAttr getCountedAxes();
  /// An array of any sizes. It is contiguous if `innermost` is 0, and otherwise
  /// that is its last stride.
  Type getStridedType(Type element, size_t rank, int64_t innermost);
  Value declare(const Twine &name, Type type);
  Value declareInput(const Twine &name, Type element);
  Value declareInput(const Twine &name, HistoType type) {
    return declareInput(name, getType(type));
  }
  Value declareSamples(HistoType type);
  void declareWeightsAndMasks();
  void declareLimits(Dimension &dimension);
  /// It has the batch axes, `extraDims` more, and then any bins, which are
  /// dynamic if 0.
  Value declareOutput(std::optional<int64_t> bins, size_t extraDims = 0);
  /// Whether the masks keep a sample, in the region; or null.
  Value readMasks(GenericBuilder &generic, ArrayRef<unsigned> loops);
  /// Element `lane` of each `lanes` along the last dimension.
  Value getLane(Value array, int64_t lane, int64_t lanes, bool dropsDimension);
  /// Ends the function with a `linalg` op that stores what `compute` makes of
  /// an element of each input, and of `out` itself.
  void mapInto(Value out, ValueRange inputs,
               function_ref<Expr(Emitter &, ValueRange)> compute);

  const HistoDescriptor &d;
  func::FuncOp function;
  /// Inserts at the end of the function.
  ImplicitLocOpBuilder b;
  SmallVector<unsigned> axes, batch;
  SmallVector<Value> weights;
  Value mask, skipped;
  /// Null, or what makes the samples of these arrays.
  func::FuncOp producer;
  SmallVector<Value> producerInputs;
  /// For samples in pieces.
  Value positions, starts, ends;
};

bool hasUnsigned(Value array);

/// An element of `array`, as another type.
Value convert(ImplicitLocOpBuilder &b, Value element, Value array, Type type);

Value loadSignless(ImplicitLocOpBuilder &b, Value array, ValueRange indices);
Value getFloat(ImplicitLocOpBuilder &b, Type type, double value);
Value getLastSize(ImplicitLocOpBuilder &b, Value array);

/// Fills the function of a sort, a reduction of rows, or quantiles.
void buildOrderOp(ArgumentBuilder &builder);

/// For `checkedSums`, what to build in the place of `narrow`.
HistoDescriptor widenTotals(const HistoDescriptor &narrow);

/// Makes the output of that function a temporary, whose sums then go into an
/// output of the type that `narrow` has.
void narrowOutput(ArgumentBuilder &arguments, const HistoDescriptor &narrow);

/// Computes numpy.linspace. A framework's compiler would fuse its multiply-add.
void buildEvenEdges(ArgumentBuilder &arguments);

/// Reads a descriptor's producer, which must give a `sample`.
llvm::Expected<OwningOpRef<func::FuncOp>> parseProducer(StringRef text,
                                                        Type sample);

/// Copies its ops, and returns its result.
Value inlineProducer(OpBuilder &builder, func::FuncOp producer,
                     ValueRange arguments);

} // namespace mlir::histo

#endif // HISTO_LIB_BUILDER_ARGUMENTBUILDER_H
