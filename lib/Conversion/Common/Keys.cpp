//===- Keys.cpp - Samples as integers in the same order -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Keys.h"

#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::histo;

Keys::Keys(Emitter &e, Type element)
    : bits(8 * getStorageBytes(element)),
      type(e.getIntegerType(std::max<int64_t>(bits, 32))), e(e),
      element(element) {}

Expr Keys::getSign(Type of) const {
  return e.constant(of, isUnsignedElement(element) ? 0 : 1) << (bits - 1);
}

Expr Keys::getGreatest() const {
  return e.constant(e.getIntegerType(bits), -1).to(type);
}

Expr Keys::encode(Expr sample) const {
  Expr stored = sample.toStored(), sign = getSign(stored.getType());
  if (!isa<FloatType>(element))
    return (stored ^ sign).to(type);
  Expr flips = e.emit<arith::ShRSIOp>(stored, stored.like(bits - 1)) | sign;
  return (sample == sample).select((stored ^ flips).to(type), getGreatest());
}

Expr Keys::decode(Expr key) const {
  Expr stored = key.to(e.getIntegerType(bits)),
       flips = getSign(stored.getType());
  if (isa<FloatType>(element))
    flips = (stored >= flips).select(flips, -1);
  return (stored ^ flips).fromStored(getSignlessType(element));
}

Expr Keys::isNaN(Expr key) const {
  return isa<FloatType>(element) ? key == getGreatest() : e.boolean(false);
}
