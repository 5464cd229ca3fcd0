//===- Signature.cpp - What a compiled function takes and gives -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signature.h"

#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

using namespace mlir;
using namespace mlir::histo;

static_assert(Parameter::kDynamic == ShapedType::kDynamic);

std::string ElementType::str() const {
  static constexpr StringLiteral prefixes[] = {"i", "i", "ui", "f", "bf"};
  return (prefixes[kind] + Twine(kind == Bool ? 1 : 8 * bytes)).str();
}

std::string Parameter::str() const {
  std::string text;
  for (int64_t size : shape)
    text += (size == kDynamic ? "?" : llvm::itostr(size)) + "x";
  return text + type.str();
}

static std::optional<ElementType> getElementType(Type type) {
  if (type.isIndex())
    return ElementType{ElementType::Signed, sizeof(int64_t)};
  if (type.isInteger(1))
    return ElementType{ElementType::Bool, 1};
  if (type.isBF16())
    return ElementType{ElementType::BFloat, 2};
  if (type.isF16() || type.isF32() || type.isF64())
    return ElementType{ElementType::Float, getStorageBytes(type)};
  if (type.isInteger() &&
      llvm::is_contained({8U, 16U, 32U, 64U}, type.getIntOrFloatBitWidth()))
    return ElementType{type.isUnsignedInteger() ? ElementType::Unsigned
                                                : ElementType::Signed,
                       getStorageBytes(type)};
  return std::nullopt;
}

static std::optional<Parameter> getParameter(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  std::optional<ElementType> element =
      getElementType(memref ? memref.getElementType() : type);
  if (!element || (memref && !memref.isStrided()))
    return std::nullopt;
  Parameter parameter;
  parameter.type = *element;
  parameter.isScalar = !memref;
  if (!memref)
    return parameter;
  parameter.shape = memref.getShape();
  if (!memref.getLayout().isIdentity()) {
    auto [strides, offset] = memref.getStridesAndOffset();
    parameter.strides = ArrayRef(strides);
    parameter.offset = ShapedType::isDynamic(offset) ? 0 : offset;
  }
  return parameter;
}

FailureOr<Signature> Signature::get(func::FuncOp function) {
  if (function.getNumResults() != 0)
    return function.emitError("cannot return this ")
           << function.getResultTypes().front()
           << "; return arrays and scalars, with sizes that come from the "
              "arguments or from ops on tensors";
  BufferViewFlowAnalysis flow(function);
  Signature signature;
  signature.name = function.getName();
  signature.measures = SymbolTable::lookupSymbolIn(
      function->getParentOp(), getMeasuringFunctionName(signature.name));
  function.walk([&](GenericOp op) {
    for (const OutputGroup &group : op.getOutputGroups())
      signature.isDeterministic &=
          op.getDeterministic() || !group.hasFloatSum();
  });
  std::map<int64_t, size_t> results;
  SmallVector<size_t> written;
  for (BlockArgument argument : function.getArguments()) {
    unsigned position = argument.getArgNumber();
    std::optional<Parameter> parameter = getParameter(argument.getType());
    if (!parameter)
      return emitError(argument.getLoc(), "cannot pass an argument of type ")
             << argument.getType();
    parameter->isAllocatedResult =
        function.getArgAttr(position, kOutputAttrName) != nullptr;
    signature.parameters.push_back(*parameter);
    if (auto result =
            function.getArgAttrOfType<IntegerAttr>(position, kResultAttrName))
      results[result.getInt()] = position;
    else if (isWritten(argument, flow))
      written.push_back(position);
  }
  llvm::append_range(signature.outputs, llvm::make_second_range(results));
  llvm::append_range(signature.outputs, written);
  return signature;
}

/// Whether the function, if there is one, or any that it calls has such an op.
template <typename OpTy>
static bool reaches(ModuleOp module, StringRef name) {
  Operation *function = module.lookupSymbol(name);
  return function && containsOp(function, [&](Operation *op) {
           auto call = dyn_cast<func::CallOp>(op);
           return isa<OpTy>(op) ||
                  (call && reaches<OpTy>(module, call.getCallee()));
         });
}

void Signature::describeLowered(ModuleOp module) {
  mayFaultOnDevice = reaches<MarksFaultsOp>(module, name);
  waits = reaches<ReadBackOp>(module, name);
  sizesWait = reaches<ReadBackOp>(module, getSizesFunctionName(name));
}

std::vector<Parameter> Signature::getSizesParameters() const {
  std::vector<Parameter> all = getInputs();
  Parameter &sizes = all.emplace_back();
  sizes.type = {ElementType::Signed, sizeof(int64_t)};
  sizes.shape = {static_cast<int64_t>(countResultSizes())};
  return all;
}

size_t Signature::countResultSizes() const {
  size_t count = 0;
  for (const Parameter &result : getAllocatedResults())
    count += llvm::count(result.shape, Parameter::kDynamic);
  return count;
}

namespace json = llvm::json;

namespace mlir::histo {

static json::Value toJSON(const Parameter &p) {
  return json::Object{{"kind", static_cast<int>(p.type.kind)},
                      {"bytes", p.type.bytes},
                      {"scalar", p.isScalar},
                      {"shape", p.shape},
                      {"strides", p.strides},
                      {"offset", p.offset},
                      {"result", p.isAllocatedResult}};
}

static bool fromJSON(const json::Value &value, Parameter &p, json::Path path) {
  json::ObjectMapper object(value, path);
  int kind = 0;
  bool isWhole =
      object && object.map("kind", kind) && object.map("bytes", p.type.bytes) &&
      object.map("scalar", p.isScalar) && object.map("shape", p.shape) &&
      object.map("strides", p.strides) && object.map("offset", p.offset) &&
      object.map("result", p.isAllocatedResult);
  p.type.kind = static_cast<ElementType::Kind>(kind);
  return isWhole;
}

static bool fromJSON(const json::Value &value, Signature &s, json::Path path) {
  json::ObjectMapper object(value, path);
  return object && object.map("parameters", s.parameters) &&
         object.map("outputs", s.outputs) &&
         object.map("deterministic", s.isDeterministic) &&
         object.map("faults", s.mayFaultOnDevice) &&
         object.map("measures", s.measures);
}

} // namespace mlir::histo

std::string Signature::serialize() const {
  return llvm::formatv(
      "{0}", json::Value(json::Object{{"parameters", parameters},
                                      {"outputs", outputs},
                                      {"deterministic", isDeterministic},
                                      {"faults", mayFaultOnDevice},
                                      {"measures", measures}}));
}

llvm::Expected<Signature> Signature::deserialize(StringRef text) {
  // LLVM converts a float to an integer if it is at most 2^63, which overflows.
  if (llvm::Regex("[0-9][.eE]").match(text))
    return llvm::createStringError("a signature holds no floats");
  return json::parse<Signature>(text);
}
