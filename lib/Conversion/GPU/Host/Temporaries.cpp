//===- Temporaries.cpp - Arrays that only histograms use ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Temporaries.h"

#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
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

bool histo::isTemporary(Operation *op) {
  auto alloc = dyn_cast<memref::AllocOp>(op);
  if (!alloc || !alloc.getType().getLayout().isIdentity())
    return false;
  SmallVector<Operation *> users = collectUsers(alloc);
  return llvm::any_of(users, llvm::IsaPred<GenericOp>) &&
         llvm::all_of(users, [&](Operation *user) {
           return op->getBlock()->findAncestorOpInBlock(*user) &&
                  isa<GenericOp, ViewLikeOpInterface, memref::DimOp,
                      memref::DeallocOp>(user);
         });
}

SmallVector<Requirement, 2> histo::requireScratch(Emitter &e, TargetAttr target,
                                                  Expr bytes, StringRef what) {
  return {{e.emit<HasScratchOp>(),
           "the device has no memory pools; pass scratch memory"},
          {e.emit<HeldScratchOp>() + bytes <= target.getScratchLimit(),
           llvm::formatv("{0} would pass the scratch limit of {1} bytes", what,
                         target.getScratchLimit())}};
}

static void lower(memref::AllocOp alloc, TargetAttr target) {
  Emitter e(alloc);
  MemRefType type = alloc.getType();
  Expr bytes = e.index(getStorageBytes(type.getElementType()));
  for (OpFoldResult size : alloc.getMixedSizes())
    bytes = bytes * e.index(size);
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
  for (Operation *user : collectUsers(alloc)) {
    Operation *inBlock = alloc->getBlock()->findAncestorOpInBlock(*user);
    if (isa<memref::DeallocOp>(user))
      user->erase();
    else if (last->isBeforeInBlock(inBlock))
      last = inBlock;
  }
  e.setInsertionPointAfter(last);
  ReleaseScratchOp::create(e, scratch);
  alloc.replaceAllUsesWith(view);
  alloc.erase();
}

void histo::lowerTemporaries(Operation *root, TargetAttr target) {
  root->walk([&](memref::AllocOp alloc) {
    if (isTemporary(alloc))
      lower(alloc, target);
  });
}
