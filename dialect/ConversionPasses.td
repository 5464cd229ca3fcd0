//===- ConversionPasses.td - Passes that lower histo ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_CONVERSIONPASSES_TD
#define HISTO_CONVERSIONPASSES_TD

include "mlir/Pass/PassBase.td"

defvar Histo_EmittedDialects = [
  "arith::ArithDialect", "math::MathDialect", "memref::MemRefDialect",
  "scf::SCFDialect"];

def HistoToFixedPointPass : Pass<"histo-to-fixed-point"> {
  let summary = "Rewrite deterministic float sums as integer histograms";
  let description = [{
    A `deterministic` op on memrefs becomes three. The first finds the largest
    update of each bin, the second adds the updates as integers that are scaled
    to it, and the third rounds the sums into the outputs. The first two take
    the op's plan.

    In a module with a target, sums whose temporaries would pass the scratch
    limit are computed a part of the output at a time.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoCheckAllocationsPass : Pass<"histo-check-allocations"> {
  let summary = "Fail the call if the CPU has no memory for a temporary";
  let description = [{
    In a function with a `histo.generic`, each `memref.alloc` is followed by a
    check, and ops that touch arrays are skipped once the call has failed.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoCheckHostPass : Pass<"histo-check-host", "ModuleOp"> {
  let summary = "Refuse host code that would touch arrays on the GPU";
  let description = [{
    Only histograms become kernels. It is an error if any other op on arrays is
    left in a function with a histogram, or in those that calls join to it. The
    diagnostic names the op that did not fuse, and says why.

    Functions that place their own arrays are not checked: those that are joined
    to an op of the `gpu` dialect, an unregistered op or an external function.
  }];
}

def HistoLoadBoolsAsBytesPass : Pass<"histo-load-bools-as-bytes"> {
  let summary = "Take any byte but zero in an array of i1 as true";
  let description = [{
    Images and masks often hold 255 for true, but LLVM may assume that the byte
    of an `i1` is 0 or 1. So each `memref.load` of an `i1` loads an `i8` instead,
    unless the array is on the stack.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoToLoopsPass : Pass<"histo-to-loops"> {
  let summary = "Lower histo.generic on memrefs to plain loops";
  let description = [{
    The loops are the definition of the op. Sizes that disagree and bounds that
    are not valid lead to `histo.fail`, before anything is written.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoToThreadsPass : Pass<"histo-to-threads"> {
  let summary = "Lower histo.generic on memrefs to tasks for a CPU's threads";
  let description = [{
    Each task bins a block of samples in a loop that LLVM can vectorise, and then
    adds them to replicated counters of its own. The counters are allocated, for
    a later pass to free. A call with more totals than samples, or too little
    memory, takes the loops of `histo-to-loops`.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoToGPUPass : Pass<"histo-to-gpu", "ModuleOp"> {
  let summary = "Lower planned histo.generic ops to kernels and launches";
  let description = [{
    Each variant of a plan becomes a `gpu.func` in `scf`, `arith`, `vector` and
    histo's kernel ops. The op becomes host code that checks the arguments and
    launches the first variant that can run. The pass decides nothing: the plan
    must be complete. A `memref.alloc` that only histo's ops use becomes scratch
    memory.
  }];
  let dependentDialects = Histo_EmittedDialects # [
    "gpu::GPUDialect", "vector::VectorDialect"];
}

def HistoToNVVMPass : Pass<"histo-to-nvvm", "gpu::GPUModuleOp"> {
  let summary = "Lower histo's kernels to the NVVM and LLVM dialects";
  let description = [{
    Converts the kernel ops along with the upstream ops around them. The result
    calls no library, so it needs no CUDA toolkit.
  }];
  let dependentDialects = Histo_EmittedDialects # [
    "cf::ControlFlowDialect", "LLVM::LLVMDialect", "NVVM::NVVMDialect"];
}

def HistoToRuntimePass : Pass<"histo-to-runtime", "ModuleOp"> {
  let summary = "Lower the host ops to calls of the runtime";
  let description = [{
    A function with host ops, and each of its callers, gains a last argument: a
    pointer to the `HistoCall` that holds the stream and receives the status.
    Each kernel gets a `HistoKernel` global, as yet without PTX. Other ops are
    left for the host compiler to lower.
  }];
  let dependentDialects = ["LLVM::LLVMDialect"];
}

def HistoEmbedPTXPass : Pass<"histo-embed-ptx", "ModuleOp"> {
  let summary = "Compile histo's kernels to PTX and store it in the module";
  let description = [{
    Runs after `histo-to-nvvm` and `histo-to-runtime`. Each kernel gets PTX of
    its own, so that the driver compiles only those that are launched.
  }];
}

#endif // HISTO_CONVERSIONPASSES_TD
