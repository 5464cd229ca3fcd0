//===- HostArray.cpp - An array in the host's memory ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "HostArray.h"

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
  Expected<HostArray> other = zeros(type, shape);
  if (other)
    llvm::copy(bytes, other->bytes.begin());
  return other;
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
