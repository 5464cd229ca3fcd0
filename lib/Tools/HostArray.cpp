//===- HostArray.cpp - An array in the host's memory ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostArray.h"

#include "Npy.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace mlir::histo;

Expected<int64_t> HostArray::getBytes(ElementType type, const Shape &shape) {
  int64_t bytes = type.bytes;
  for (int64_t size : shape)
    if (MulOverflow(bytes, size, bytes))
      return createStringError("an array has more than 2^63 bytes");
  return bytes;
}

Expected<HostArray> HostArray::zeros(ElementType type, const Shape &shape) {
  Expected<int64_t> bytes = getBytes(type, shape);
  if (!bytes)
    return bytes.takeError();
  auto storage = WritableMemoryBuffer::getNewMemBuffer(*bytes);
  if (!storage)
    return createStringError("cannot allocate " + Twine(*bytes) + " bytes");
  return HostArray{type, shape, storage->getBuffer(), std::move(storage)};
}

Expected<HostArray> HostArray::copy() const {
  Expected<HostArray> twin = zeros(type, shape);
  if (twin)
    llvm::copy(bytes, twin->bytes.begin());
  return twin;
}

const fltSemantics *mlir::histo::getSemantics(ElementType type) {
  if (type.kind == ElementType::BFloat)
    return &APFloat::BFloat();
  if (type.kind != ElementType::Float)
    return nullptr;
  return type.bytes == 2   ? &APFloat::IEEEhalf()
         : type.bytes == 4 ? &APFloat::IEEEsingle()
                           : &APFloat::IEEEdouble();
}

/// The bits of the scalar that `word` spells, if it does.
static std::optional<uint64_t> parseScalar(StringRef word, ElementType type) {
  unsigned bits = type.kind == ElementType::Bool ? 1 : 8 * type.bytes;
  if (!getSemantics(type)) {
    // Integer scalars are signless, so either reading of the bits will do.
    if (uint64_t value; to_integer(word, value, 10) && isUIntN(bits, value))
      return value;
    if (int64_t value; to_integer(word, value, 10) && isIntN(bits, value))
      return value;
    return std::nullopt;
  }
  APFloat value(*getSemantics(type));
  if (!expectedToOptional(
          value.convertFromString(word, APFloat::rmNearestTiesToEven)))
    return std::nullopt;
  return value.bitcastToAPInt().getZExtValue();
}

static Expected<HostArray> readRaw(std::unique_ptr<WritableMemoryBuffer> file,
                                   const Parameter &parameter) {
  Shape shape = parameter.shape;
  if (count(shape, Parameter::kDynamic) > 1)
    return createStringError("raw elements do not give the shape of " +
                             parameter.str() + "; use a .npy file");
  auto dynamic = find(shape, Parameter::kDynamic);
  bool isDynamic = dynamic != shape.end();
  if (isDynamic)
    *dynamic = 1;
  Expected<int64_t> unit = HostArray::getBytes(parameter.type, shape);
  if (!unit)
    return unit.takeError();
  int64_t size = file->getBufferSize();
  if (isDynamic && *unit != 0 ? size % *unit != 0 : size != *unit)
    return createStringError(
        "has " + Twine(size) + " bytes, but raw " + parameter.str() +
        " needs " + (isDynamic ? "a multiple of " : "") + Twine(*unit) +
        "; is it truncated, or of another type?");
  if (isDynamic && *unit != 0)
    *dynamic = size / *unit;
  return HostArray{parameter.type, shape, file->getBuffer(), std::move(file)};
}

static Expected<HostArray> readFile(StringRef path,
                                    const Parameter &parameter) {
  auto file = WritableMemoryBuffer::getFile(path);
  if (!file)
    return errorCodeToError(file.getError());
  std::string extension = sys::path::extension(path).lower();
  if (extension == ".npz")
    return createStringError("is an archive; save one array with numpy.save");
  if (extension != ".npy" && !isNpy((*file)->getMemBufferRef().getBuffer())) {
    if (parameter.type.bytes > 1 &&
        is_contained<StringRef>({".csv", ".tsv", ".txt", ".json"}, extension))
      return createStringError("is text, not raw " + parameter.type.str() +
                               " elements; save the numbers with numpy.save");
    return readRaw(std::move(*file), parameter);
  }

  Expected<HostArray> array = readNpy(std::move(*file));
  if (array &&
      !(array->type == parameter.type && parameter.accepts(array->shape))) {
    Parameter found;
    found.type = array->type;
    found.shape = array->shape;
    return createStringError("holds " + found.str() +
                             ", but the function takes " + parameter.str());
  }
  return array;
}

Expected<HostArray> mlir::histo::readArgument(StringRef word,
                                              const Parameter &parameter) {
  if (parameter.shape.empty()) {
    if (std::optional<uint64_t> bits = parseScalar(word, parameter.type)) {
      Expected<HostArray> scalar = HostArray::zeros(parameter.type, {});
      if (scalar)
        std::memcpy(scalar->bytes.data(), &*bits, parameter.type.bytes);
      return scalar;
    }
    if (!sys::fs::exists(word))
      return createStringError("'" + word +
                               "' is neither a file nor a value of type " +
                               parameter.type.str());
  }
  Expected<HostArray> array = readFile(word, parameter);
  if (!array)
    return createFileError(word, array.takeError());
  return array;
}
