//===- Pipelines.h - Whole lowerings --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PIPELINES_PIPELINES_H
#define HISTO_PIPELINES_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::histo {

struct LowerToNVVMOptions : PassPipelineOptions<LowerToNVVMOptions> {
  Option<std::string> chip{
      *this, "chip",
      llvm::cl::desc("The chip, such as sm_90, unless the module names one")};
  Option<std::string> plan{
      *this, "plan",
      llvm::cl::desc("Fields of the plan to force, such as tier=global")};
  Option<int64_t> scratchLimit{
      *this, "scratch-limit", llvm::cl::init(-1),
      llvm::cl::desc("The most bytes of scratch memory that a call may take")};
  Option<std::string> tuning{
      *this, "tuning", llvm::cl::desc("A file that histo-bench --tune wrote")};
  Option<bool> explain{
      *this, "explain",
      llvm::cl::desc("Give the reason for each choice in a remark")};
  Option<bool> front{
      *this, "front", llvm::cl::init(true),
      llvm::cl::desc("Fuse, bufferize, turn results into arguments and offload "
                     "other ops on arrays; "
                     "without it, only histo's ops on memrefs change")};
  Option<bool> embedPTX{
      *this, "embed-ptx", llvm::cl::init(true),
      llvm::cl::desc("Compile the kernels, instead of leaving them in NVVM")};
};

/// Scatters to generic ops. `options` are those of histo-raise, with commas
/// between them; one that is unknown gets an error at `loc`.
LogicalResult buildRaisePipeline(OpPassManager &pm, StringRef options,
                                 Location loc);

struct FrontOptions {
  /// Whether to give a remark for what does not fuse.
  bool explain = false;
  /// Whether every result becomes an argument: scalars and views too, and those
  /// whose size depends on the data.
  bool allResults = false;
  /// Whether histo takes the reductions of every function, and not only of
  /// those that are marked for the GPU.
  bool allReductions = false;
};

/// Named ops on tensors to generic ops on memrefs that the caller owns.
void buildFrontPipeline(OpPassManager &pm, FrontOptions options = {});

/// After the front: plans each op and turns it into kernels and host ops.
void buildKernelPipeline(OpPassManager &pm, const LowerToNVVMOptions &options);

/// After the front: turns each op into loops.
void buildLoopsPipeline(OpPassManager &pm);

/// After the front: turns each op into tasks for a CPU's threads and vectors.
void buildThreadsPipeline(OpPassManager &pm);

/// The whole way to PTX and calls of the runtime.
void buildLowerToNVVMPipeline(OpPassManager &pm,
                              const LowerToNVVMOptions &options);

/// The whole way to tasks for the CPU and calls of the runtime.
void buildLowerToThreadsPipeline(OpPassManager &pm);

/// Lowers the upstream ops that the pipelines above leave on the host.
void buildHostToLLVMPipeline(OpPassManager &pm);

/// What histo-run, histo-compile and the C API do to a module, in order. They
/// take it a stage at a time, and `histo-opt --histo-program` runs them all.
enum class Stage {
  /// Chooses the function. Raising, if it is asked for, follows this.
  Prepare,
  /// Leaves public functions with no calls and no foreign ops.
  Import,
  Front,
  /// Leaves kernels and launches or, with no chip, tasks for the CPU.
  Device,
  Runtime,
  /// Compiles the kernels. A program that compiles each on demand skips this.
  Kernels,
  Host
};

struct ProgramOptions : LowerToNVVMOptions {
  Option<std::string> function{
      *this, "function",
      llvm::cl::desc("The function to compile, if there are several")};
};

void buildProgramStage(OpPassManager &pm, Stage stage,
                       const ProgramOptions &options);

/// Lowers a `gpu.module` of kernels, to be translated to PTX.
void buildKernelsToNVVMPipeline(OpPassManager &pm);

/// Registers histo, the dialects that it works with, and their interfaces.
void registerDialects(DialectRegistry &registry);

/// Registers histo's passes and pipelines, and the upstream passes they use.
void registerPasses();

} // namespace mlir::histo

#endif // HISTO_PIPELINES_PIPELINES_H
