//===- Pipelines.cpp - Whole lowerings ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "histo/Pipelines/Pipelines.h"

#include "histo/Conversion/Passes.h"
#include "histo/IR/HistoOps.h"
#include "histo/Import/Passes.h"
#include "histo/Planning/Passes.h"
#include "histo/Transforms/Passes.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ConvertToLLVM/ToLLVMPass.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::histo;

/// An op with no samples stays: it is the fill that a GPU can run, and what
/// tells a caller which arguments are outputs.
static void addCanonicalizer(OpPassManager &pm) {
  // These are the pass's defaults, but not those of a config.
  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Normal);
  pm.addPass(createCanonicalizerPass(config, {kEmptyInputPatterns.str()}));
}

static void addCleanUp(OpPassManager &pm) {
  addCanonicalizer(pm);
  pm.addPass(createCSEPass());
}

LogicalResult histo::buildRaisePipeline(OpPassManager &pm, StringRef options,
                                        Location loc) {
  HistoRaisePassOptions raising;
  SmallVector<StringRef> names;
  llvm::SplitString(options, names, ", ");
  for (StringRef name : names) {
    if (name == "reassociate")
      raising.reassociate = true;
    else if (name == "distinct-arguments")
      raising.distinctArguments = true;
    else
      return emitError(loc, "unknown option '")
             << name << "' for raising; use reassociate or distinct-arguments";
  }
  pm.addPass(createHistoRaisePass(raising));
  return success();
}

void histo::buildFrontPipeline(OpPassManager &pm, FrontOptions options) {
  pm.addPass(createHistoGeneralizePass());
  pm.addPass(createHistoDecomposePass());
  pm.addPass(createHistoTakeReductionsPass({options.allReductions}));
  pm.addPass(createHistoFusePass({options.explain}));
  pm.addPass(createHistoElementwiseToLinalgPass());
  pm.addPass(createHistoFuseLinalgPass());
  // No CSE: it would make two outputs share one empty tensor.
  addCanonicalizer(pm);
  if (options.allResults) {
    pm.addPass(createHistoMeasureResultsPass());
    addCanonicalizer(pm);
  }
  pm.addPass(bufferization::createEmptyTensorToAllocTensorPass());
  bufferization::OneShotBufferizePassOptions oneShot;
  oneShot.allowUnknownOps = true;
  oneShot.unknownTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  oneShot.bufferizeFunctionBoundaries = true;
  oneShot.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  pm.addPass(bufferization::createOneShotBufferizePass(oneShot));
  addCleanUp(pm);
  pm.addPass(createHistoResultsToArgumentsPass({options.allResults}));
}

void histo::buildKernelPipeline(OpPassManager &pm,
                                const LowerToNVVMOptions &options) {
  pm.addPass(createHistoDropAddressSpacesPass());
  pm.addPass(createHistoOffloadPass());
  pm.addPass(createHistoMarkFaultsPass());
  pm.addPass(createHistoConfigurePass(
      {options.chip, options.plan, options.scratchLimit, options.tuning}));
  pm.addPass(createHistoCountWithoutSortingPass());
  pm.addPass(createHistoToFixedPointPass());
  pm.addPass(createHistoSelectTierPass({options.explain}));
  pm.addPass(createHistoSelectTilingPass({options.explain}));
  pm.addPass(createHistoSelectCachePass({options.explain}));
  pm.addPass(createHistoToGPUPass());
  pm.addPass(createHistoLoadBoolsAsBytesPass());
  // A program needs few of its kernels, so each is cleaned up as it is
  // compiled.
  addCleanUp(pm.nest<func::FuncOp>());
  pm.addPass(createHistoCheckScratchPass());
}

static void finishForCpu(OpPassManager &pm) {
  bufferization::buildBufferDeallocationPipeline(pm);
  pm.addPass(createConvertBufferizationToMemRefPass());
  pm.addPass(createHistoLoadBoolsAsBytesPass());
}

void histo::buildLoopsPipeline(OpPassManager &pm) {
  pm.addPass(createHistoToFixedPointPass());
  pm.addPass(createHistoToLoopsPass());
  finishForCpu(pm);
}

void histo::buildThreadsPipeline(OpPassManager &pm) {
  pm.addPass(createHistoToFixedPointPass());
  pm.addPass(createHistoCheckAllocationsPass());
  pm.addPass(createHistoToThreadsPass());
  finishForCpu(pm);
}

void histo::buildKernelsToNVVMPipeline(OpPassManager &pm) {
  addCleanUp(pm);
  pm.addPass(createHistoToNVVMPass());
}

void histo::buildLowerToNVVMPipeline(OpPassManager &pm,
                                     const LowerToNVVMOptions &options) {
  if (options.front) {
    pm.addPass(createHistoPlacePass());
    buildFrontPipeline(pm, {options.explain});
  } else {
    pm.addPass(createHistoGeneralizePass());
  }
  pm.addPass(createHistoOrderLaunchesPass());
  buildKernelPipeline(pm, options);
  pm.addPass(createHistoToRuntimePass());
  buildKernelsToNVVMPipeline(pm.nest<gpu::GPUModuleOp>());
  if (options.embedPTX)
    pm.addPass(createHistoEmbedPTXPass());
}

