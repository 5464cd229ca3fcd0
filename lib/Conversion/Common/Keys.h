//===- Keys.h - Samples as integers in the same order -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_COMMON_KEYS_H
#define HISTO_LIB_CONVERSION_COMMON_KEYS_H

#include "Common/Emitter.h"

namespace mlir::histo {

/// A key is an unsigned integer with as many bits as a sample has in memory, in
/// an i32 or an i64. Negative zero comes before zero, and every NaN has the
/// greatest key.
class Keys {
public:
  /// `element` states its signedness.
  Keys(Emitter &e, Type element);

  Expr encode(Expr sample) const;
  Expr decode(Expr key) const;
  Expr isNaN(Expr key) const;
  Expr getGreatest() const;
  /// Ones in the lowest `count` bits, from 0 to one less than a key has.
  Expr getMask(Expr count) const {
    return (e.constant(type, 1) << count.to(type)) - 1;
  }

  const int64_t bits;
  const Type type;

private:
  Expr getSign(Type of) const;

  Emitter &e;
  Type element;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_COMMON_KEYS_H
