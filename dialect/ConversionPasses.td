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

def HistoCountWithoutSortingPass : Pass<"histo-count-without-sorting"> {
  let summary = "Turn a sort that gives only counts and offsets into a histogram";
  let description = [{
    A scan of the counts gives any offsets. The ops must be on memrefs, and one that
    has a plan stays as it is.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoCheckAllocationsPass : Pass<"histo-check-allocations"> {
  let summary = "Fail the call if the CPU has no memory for a temporary";
  let description = [{
    In a function with one of histo's ops, each `memref.alloc` is followed by a
    check, and ops that touch arrays are skipped once the call has failed.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoGuardOpsPass : Pass<"histo-guard-ops"> {
  let summary = "Have upstream ops fail the call instead of crashing the CPU";
  let description = [{
    A copy or a `linalg` op on memrefs first checks that its operands agree on
    their sizes, and a `cf.assert` becomes a `histo.fail`.
  }];
  let dependentDialects = Histo_EmittedDialects # [
    "affine::AffineDialect", "histo::HistoDialect"];
}

def HistoCallLibmPass : Pass<"histo-call-libm", "ModuleOp"> {
  let summary = "Call the C library for math that LLVM has no intrinsic for";
  let description = [{
    Upstream's pass would call it for all math, which LLVM then cannot vectorise.
  }];
  let dependentDialects = ["arith::ArithDialect", "func::FuncDialect",
                           "LLVM::LLVMDialect"];
}

def HistoExpandCopiesPass : Pass<"histo-expand-copies"> {
  let summary = "Rewrite memref.copy to linalg";
  let description = [{
    Upstream would copy a strided array by calling its own runtime library.
  }];
  let dependentDialects = ["linalg::LinalgDialect"];
}

def HistoPlacePass : Pass<"histo-place", "ModuleOp"> {
  let summary = "Mark the functions whose arrays are all on the GPU";
  let description = [{
    A function gets `histo.on_device` if it has one of histo's ops, or calls join
    it to one that has. It does not if it places its own arrays: that is, if it is
    joined to an op of the `gpu` dialect, an unregistered op or an external function.
  }];
  let options = [Option<"all", "all", "bool", "false", "Mark every function">];
  let dependentDialects = ["histo::HistoDialect"];
}

def HistoOffloadPass : Pass<"histo-offload", "ModuleOp"> {
  let summary = "Make launches of the other ops on arrays";
  let description = [{
    In a function on memrefs that is marked `histo.on_device`:

    - A copy, a `linalg` op or a parallel loop becomes a `gpu.launch`, by way of
      upstream's loops. Arrays that run along the innermost loop get wide accesses.
    - Any other loop, and a store, runs on one thread.
    - A load moves into the kernels that use it. If the host needs it, for a size
      or a branch, it becomes a `histo.read_back`.
    - A `cf.assert` in a kernel sets the status word. With `histo.fatal`, it stays,
      and becomes a device-side assertion.
    - Each allocation is freed after its last use.

    The launches and the allocations get the mark, for `histo-to-gpu`. A remark
    names each op that is not tuned, and each wait.
  }];
  let dependentDialects = Histo_EmittedDialects # [
    "affine::AffineDialect", "gpu::GPUDialect", "histo::HistoDialect",
    "linalg::LinalgDialect", "vector::VectorDialect"];
}

def HistoOrderLaunchesPass : Pass<"histo-order-launches", "ModuleOp"> {
  let summary = "Order histo's ops with the kernels of a host compiler";
  let description = [{
    After `gpu-async-region`, histo's ops take the `!gpu.async.token` of the op
    before them, launch on its stream, and hand it on. Where the host's `gpu` ops,
    parallel loops or `linalg` ops on memrefs have no tokens, histo's ops wait for
    their launches. A function with none of those does not change.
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
  let summary = "Lower the generic ops on memrefs to plain loops";
  let description = [{
    The loops are the definition of each op. Sizes that disagree and bounds that
    are not valid lead to `histo.fail`, before anything is written.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoToThreadsPass : Pass<"histo-to-threads"> {
  let summary = "Lower the generic ops on memrefs to tasks for a CPU's threads";
  let description = [{
    A histogram's task bins a block of samples in a loop that LLVM can vectorise,
    and then adds them to replicated counters of its own. The counters are
    allocated, for a later pass to free. A call with more totals than samples, or
    too little memory, takes the loops of `histo-to-loops`. Sums of rows, sorts
    and quantiles become tasks too.
  }];
  let dependentDialects = Histo_EmittedDialects;
}

def HistoDropAddressSpacesPass : Pass<"histo-drop-address-spaces", "ModuleOp"> {
  let summary = "Make plain memrefs of those in the GPU's global memory";
  let description = [{
    histo's kernels take a memref with no memory space to be in global memory. In a
    function marked `histo.on_device`, `#gpu.address_space<global>` and NVVM's
    number for it, 1, are dropped from every type. Elsewhere, the operands of
    histo's ops are cast.
  }];
  let options = [
    Option<"all", "all", "bool", "false",
           "Drop every memory space, in every function of the host">];
  let dependentDialects = ["memref::MemRefDialect"];
}

def HistoMarkFaultsPass : Pass<"histo-mark-faults", "ModuleOp"> {
  let summary = "Make the faults that only a GPU can see show in the outputs";
  let description = [{
    After each op whose bounds, edges or fractions are in the GPU's memory, a
    `gpu.launch` checks those again. It fills the batch entries that a fault touches
    with NaN, or with the least signed integer. If later ops read those outputs, or
    follow a `cf.assert`, a fault fills all of theirs.

    A call that has a status word skips these launches, unless it sets `markFaults`.
  }];
  let dependentDialects = Histo_EmittedDialects # ["gpu::GPUDialect"];
}

def HistoCheckScratchPass : Pass<"histo-check-scratch", "ModuleOp"> {
  let summary = "Refuse a function that no call could run";
  let description = [{
    Runs after `histo-to-gpu` and canonicalization. With static sizes, scratch
    memory past the limit is then known, and gets a diagnostic.
  }];
}

def HistoToGPUPass : Pass<"histo-to-gpu", "ModuleOp"> {
  let summary = "Lower the planned ops to kernels and launches";
  let description = [{
    Each variant of a plan becomes `gpu.func`s in `scf`, `arith`, `vector` and
    histo's kernel ops. The op becomes host code that checks the arguments and
    launches the first variant that can run. The pass decides nothing: the plan
    must be complete. A `memref.alloc` that only histo's ops use becomes scratch
    memory. The launches that `histo-offload` marked become kernels too.
  }];
  let dependentDialects = Histo_EmittedDialects # [
    "gpu::GPUDialect", "vector::VectorDialect", "LLVM::LLVMDialect"];
}

def HistoToNVVMPass : Pass<"histo-to-nvvm", "gpu::GPUModuleOp"> {
  let summary = "Lower histo's kernels to the NVVM and LLVM dialects";
  let description = [{
    Converts the kernel ops along with the upstream ops around them. Math that is
    not exact becomes calls of libdevice, which histo links in when it emits PTX.
  }];
  let dependentDialects = Histo_EmittedDialects # [
    "affine::AffineDialect", "cf::ControlFlowDialect", "LLVM::LLVMDialect",
    "NVVM::NVVMDialect"];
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
