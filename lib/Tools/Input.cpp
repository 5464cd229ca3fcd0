//===- Input.cpp - What --input stands for --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostArray.h"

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
    std::optional<APFloat::opStatus> status = expectedToOptional(
        value.convertFromString(word, APFloat::rmNearestTiesToEven));
    if (!status || *status & APFloat::opOverflow)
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

static constexpr StringLiteral kSeparators = ",[] \t\r\n";

/// Brackets may hold the whole array. Otherwise the innermost hold a row, those
/// round them a matrix, and so on.
static Error checkBrackets(StringRef values, const Shape &shape, size_t count) {
  // For each open bracket: where it is, and the depth of the brackets in it.
  SmallVector<std::pair<size_t, size_t>> open;
  for (auto [position, character] : enumerate(values)) {
    if (character == '[')
      open.emplace_back(position, 0);
    if (character != ']')
      continue;
    if (open.empty())
      return createStringError("has a ']' with no '['");
    auto [start, depth] = open.pop_back_val();
    if (!open.empty())
      open.back().second = std::max(open.back().second, depth + 1);
    SmallVector<StringRef> numbers;
    SplitString(values.slice(start, position), numbers, kSeparators);
    size_t wanted = 1;
    for (int64_t size : ArrayRef(shape).take_back(depth + 1))
      wanted *= size;
    if (numbers.size() != wanted && numbers.size() != count)
      return createStringError("has brackets round " + Twine(numbers.size()) +
                               " values, where its shape needs " +
                               Twine(wanted));
  }
  return open.empty() ? Error::success()
                      : createStringError("has a '[' with no ']'");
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
  SplitString(values, numbers, kSeparators);
  size_t count = *bytes / type.bytes;
  bool isLone = numbers.size() == 1 && !values.contains(',');
  if (numbers.size() != count && !isLone)
    return createStringError("needs " + Twine(count) + " values, not " +
                             Twine(numbers.size()));
  if (Error error = checkBrackets(values, shape, count))
    return error;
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

/// What a file is, if its first bytes or its name show that it has more in it
/// than raw elements.
static std::optional<std::string> findFormat(StringRef contents,
                                             StringRef extension) {
  static constexpr std::pair<StringLiteral, StringLiteral> kSignatures[] = {
      {"SIMPLE  =", "FITS"}, {"\x89HDF", "HDF5"},
      {"CDF\x01", "NetCDF"}, {"CDF\x02", "NetCDF"},
      {"MATLAB ", "MATLAB"}, {"PAR1", "Parquet"},
      {"ARROW1", "Arrow"},   {"PK\x03\x04", "ZIP"},
      {"\x89PNG", "PNG"},    {"GIF8", "GIF"},
      {"RIFF", "RIFF"},      {"fLaC", "FLAC"},
      {"%PDF", "PDF"},       {"NRRD", "NRRD"},
      {"GGUF", "GGUF"},      {"SQLite format", "SQLite"}};
  for (auto [signature, name] : kSignatures)
    if (contents.starts_with(signature))
      return ("in the format " + name).str();

  StringRef start = contents.take_front(4096);
  if (is_contained<StringRef>({".csv", ".tsv", ".txt", ".json"}, extension) ||
      (start.contains('\n') && start.size() > 4 &&
       all_of(start, [](char c) { return isPrint(c) || isSpace(c); })))
    return "text";
  static constexpr StringLiteral kExtensions =
      " .7z .aiff .arrow .avro .bmp .bz2 .ckpt .dcm .exr .feather .fit .fits"
      " .fts .gif .gz .h5 .hdf .hdf5 .jpeg .jpg .lz4 .mat .mha .mp3 .mp4 .nc"
      " .nii .ogg .onnx .orc .parquet .pgm .pickle .pkl .png .ppm .pt .pth .rds"
      " .root .safetensors .tar .tif .tiff .wav .webp .xls .xlsx .xml .xz .zip"
      " .zst ";
  if (kExtensions.contains((" " + extension + " ").str()))
    return ("a " + extension + " file").str();
  return std::nullopt;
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
    std::optional<std::string> format =
        findFormat((*file)->getMemBufferRef().getBuffer(), extension);
    if (parameter.type.bytes > 1 && format)
      return createStringError("is " + *format + ", not raw " +
                               parameter.type.str() +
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
