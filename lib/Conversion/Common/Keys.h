//===- Keys.h - Samples as integers in the same order -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_KEYS_H
#define HISTO_LIB_CONVERSION_COMMON_KEYS_H

#include "Common/Emitter.h"
#include "histo/IR/HistoDialect.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

namespace mlir::histo {

/// A key is an unsigned integer with as many bits as a sample has in memory, in
/// an i32 or an i64. Negative zero comes before zero, and every NaN has the
/// greatest key.
class Keys {
public:
  /// `element` states its signedness.
  Keys(Emitter &e, Type element)
      : bits(8 * getStorageBytes(element)),
        type(e.getIntegerType(std::max<int64_t>(bits, 32))), e(e),
        element(element) {}

  Expr encode(Expr sample) const {
    Expr stored = sample.toStored(), sign = getSign(stored.getType());
    if (!isa<FloatType>(element))
      return (stored ^ sign).to(type);
    Expr flips = e.emit<arith::ShRSIOp>(stored, stored.like(bits - 1)) | sign;
    return (sample == sample).select((stored ^ flips).to(type), getGreatest());
  }

  Expr decode(Expr key) const {
    Expr stored = key.to(e.getIntegerType(bits)),
         flips = getSign(stored.getType());
    if (isa<FloatType>(element))
      flips = (stored >= flips).select(flips, -1);
    return (stored ^ flips).fromStored(getSignlessType(element));
  }

  Expr isNaN(Expr key) const {
    return isa<FloatType>(element) ? key == getGreatest() : e.boolean(false);
  }

  Expr getGreatest() const {
    return e.constant(e.getIntegerType(bits), -1).to(type);
  }

  /// Ones in the lowest `count` bits, from 0 to one less than a key has.
  Expr getMask(Expr count) const {
    return (e.constant(type, 1) << count.to(type)) - 1;
  }

  const int64_t bits;
  const Type type;

private:
  Expr getSign(Type of) const {
    return e.constant(of, isUnsignedElement(element) ? 0 : 1) << (bits - 1);
  }

  Emitter &e;
  Type element;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_KEYS_H
