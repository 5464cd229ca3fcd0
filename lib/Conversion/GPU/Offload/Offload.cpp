//===- Offload.cpp - Move the ops round a histogram to the GPU ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
//   copy to the device the constants whose address is needed
//   make each op on arrays check its sizes
//   lower linalg to loops; make launches of loops and of accesses
//   move loads into the kernels that use them
//   have an assertion set a status
//   free each temporary after its last use
//   read back the loads that are left
//
//===----------------------------------------------------------------------===//

#include "GPU/Offload/Offload.h"

#include "Common/Guards.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/IR/LoweredOps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/BufferViewFlowAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOOFFLOADPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

static LogicalResult refuse(Operation *op, const Twine &reason) {
  return emitError(op->getLoc(), "a GPU cannot run this '")
         << op->getName() << "', as " << reason
         << "; remove it, or run the function on the CPU";
}

//===----------------------------------------------------------------------===//
// What can be offloaded
//===----------------------------------------------------------------------===//

static bool isPlainArray(Type type) {
  auto array = dyn_cast<MemRefType>(type);
  return array && array.isStrided() && !array.getMemorySpace() &&
         (isSampleArray(MemRefType::get({}, array.getElementType())) ||
          array.getElementType().isIndex());
}

static LogicalResult checkArrays(Operation *op) {
  // A histogram has its own checks, and a cast is never the cause.
  if (isa<StructuredOp, bufferization::ToBufferOp, bufferization::ToTensorOp>(
          op))
    return success();
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types) {
    if (isa<TensorType>(type))
      return refuse(op, "it does not bufferize");
    if (isa<BaseMemRefType>(type) && !isPlainArray(type))
      return refuse(op, "histo has no such arrays there");
  }
  if (auto global = dyn_cast<memref::GetGlobalOp>(op);
      global && !SymbolTable::lookupNearestSymbolFrom<memref::GlobalOp>(
                     op, global.getNameAttr())
                     .getConstantInitValue())
    return refuse(op, "the global is not a constant");
  return success();
}

static bool isViewOrShape(Operation *op) {
  return !isa<memref::ReshapeOp>(op) &&
         isa<ViewLikeOpInterface, memref::DimOp,
             memref::ExtractAlignedPointerAsIndexOp, memref::RankOp>(op);
}

static bool canBeInKernel(Operation *op) {
  if (auto local = dyn_cast<memref::AllocaOp>(op))
    return local.getType().hasStaticShape();
  return runsOnGpu(op) || isViewOrShape(op) ||
         isa<gpu::GPUDialect, HistoDialect, scf::SCFDialect>(
             op->getDialect()) ||
         isa<cf::AssertOp, memref::AtomicRMWOp, memref::AtomicYieldOp,
             memref::GenericAtomicRMWOp, memref::StoreOp, ub::PoisonOp,
             UnrealizedConversionCastOp, vector::ExtractOp,
             vector::FromElementsOp, vector::LoadOp, vector::StoreOp>(op);
}

static LogicalResult checkPlace(Operation *op) {
  if (op->getParentOfType<gpu::LaunchOp>())
    return canBeInKernel(op) ? success()
                             : refuse(op, "histo has no lowering of it");
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>) ||
      isViewOrShape(op) || op->getParentOfType<StructuredOp>() ||
      op->hasTrait<OpTrait::IsTerminator>() || isa<StructuredOp>(op) ||
      isa<arith::SelectOp, CallOpInterface, memref::DeallocOp, memref::LoadOp,
          RegionBranchOpInterface>(op))
    return success();
  return refuse(op, "the host would touch the GPU's memory");
}

