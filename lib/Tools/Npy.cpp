//===- Npy.cpp - NumPy's .npy format --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostArray.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/DataExtractor.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using namespace mlir::histo;

static constexpr StringLiteral kMagic = "\x93NUMPY";

/// NumPy's letter for each ElementType::Kind. It saves bfloat16, which it does
/// not know, as two opaque bytes.
static constexpr StringLiteral kKindLetters = "biufV";

namespace {
struct Header {
  ElementType type;
  Shape shape;
  bool isBigEndian;
  bool isFortranOrder;
};
} // namespace

bool mlir::histo::isNpy(StringRef contents) {
  return contents.starts_with(kMagic);
}

/// The text that `pattern` captures from the value of a key of the header.
static std::optional<StringRef> findValue(StringRef header, StringRef key,
                                          StringRef pattern) {
  SmallVector<StringRef> groups;
  if (!Regex(("['\"]" + key + "['\"] *: *" + pattern).str())
           .match(header, &groups))
    return std::nullopt;
  return groups[1];
}

static Expected<Header> parseHeader(StringRef text) {
  std::optional<StringRef> descr = findValue(text, "descr", "['\"]([^'\"]*)"),
                           order =
                               findValue(text, "fortran_order", "(True|False)"),
                           sizes = findValue(text, "shape", "\\(([^)]*)\\)");
  if (!order || !sizes)
    return createStringError("has a damaged .npy header");
  SmallVector<StringRef> parts;
  if (!descr ||
      !Regex("^[<>|=](b1|[iu][1248]|f[248]|V2)$").match(*descr, &parts))
    return createStringError(
        "holds " + (descr ? "dtype '" + descr->str() + "'" : "records") +
        "; histo reads bool, integers and floats");

  Header header;
  header.type = {static_cast<ElementType::Kind>(kKindLetters.find(parts[1][0])),
                 parts[1][1] - '0'};
  header.isBigEndian = descr->starts_with(">");
  header.isFortranOrder = *order == "True";
  SmallVector<StringRef> words;
  SplitString(*sizes, words, ", L"); // Python 2 wrote an L after each size.
  for (StringRef word : words)
    if (!to_integer(word, header.shape.emplace_back(), 10) ||
        header.shape.back() < 0)
      return createStringError("has a damaged shape in its .npy header");
  return header;
}

/// Copies the elements into C order and the host's byte order.
static Expected<HostArray> rearrange(const Header &header, StringRef data) {
  Expected<HostArray> array = HostArray::zeros(header.type, header.shape);
  if (!array)
    return array;
  int64_t width = header.type.bytes;
  for (int64_t from = 0, end = data.size() / width; from < end; ++from) {
    int64_t to = from;
    if (header.isFortranOrder) {
      int64_t rest = std::exchange(to, 0);
      for (int64_t size : header.shape) {
        to = to * size + rest % size;
        rest /= size;
      }
    }
    MutableArrayRef<char> element = array->bytes.slice(to * width, width);
    copy(data.substr(from * width, width), element.begin());
    if (header.isBigEndian)
      std::reverse(element.begin(), element.end());
  }
  return array;
}

Expected<HostArray>
mlir::histo::readNpy(std::unique_ptr<WritableMemoryBuffer> file) {
  StringRef contents = file->getMemBufferRef().getBuffer();
  if (!isNpy(contents))
    return createStringError("does not start as a .npy file does");
  DataExtractor reader(contents, /*IsLittleEndian=*/true, /*AddressSize=*/0);
  DataExtractor::Cursor cursor(kMagic.size());
  unsigned version = reader.getU8(cursor);
  reader.skip(cursor, 1);
  uint32_t length =
      version == 1 ? reader.getU16(cursor) : reader.getU32(cursor);
  StringRef text = reader.getBytes(cursor, length);
  if (errorToBool(cursor.takeError()))
    return createStringError("is truncated in its .npy header");
  if (version < 1 || version > 3)
    return createStringError("has .npy version " + Twine(version) +
                             "; histo reads 1 to 3");

  Expected<Header> header = parseHeader(text);
  if (!header)
    return header.takeError();
  Expected<int64_t> bytes = HostArray::getBytes(header->type, header->shape);
  if (!bytes)
    return bytes.takeError();
  StringRef data = contents.drop_front(cursor.tell());
  if (int64_t size = data.size(); size != *bytes)
    return createStringError(
        Twine(size < *bytes ? "is truncated" : "has more than one array") +
        ": its header promises " + Twine(*bytes) + " bytes, and " +
        Twine(size) + " follow");

  if (header->isBigEndian || header->isFortranOrder ||
      !isAddrAligned(Align(header->type.bytes), data.data()))
    return rearrange(*header, data);
  return HostArray{header->type, header->shape,
                   file->getBuffer().drop_front(cursor.tell()),
                   std::move(file)};
}

void mlir::histo::writeNpy(raw_ostream &os, const HostArray &array) {
  std::string header;
  raw_string_ostream text(header);
  text << "{'descr': '" << (array.type.bytes == 1 ? '|' : '<')
       << kKindLetters[array.type.kind] << array.type.bytes
       << "', 'fortran_order': False, 'shape': (";
  interleaveComma(array.shape, text);
  text << (array.shape.size() == 1 ? "," : "") << "), }";

  // The version, the length and a newline count towards NumPy's alignment.
  size_t prefix = kMagic.size() + 4;
  header.resize(alignTo(prefix + header.size() + 1, 64) - prefix - 1, ' ');
  header += '\n';
  os << kMagic << '\1' << '\0';
  support::endian::write<uint16_t>(os, header.size(), endianness::little);
  os << header << StringRef(array.bytes.data(), array.bytes.size());
}
