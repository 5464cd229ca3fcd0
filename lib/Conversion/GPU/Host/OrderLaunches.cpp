//===- OrderLaunches.cpp - Order with a host compiler's kernels -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// `gpu-async-region` ends a chain of tokens before a histogram, and starts
// another after it. This joins the two, with histo's launches on their stream:
//
//   gpu.wait [%t]                 %callers = histo.swap_stream %t
//   histo.generic          ==>    histo.generic
//   %u = gpu.wait async           histo.swap_stream %callers    (and %u is %t)
//
// A gpu op with no token is synchronous, so between those histo waits as well.
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Host.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOORDERLAUNCHESPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// Whether `op` is a kernel of the host compiler, or is likely to become one.
static bool isHostKernel(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return isa_and_present<gpu::GPUDialect>(op->getDialect()) ||
         isa<scf::ParallelOp>(op) ||
         (structured && structured.hasPureBufferSemantics());
}

static bool usesStream(Operation *op) {
  return isa<StructuredOp>(op) || isTemporary(op);
}

/// The nearest op before or after `op` that has an effect, or null.
static Operation *findNeighbour(Operation *op, bool isAfter) {
  auto isIdle = [](Operation *other) {
    auto dealloc = dyn_cast<memref::DeallocOp>(other);
    Operation *alloc = dealloc ? dealloc.getMemref().getDefiningOp() : nullptr;
    return isMemoryEffectFree(other) || (alloc && isTemporary(alloc));
  };
  do
    op = isAfter ? op->getNextNode() : op->getPrevNode();
  while (op && isIdle(op));
  return op;
}

/// Orders the ops from `first` to `last` with those round them.
static void order(Operation *first, Operation *last) {
  auto before =
      dyn_cast_if_present<gpu::WaitOp>(findNeighbour(first, /*isAfter=*/false));
  auto after =
      dyn_cast_if_present<gpu::WaitOp>(findNeighbour(last, /*isAfter=*/true));
  // Upstream lowers a token to a stream only if a gpu op gives it.
  bool takes =
      before && !before.getAsyncToken() &&
      before.getAsyncDependencies().size() == 1 &&
      before.getAsyncDependencies()[0].getDefiningOp<gpu::AsyncOpInterface>();
  bool gives =
      after && after.getAsyncToken() && after.getAsyncDependencies().empty();
  ImplicitLocOpBuilder b(first->getLoc(), last->getNextNode());
  if (!takes && !gives) {
    WaitOp::create(b);
    return;
  }

  Value token =
      takes ? before.getAsyncDependencies()[0] : after.getAsyncToken();
  if (!takes)
    after->moveBefore(first);
  b.setInsertionPoint(first);
  Value callers = SwapStreamOp::create(b, token);
  b.setInsertionPointAfter(last);
  Operation *end = SwapStreamOp::create(b, callers);
  if (takes && gives) {
    after.getAsyncToken().replaceAllUsesWith(token);
    after.erase();
    before.erase();
  } else if (takes) {
    before->moveAfter(end);
  }
}

namespace {
struct OrderLaunchesPass
    : histo::impl::HistoOrderLaunchesPassBase<OrderLaunchesPass> {
  void runOnOperation() override {
    SmallVector<std::pair<Operation *, Operation *>> stretches;
    for (Operation *function :
         findJoinedFunctions(getOperation(), isHostKernel)) {
      if (isOnDevice(function))
        continue;
      function->walk([&](Operation *op) {
        if (!usesStream(op))
          return;
        if (stretches.empty() ||
            findNeighbour(op, /*isAfter=*/false) != stretches.back().second)
          stretches.emplace_back(op, op);
        stretches.back().second = op;
      });
    }
    for (auto [first, last] : stretches)
      order(first, last);
  }
};
} // namespace
