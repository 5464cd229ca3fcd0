//===- HistoToNVVM.cpp - Kernels to the NVVM dialect ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "NVVM/NVVM.h"
#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Transforms/DialectConversion.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::histo {
#define GEN_PASS_DEF_HISTOTONVVMPASS
#include "histo/ConversionPasses.h.inc"
} // namespace mlir::histo

using namespace mlir;
using namespace mlir::histo;

/// Kernels are emitted as unrolled as they should be. More would lengthen the
/// short loops that small inputs spend their time in.
static void forbidUnrolling(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/BoolAttr::get(context, true), {}, {}, {}, {}, {},
      {});
  auto annotation = LLVM::LoopAnnotationAttr::get(
      context, {}, {}, {}, unroll, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
  module.walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::WhileOp>(op))
      op->setAttr("loop_annotation", annotation);
  });
}

/// A loop that was offloaded whole may take views.
static void expandViews(gpu::GPUModuleOp module) {
  SmallVector<Operation *> views;
  module.walk([&](Operation *op) {
    if (isa<memref::CollapseShapeOp, memref::ExpandShapeOp, memref::SubViewOp>(
            op))
      views.push_back(op);
  });
  if (views.empty())
    return;
  RewritePatternSet patterns(module.getContext());
  memref::populateExpandStridedMetadataPatterns(patterns);
  // Any that is left fails the conversion.
  (void)applyOpPatternsGreedily(views, std::move(patterns));
}

/// Rewrites the ops that have no direct counterpart in the LLVM dialect.
static LogicalResult expand(gpu::GPUModuleOp module) {
  expandViews(module);
  expandGridBarriers(module);
  forbidUnrolling(module);
  RewritePatternSet patterns(module.getContext());
  populateSCFToControlFlowConversionPatterns(patterns);
  populateAffineToStdConversionPatterns(patterns);
  math::populateExpansionPatterns(patterns, {"clampf"});
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal([](Operation *) { return true; });
  target.addIllegalDialect<affine::AffineDialect, scf::SCFDialect>();
  target.addIllegalOp<math::ClampFOp, arith::CeilDivSIOp, arith::CeilDivUIOp,
                      arith::FloorDivSIOp>();
  return applyPartialConversion(module, target, std::move(patterns));
}

/// Math ops become calls of libdevice. Exact ones stay, for LLVM's intrinsics.
static LogicalResult callMathLibrary(gpu::GPUModuleOp module,
                                     const LLVMTypeConverter &converter) {
  auto isCall = [](Operation *op) { return runsOnGpu(op) && !isPortable(op); };
  Operation *first = nullptr;
  module.walk(
      [&](Operation *op) { first = !first && isCall(op) ? op : first; });
  if (!first)
    return success();
  if (getLibdevice().empty())
    return emitError(first->getLoc(), "a GPU needs libdevice for this '")
           << first->getName()
           << "', but histo was built without it; set HISTO_LIBDEVICE";
  RewritePatternSet patterns(module.getContext());
  populateLibDeviceConversionPatterns(converter, patterns);
  ConversionTarget target(*module.getContext());
  target.markUnknownOpDynamicallyLegal(
      [&](Operation *op) { return !isCall(op); });
  return applyPartialConversion(module, target, std::move(patterns));
}

static LogicalResult convert(gpu::GPUModuleOp module) {
  MLIRContext *context = module.getContext();
  LLVMTypeConverter converter(context);
  configureGpuToNVVMTypeConverter(converter);
  if (failed(callMathLibrary(module, converter)))
    return failure();

  RewritePatternSet patterns(context);
  populateKernelOpPatterns(converter, patterns);
  // These include calls of libdevice, which lose to the intrinsics below.
  populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  arith::populateArithToLLVMConversionPatterns(converter, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  populateFinalizeMemRefToLLVMConversionPatterns(converter, patterns);
  populateMathToLLVMConversionPatterns(converter, patterns);
  populateVectorToLLVMConversionPatterns(converter, patterns);
  ub::populateUBToLLVMConversionPatterns(converter, patterns);

  ConversionTarget target(*context);
  target.addLegalDialect<LLVM::LLVMDialect, NVVM::NVVMDialect>();
  target.addLegalOp<gpu::GPUModuleOp, UnrealizedConversionCastOp>();
  if (failed(applyFullConversion(module, target, std::move(patterns))))
    return failure();

  // Dynamic shared memory is an empty array, which PTX sizes at launch only if
  // it is external. Upstream makes it internal, and so one static byte.
  for (auto global : module.getOps<LLVM::GlobalOp>())
    if (auto array = dyn_cast<LLVM::LLVMArrayType>(global.getType());
        array && array.getNumElements() == 0) {
      global.setLinkage(LLVM::Linkage::External);
      global.setAlignment(alignof(std::max_align_t));
    }

  // Upstream declares it as a call that returns, so a kernel would have to keep
  // its registers live across each assertion.
  if (auto fail = module.lookupSymbol<LLVM::LLVMFuncOp>("__assertfail"))
    fail.setPassthroughAttr(Builder(context).getStrArrayAttr({"noreturn"}));

  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts);
  return success();
}

namespace {
struct HistoToNVVMPass : histo::impl::HistoToNVVMPassBase<HistoToNVVMPass> {
  void runOnOperation() override {
    gpu::GPUModuleOp module = getOperation();
    if (hasTarget(module) &&
        (failed(expand(module)) || failed(convert(module))))
      signalPassFailure();
  }
};
} // namespace
