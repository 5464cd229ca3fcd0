//===- Temporaries.cpp - Arrays that only histograms use ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Host.h"

#include "GPU/Device/Buffers.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::histo;

/// The users of `array` and of its views.
static SmallVector<Operation *> collectUsers(Value array) {
  SmallVector<Operation *> users;
  for (Operation *user : array.getUsers()) {
    users.push_back(user);
    if (auto view = dyn_cast<ViewLikeOpInterface>(user))
      llvm::append_range(users, collectUsers(view.getViewDest()));
  }
  return users;
}

static bool isInOwnLaunch(Operation *op) {
  auto launch = op->getParentOfType<gpu::LaunchOp>();
  return launch && isOnDevice(launch);
}

bool histo::isTemporary(Operation *op) {
  auto alloc = dyn_cast<memref::AllocOp>(op);
  if (!alloc || !alloc.getType().getLayout().isIdentity())
    return false;
  SmallVector<Operation *> users = collectUsers(alloc);
  return llvm::any_of(users, llvm::IsaPred<StructuredOp>) &&
         llvm::all_of(users, [&](Operation *user) {
           return op->getBlock()->findAncestorOpInBlock(*user) &&
                  (isa<StructuredOp>(user) || isInOwnLaunch(user) ||
                   isa<ViewLikeOpInterface, memref::DimOp, memref::DeallocOp>(
                       user));
         });
}

static void lower(memref::AllocOp alloc, TargetAttr target) {
  Emitter e(alloc);
  MemRefType type = alloc.getType();
  Expr bytes = e.index(getStorageBytes(type.getElementType()));
  // A size may come from the data, and must not wrap the product.
  Expr tooMany = e.index(int64_t{1} << 62);
  for (OpFoldResult size : alloc.getMixedSizes())
    bytes = (e.index(size) <= tooMany / bytes.max(1))
                .select(bytes * e.index(size), tooMany);
  bytes = bytes.max(1);
  e.whenAll(
      requireScratch(e, target, bytes, "temporary arrays"), [] {},
      [&](StringRef message) {
        FailOp::create(e, Status::Unsupported, message);
      });
  Value scratch = AcquireScratchOp::create(
      e, MemRefType::get(ShapedType::kDynamic, e.getI8Type()), bytes);
  Value view = memref::ViewOp::create(e, type, scratch, e.index(0),
                                      alloc.getDynamicSizes());

  Operation *last = alloc;
  SmallVector<Operation *> deallocs;
  for (Operation *user : collectUsers(alloc)) {
    Operation *inBlock = alloc->getBlock()->findAncestorOpInBlock(*user);
    // Only histo-offload's own follows every use.
    bool isFree = isa<memref::DeallocOp>(user);
    if (isFree)
      deallocs.push_back(user);
    if ((!isFree || isOnDevice(alloc)) && last->isBeforeInBlock(inBlock))
      last = inBlock;
  }
  e.setInsertionPointAfter(last);
  ReleaseScratchOp::create(e, scratch);
  for (Operation *dealloc : deallocs)
    dealloc->erase();
  alloc.replaceAllUsesWith(view);
  alloc.erase();
}

void histo::lowerTemporaries(Operation *root, TargetAttr target) {
  root->walk([&](memref::AllocOp alloc) {
    if (isOnDevice(alloc) || isTemporary(alloc))
      lower(alloc, target);
  });
}

void histo::reuseScratchInLoops(Operation *op) {
  auto loop = op->getParentOfType<LoopLikeOpInterface>();
  Block *body = op->getBlock();
  while (loop && body->getParentOp() != loop)
    body = body->getParentOp()->getBlock();
  if (!loop || isa<HeldScratchOp>(body->front()))
    return;
  auto b = ImplicitLocOpBuilder::atBlockBegin(op->getLoc(), body);
  Value held = HeldScratchOp::create(b);
  b.setInsertionPoint(body->getTerminator());
  RewindScratchOp::create(b, held);
}