void histo::buildHostToLLVMPipeline(OpPassManager &pm) {
  pm.addPass(createHistoExpandCopiesPass());
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(createHistoCallLibmPass());
  // Few C libraries can round to bf16.
  arith::ArithExpandOpsPassOptions expand;
  expand.includeBf16 = true;
  pm.addPass(arith::createArithExpandOpsPass(expand));
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createHistoLoadBoolsAsBytesPass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertToLLVMPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
}

void histo::buildProgramStage(OpPassManager &pm, Stage stage,
                              const ProgramOptions &options) {
  bool isOnCpu = options.chip.empty();
  switch (stage) {
  case Stage::Prepare:
    return pm.addPass(createHistoPreparePass({options.function}));
  case Stage::Import:
    pm.addPass(createHistoImportStableHLOPass());
    pm.addPass(createHistoCheckInputPass());
    pm.addPass(createInlinerPass({}, /*defaultPipelineBuilder=*/nullptr));
    pm.addPass(createSymbolDCEPass());
    return pm.addPass(createHistoCheckInputPass({/*inlined=*/true}));
  case Stage::Front:
    if (!isOnCpu)
      pm.addPass(createHistoPlacePass({/*all=*/true}));
    buildFrontPipeline(
        pm, {options.explain, /*allResults=*/true, /*allReductions=*/true});
    return pm.addPass(createHistoCheckInputPass({/*inlined=*/true}));
  case Stage::Device:
    if (!isOnCpu)
      buildKernelPipeline(pm, options);
    // Callers pass plain pointers.
    pm.addPass(createHistoDropAddressSpacesPass({/*all=*/true}));
    if (!isOnCpu)
      return;
    // The CPU has no use for a plan, but a misspelt one is still an error.
    pm.addPass(createHistoConfigurePass({"", options.plan, -1, ""}));
    pm.addPass(createHistoGuardOpsPass());
    return buildThreadsPipeline(pm);
  case Stage::Runtime:
    return pm.addPass(createHistoToRuntimePass());
  case Stage::Kernels:
    buildKernelsToNVVMPipeline(pm.nest<gpu::GPUModuleOp>());
    return pm.addPass(createHistoEmbedPTXPass());
  case Stage::Host:
    return buildHostToLLVMPipeline(pm);
  }
}

template <void BuildMiddle(OpPassManager &)>
static void buildLowerForCpuPipeline(OpPassManager &pm) {
  FrontOptions options;
  options.allReductions = true;
  buildFrontPipeline(pm, options);
  BuildMiddle(pm);
  pm.addPass(createHistoToRuntimePass());
}

void histo::buildLowerToThreadsPipeline(OpPassManager &pm) {
  buildLowerForCpuPipeline<buildThreadsPipeline>(pm);
}

void histo::registerPasses() {
  registerHistoImportPasses();
  registerHistoTransformPasses();
  registerHistoPlanningPasses();
  registerHistoConversionPasses();
  // A reproducer names each pass of a pipeline, so all must be here.
  registerCanonicalizerPass();
  registerCSEPass();
  registerInlinerPass();
  registerSymbolDCEPass();
  registerConvertLinalgToLoopsPass();
  arith::registerArithExpandOpsPass();
  memref::registerExpandReallocPass();
  memref::registerExpandStridedMetadataPass();
  memref::registerResolveRankedShapeTypeResultDimsPass();
  bufferization::registerBufferDeallocationSimplificationPass();
  bufferization::registerEmptyTensorToAllocTensorPass();
  bufferization::registerLowerDeallocationsPass();
  bufferization::registerOneShotBufferizePass();
  bufferization::registerOwnershipBasedBufferDeallocationPass();
  registerPass([] { return createConvertBufferizationToMemRefPass(); });
  registerPass([] { return createConvertToLLVMPass(); });
  registerPass([] { return createLowerAffinePass(); });
  registerPass([] { return createReconcileUnrealizedCastsPass(); });
  registerPass([] { return createSCFToControlFlowPass(); });

  PassPipelineRegistration<ProgramOptions>(
      "histo-program",
      "Do all that histo-compile does for an object, down to the LLVM dialect",
      [](OpPassManager &pm, const ProgramOptions &options) {
        for (Stage stage : llvm::enum_seq_inclusive(
                 Stage::Prepare, Stage::Host,
                 llvm::force_iteration_on_noniterable_enum))
          buildProgramStage(pm, stage, options);
      });
  PassPipelineRegistration<>("histo-front",
                             "Generalize, fuse and bufferize histo ops",
                             [](OpPassManager &pm) { buildFrontPipeline(pm); });
  PassPipelineRegistration<LowerToNVVMOptions>(
      "histo-lower-to-nvvm", "Lower histo ops to PTX and calls of the runtime",
      buildLowerToNVVMPipeline);
  PassPipelineRegistration<>(
      "histo-lower-to-loops",
      "Lower histo ops to loops and calls of the runtime",
      buildLowerForCpuPipeline<buildLoopsPipeline>);
  PassPipelineRegistration<>(
      "histo-lower-to-threads",
      "Lower histo ops to tasks for the CPU and calls of the runtime",
      buildLowerToThreadsPipeline);
  PassPipelineRegistration<>(
      "histo-host-to-llvm",
      "Lower what is left on the host to the LLVM dialect",
      buildHostToLLVMPipeline);
}