static LogicalResult checkEach(func::FuncOp function,
                               LogicalResult (*check)(Operation *)) {
  return failure(
      containsOp(function, [&](Operation *op) { return failed(check(op)); }));
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// A kernel has its own copy of a constant that it reads whole. Any other use,
/// such as a view or an input of a histogram, needs an address that the host
/// knows, and so gets a copy in a temporary.
static void stageConstant(memref::GetGlobalOp constant) {
  Block &entry = constant->getParentOfType<func::FuncOp>().front();
  constant->moveBefore(&entry, entry.begin());
  auto needsAddress = [](OpOperand &use) {
    if (auto reader = dyn_cast<StructuredOp>(use.getOwner()))
      return use.getOperandNumber() - reader.getInputs().size() >=
             reader.getParams().size();
    return !isa<linalg::LinalgOp, memref::CopyOp, memref::DimOp,
                memref::LoadOp>(use.getOwner());
  };
  if (llvm::none_of(constant->getUses(), needsAddress))
    return;
  ImplicitLocOpBuilder b(constant.getLoc(), constant->getNextNode());
  Value copy = memref::AllocOp::create(b, constant.getType());
  constant.getResult().replaceUsesWithIf(copy, needsAddress);
  memref::CopyOp::create(b, constant, copy);
}

/// Whether `alloc` may be used after its block has ended.
static bool escapes(memref::AllocOp alloc, const BufferViewFlowAnalysis &flow) {
  return llvm::any_of(flow.resolve(alloc), [&](Value alias) {
    return llvm::any_of(alias.getUsers(), [&](Operation *user) {
      Operation *inBlock = alloc->getBlock()->findAncestorOpInBlock(*user);
      return !inBlock || inBlock->hasTrait<OpTrait::IsTerminator>();
    });
  });
}

/// Frees each array of the host at the end of its block, and marks it for
/// histo-to-gpu to put in scratch memory.
static LogicalResult placeTemporaries(func::FuncOp function) {
  BufferViewFlowAnalysis flow(function);
  DominanceInfo dominance;
  SmallVector<memref::AllocOp> allocs;
  function.walk([&](memref::AllocOp alloc) { allocs.push_back(alloc); });
  for (memref::AllocOp alloc : allocs) {
    if (!alloc.getType().getLayout().isIdentity())
      return refuse(alloc, "it has a layout");
    while (escapes(alloc, flow)) {
      auto branch = dyn_cast<scf::IfOp>(alloc->getParentOp());
      if (!branch || !llvm::all_of(alloc->getOperands(), [&](Value size) {
            return dominance.properlyDominates(size, branch);
          }))
        return refuse(alloc, "the array outlives the block that makes it");
      alloc->moveBefore(branch);
    }
    ImplicitLocOpBuilder b(alloc.getLoc(), alloc->getBlock()->getTerminator());
    memref::DeallocOp::create(b, alloc);
    markOnDevice(alloc);
  }
  return success();
}

// The pass
//===----------------------------------------------------------------------===//

static void reportFault(Emitter &e, cf::AssertOp assertion) {
  auto launch = e.getInsertionPoint()->getParentOfType<gpu::LaunchOp>();
  if (!launch) {
    FailOp::create(e, Status::InvalidArgument, assertion.getMsg());
    return;
  }
  if (assertion->hasAttr(kFatalAttrName)) {
    cf::AssertOp::create(e, e.boolean(false), assertion.getMsg());
    return;
  }
  ImplicitLocOpBuilder host(e.getLoc(), launch);
  Array word(e, StatusWordOp::create(host));
  e.when(word.size() != 0, [&] {
    word.store(e.index(0), llvm::to_underlying(Status::InvalidArgument));
  });
}

static LogicalResult offload(func::FuncOp function) {
  if (failed(checkEach(function, checkArrays)))
    return failure();
  function.walk([](memref::DeallocOp op) { op.erase(); });
  for (auto local :
       llvm::make_early_inc_range(function.getOps<memref::AllocaOp>())) {
    IRRewriter rewriter(local);
    rewriter.replaceOpWithNewOp<memref::AllocOp>(local, local.getType(),
                                                 local.getDynamicSizes(),
                                                 local.getSymbolOperands());
  }
  SmallVector<memref::GetGlobalOp> constants;
  function.walk([&](memref::GetGlobalOp op) { constants.push_back(op); });
  llvm::for_each(constants, stageConstant);

  guardSizes(function);
  if (failed(lowerLinalg(function)))
    return failure();
  launchLoops(function);
  sinkLoads(function);
  replaceAssertions(function, reportFault);
  return failure(failed(checkEach(function, checkPlace)) ||
                 failed(placeTemporaries(function)));
}

namespace {
struct OffloadPass : histo::impl::HistoOffloadPassBase<OffloadPass> {
  void runOnOperation() override {
    OpPassManager liveness(func::FuncOp::getOperationName());
    liveness.addPass(bufferization::createOptimizeAllocationLivenessPass());
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (!function->removeAttr(kOnDeviceAttrName))
        continue;
      if (failed(offload(function)) || failed(runPipeline(liveness, function)))
        return signalPassFailure();
      // This comes last, as liveness does not follow an array's address.
      readBackLoads(function);
    }
  }
};
} // namespace
