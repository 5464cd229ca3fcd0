//===- Input.cpp - What --input stands for --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Input.h"

#include "Npy.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace mlir::histo;

/// The bits of the element that `word` spells, if it does.
static std::optional<uint64_t> parseElement(StringRef word, ElementType type,
                                            bool isSigned) {
  if (const fltSemantics *semantics = getSemantics(type)) {
    APFloat value(*semantics);
    if (!expectedToOptional(
            value.convertFromString(word, APFloat::rmNearestTiesToEven)))
      return std::nullopt;
    return value.bitcastToAPInt().getZExtValue();
  }
  unsigned bits = type.kind == ElementType::Bool ? 1 : 8 * type.bytes;
  if (isSigned) {
    if (int64_t value; to_integer(word, value, 10) && isIntN(bits, value))
      return value;
  } else if (uint64_t value;
             to_integer(word, value, 10) && isUIntN(bits, value)) {
    return value;
  }
  return std::nullopt;
}

/// Repeats `elements` until the array is full.
static Expected<HostArray> fill(ElementType type, const Shape &shape,
                                ArrayRef<uint64_t> elements) {
  Expected<HostArray> array = HostArray::zeros(type, shape);
  if (array)
    for (size_t index : seq(array->bytes.size() / type.bytes))
      std::memcpy(&array->bytes[index * type.bytes],
                  &elements[index % elements.size()], type.bytes);
  return array;
}

static Error refuseType(StringRef found, const Parameter &parameter) {
  return createStringError("holds " + found + ", but the function takes " +
                           parameter.str());
}

static bool isInline(StringRef word) {
  return Regex("^([0-9?]+x)*([su]?i|b?f)[0-9]+=").match(word);
}

Expected<HostArray> mlir::histo::readInline(StringRef word,
                                            const Parameter &parameter) {
  auto [spelling, values] = word.split('=');
  ElementType type = parameter.type;
  SmallVector<StringRef> sizes;
  spelling.split(sizes, 'x');
  bool hasType = sizes.pop_back_val() == type.str();
  Shape shape;
  for (StringRef size : sizes)
    if (!to_integer(size, shape.emplace_back(), 10) || shape.back() < 0)
      return createStringError("'" + size + "' is not a size");
  if (!hasType || !parameter.accepts(shape))
    return refuseType(spelling, parameter);
  Expected<int64_t> bytes = HostArray::getBytes(type, shape);
  if (!bytes)
    return bytes.takeError();

  SmallVector<StringRef> numbers;
  SplitString(values, numbers, ",[] \t\r\n");
  size_t count = *bytes / type.bytes;
  bool isLone = numbers.size() == 1 && !values.contains(',');
  if (numbers.size() != count && !isLone)
    return createStringError("needs " + Twine(count) + " values, not " +
                             Twine(numbers.size()));
  SmallVector<uint64_t> elements;
  for (StringRef number : numbers) {
    std::optional<uint64_t> bits =
        parseElement(number, type, type.kind == ElementType::Signed);
    if (!bits)
      return createStringError("'" + number + "' is not a value of type " +
                               type.str());
    elements.push_back(*bits);
  }
  return fill(type, shape, elements);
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
    return refuseType(found.str(), parameter);
  }
  return array;
}

Expected<HostArray> mlir::histo::readArgument(StringRef word,
                                              const Parameter &parameter) {
  // Integer scalars are signless, so either reading of the bits will do.
  if (parameter.shape.empty())
    if (std::optional<uint64_t> bits =
            parseElement(word, parameter.type, word.starts_with("-")))
      return fill(parameter.type, {}, *bits);
  // A file may have any name.
  bool exists = sys::fs::exists(word);
  bool isArray = !exists && isInline(word);
  if (parameter.shape.empty() && !exists && !isArray)
    return createStringError("'" + word +
                             "' is neither a file nor a value of type " +
                             parameter.type.str());
  Expected<HostArray> array =
      isArray ? readInline(word, parameter) : readFile(word, parameter);
  if (!array)
    return createFileError(word, array.takeError());
  return array;
}
