//===- Signature.cpp - What a compiled function takes and gives -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Signature.h"

#include "histo/IR/HistoDialect.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;

static_assert(Parameter::kDynamic == ShapedType::kDynamic);

std::string ElementType::str() const {
  static constexpr StringLiteral prefixes[] = {"i", "i", "ui", "f", "bf"};
  return (prefixes[kind] + Twine(kind == Bool ? 1 : 8 * bytes)).str();
}

static bool matches(ArrayRef<int64_t> declared, ArrayRef<int64_t> actual) {
  return llvm::equal(declared, actual, [](int64_t wanted, int64_t given) {
    return wanted == Parameter::kDynamic || wanted == given;
  });
}

bool Parameter::accepts(const Shape &actual) const {
  return matches(shape, actual) &&
         llvm::all_of(actual, [](int64_t size) { return size >= 0; });
}

std::string Parameter::str() const {
  std::string text;
  for (int64_t size : shape)
    text += (size == kDynamic ? "?" : llvm::itostr(size)) + "x";
  return text + type.str();
}

//===----------------------------------------------------------------------===//
// Signature
//===----------------------------------------------------------------------===//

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

static bool isWritten(Value array) {
  return llvm::any_of(array.getUsers(), [&](Operation *user) {
    if (auto view = dyn_cast<ViewLikeOpInterface>(user))
      return isWritten(view.getViewDest());
    return hasEffect<MemoryEffects::Write>(user, array);
  });
}

FailureOr<Signature> Signature::get(func::FuncOp function) {
  if (function.getNumResults() != 0)
    return function.emitError("cannot return this ")
           << function.getResultTypes().front()
           << "; return each histogram once, as its op gives it";
  Signature signature;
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
    else if (isWritten(argument))
      written.push_back(position);
  }
  llvm::append_range(signature.outputs, llvm::make_second_range(results));
  llvm::append_range(signature.outputs, written);
  return signature;
}

//===----------------------------------------------------------------------===//
// PackedArguments
//===----------------------------------------------------------------------===//

std::optional<std::string> PackedArguments::add(const Parameter &parameter,
                                                const Argument &argument,
                                                bool needsData) {
  const Shape &shape = argument.shape;
  if (!parameter.accepts(shape))
    return "does not have the shape of " + parameter.str();
  auto address = reinterpret_cast<intptr_t>(argument.data);
  if (!address &&
      (parameter.isScalar || (needsData && !llvm::is_contained(shape, 0))))
    return "is null";
  if (address % parameter.type.bytes != 0)
    return "is not aligned to its elements";
  if (parameter.isScalar) {
    addPointerTo(argument.data);
    return std::nullopt;
  }

  SmallVector<int64_t> contiguous(shape.size(), 1);
  for (size_t dim = shape.size(); dim-- > 1;)
    contiguous[dim - 1] = contiguous[dim] * shape[dim];
  auto orContiguous = [&](ArrayRef<int64_t> strides) {
    return strides.empty() ? ArrayRef(contiguous) : strides;
  };
  if (!matches(orContiguous(parameter.strides), orContiguous(argument.strides)))
    return "does not have the strides that its type states";

  // A memref is two pointers, an offset, the sizes and the strides.
  int64_t base = address - parameter.offset * parameter.type.bytes;
  for (int64_t word : {base, base, parameter.offset})
    addWord(word);
  for (int64_t size : shape)
    addWord(size);
  for (int64_t stride : orContiguous(argument.strides))
    addWord(stride);
  return std::nullopt;
}
