//===- Poller.h - Loops that the caller can interrupt -----------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_LIB_CONVERSION_CPU_POLLER_H
#define HISTO_LIB_CONVERSION_CPU_POLLER_H

#include "Common/Emitter.h"

namespace mlir::histo {

/// Emits the long loops of one task. They run in strips, between which they
/// poll now and then, and all of them end early once the call has failed.
class Poller {
public:
  explicit Poller(Emitter &e);

  /// As those of Emitter. The step is a small power of two.
  void loop(Term begin, Expr end, int64_t step,
            function_ref<void(Expr)> body) const;
  void loopNest(ArrayRef<Expr> sizes,
                function_ref<void(ArrayRef<Expr>)> body) const;

private:
  Emitter &e;
  Variable stepsSincePoll, isStopped;
};

} // namespace mlir::histo

#endif // HISTO_LIB_CONVERSION_CPU_POLLER_H
