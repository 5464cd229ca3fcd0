//===- Temporaries.cpp - Put temporaries in scratch memory ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "GPU/Host/Host.h"

#include "GPU/Device/Buffers.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOCHECKSCRATCHPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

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

/// Follows the ops that every call runs. The runtime takes scratch memory back
/// only once all of its pieces are released.
static LogicalResult checkScratch(Block &entry, int64_t limit) {
  int64_t held = 0, pieces = 0;
  for (Operation &op : entry) {
    if (auto fault = dyn_cast<FailOp>(op);
        fault && fault.getStatus() == Status::Unsupported)
      return emitError(op.getLoc(), fault.getMessage());
    if (auto acquire = dyn_cast<AcquireScratchOp>(op)) {
      ++pieces;
      held += getConstantIntValue(acquire.getBytes()).value_or(0);
    } else if (isa<ReleaseScratchOp>(op) && --pieces == 0) {
      held = 0;
    }
    if (held > limit)
      return emitError(op.getLoc(), "temporary arrays of ")
             << held << " bytes would pass the scratch limit of " << limit
             << " bytes";
  }
  return success();
}

namespace {
struct CheckScratchPass
    : histo::impl::HistoCheckScratchPassBase<CheckScratchPass> {
  void runOnOperation() override {
    markAllAnalysesPreserved();
    ModuleOp module = getOperation();
    if (!hasTarget(module))
      return;
    for (auto function : module.getOps<FunctionOpInterface>())
      if (!function.isExternal() &&
          failed(checkScratch(function.front(),
                              getTarget(module)->getScratchLimit())))
        return signalPassFailure();
  }
};
} // namespace
