//===- HostOps.td - The ops of host functions -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_HOSTOPS_TD
#define HISTO_HOSTOPS_TD

include "HistoAttrs.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Histo_KernelUserOp<string mnemonic> : Histo_Op<mnemonic,
    [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  dag configuration = (ins SymbolRefAttr:$kernel, UnitAttr:$cooperative,
                           I32Attr:$threads,
                           Arg<Index, "dynamic shared memory">:$shared_bytes);
  string configurationFormat = [{
    (`cooperative` $cooperative^)? $kernel `threads` `(` $threads `)`
    `shared` `(` $shared_bytes `)`
  }];
}

def Histo_ResidentBlocksOp : Histo_KernelUserOp<"resident_blocks"> {
  let summary = "Host op: how many blocks the device runs at once";
  let description = [{
    Counts at most `per_sm` blocks on each SM. The result is zero if the device
    cannot launch the kernel in this configuration.

    ```mlir
    %n = histo.resident_blocks cooperative @kernels::@count threads(1024)
        shared(%bytes) per_sm(2)
    ```
  }];
  let arguments = !con(configuration, (ins I32Attr:$per_sm));
  let results = (outs Index:$blocks);
  let assemblyFormat = configurationFormat # "`per_sm` `(` $per_sm `)` attr-dict";
}

def Histo_SMCountOp : Histo_Op<"sm_count", [MemoryEffects<[MemRead]>]> {
  let summary = "Host op: the SMs that the call's kernels run on";
  let description = [{
    It is at least 1, even if the call has failed.

    ```mlir
    %sms = histo.sm_count
    ```
  }];
  let results = (outs Index:$sms);
  let assemblyFormat = "attr-dict";
}

def Histo_LaunchOp : Histo_KernelUserOp<"launch"> {
  let summary = "Host op: launches a kernel on the caller's stream";
  let description = [{
    Does not wait for the kernel, and does nothing once the call has failed.

    ```mlir
    histo.launch cooperative @kernels::@count threads(1024) shared(%bytes)
        blocks(%n) args(%samples, %bins : memref<?xi32>, memref<256xi64>)
    ```
  }];
  let arguments = !con(configuration,
                       (ins Index:$blocks, Variadic<AnyType>:$args));
  let assemblyFormat = configurationFormat # [{
    `blocks` `(` $blocks `)` (`args` `(` $args^ `:` type($args) `)`)? attr-dict
  }];
}

def Histo_AcquireScratchOp : Histo_Op<"acquire_scratch"> {
  let summary = "Host op: device memory for the launches that follow";
  let description = [{
    The caller's scratch memory if it gave any, and otherwise an allocation on
    its stream. The contents are arbitrary. The caller's memory is used again
    only once all that was acquired has been released.

    ```mlir
    %copies = histo.acquire_scratch %bytes : memref<?xi8>
    ```
  }];
  let arguments = (ins Index:$bytes);
  let results = (outs MemRefRankOf<[I8], [1]>:$scratch);
  let assemblyFormat = "$bytes attr-dict `:` type($scratch)";
}

def Histo_ReleaseScratchOp : Histo_Op<"release_scratch"> {
  let summary = "Host op: gives scratch memory back after the launches so far";
  let description = [{
    ```mlir
    histo.release_scratch %copies : memref<?xi8>
    ```
  }];
  let arguments = (ins MemRefRankOf<[I8], [1]>:$scratch);
  let assemblyFormat = "$scratch attr-dict `:` type($scratch)";
}

def Histo_HeldScratchOp : Histo_Op<"held_scratch", [MemoryEffects<[MemRead]>]> {
  let summary = "Host op: the bytes of scratch memory that are taken";
  let description = [{
    ```mlir
    %bytes = histo.held_scratch
    ```
  }];
  let results = (outs Index:$bytes);
  let assemblyFormat = "attr-dict";
}

def Histo_RewindScratchOp : Histo_Op<"rewind_scratch"> {
  let summary = "Host op: lets the caller's scratch memory be used again";
  let description = [{
    Takes the result of a `histo.held_scratch`. All that has been acquired since
    then must have been released.

    ```mlir
    histo.rewind_scratch %held
    ```
  }];
  let arguments = (ins Index:$held);
  let assemblyFormat = "$held attr-dict";
}

def Histo_HasScratchOp : Histo_Op<"has_scratch", [MemoryEffects<[MemRead]>]> {
  let summary = "Host op: whether the call can get scratch memory at all";
  let description = [{
    It cannot if the caller gave none, and the device has no memory pools.

    ```mlir
    %has = histo.has_scratch
    ```
  }];
  let results = (outs I1:$has);
  let assemblyFormat = "attr-dict";
}

def Histo_WaitOp : Histo_Op<"wait"> {
  let summary = "Host op: waits for the launches so far";
  let description = [{
    It does nothing while the stream is being captured.

    ```mlir
    histo.wait
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Histo_ReadBackOp : Histo_Op<"read_back"> {
  let summary = "Host op: waits, and reads a scalar from the device's memory";
  let description = [{
    Gives up to 8 bytes in the low bits of a word, or 1 if the call has failed.

    ```mlir
    %bits = histo.read_back 4 bytes at %address
    ```
  }];
  let arguments = (ins Index:$address,
      ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<8>]>:$bytes);
  let results = (outs I64:$bits);
  let assemblyFormat = "$bytes `bytes` `at` $address attr-dict";
}

def Histo_SwapStreamOp : Histo_Op<"swap_stream"> {
  let summary = "Host op: moves the launches that follow to another stream";
  let description = [{
    Takes a `!gpu.async.token` that stands for a stream, or the result of an
    earlier swap. Gives the stream that the call had.

    ```mlir
    %callers = histo.swap_stream %token : !gpu.async.token
    %hosts = histo.swap_stream %callers : index
    ```
  }];
  let arguments = (ins AnyType:$stream);
  let results = (outs Index:$before);
  let assemblyFormat = "$stream attr-dict `:` type($stream)";
}

def Histo_ThreadCountOp : Histo_Op<"thread_count", [Pure]> {
  let summary = "Host op: the most threads that the call may use on the CPU";
  let description = [{
    ```mlir
    %threads = histo.thread_count
    ```
  }];
  let results = (outs Index:$threads);
  let assemblyFormat = "attr-dict";
}

def Histo_RunTasksOp : Histo_Op<"run_tasks",
    [AutomaticAllocationScope, NoTerminator, RecursiveMemoryEffects,
     SingleBlock]> {
  let summary = "Host op: runs a region on the CPU's threads";
  let description = [{
    Runs the region once for each task, in any order or at once, and waits for
    all of them.

    ```mlir
    histo.run_tasks %count {
    ^bb0(%task: index):
      memref.store %zero, %totals[%task] : memref<?xi32>
    }
    ```
  }];
  let arguments = (ins Index:$count);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count attr-dict-with-keyword $region";
  let hasVerifier = 1;
}

def Histo_FailOp : Histo_Op<"fail", [MemoryEffects<[MemWrite]>]> {
  let summary = "Host op: gives the call a status and a message";
  let description = [{
    The first failure of a call is the one that its caller sees.

    ```mlir
    histo.fail invalid_argument "there must be at least one bin"
    ```
  }];
  let arguments = (ins Histo_Status:$status, StrAttr:$message);
  let assemblyFormat = "$status $message attr-dict";
}

def Histo_HasFailedOp : Histo_Op<"has_failed", [MemoryEffects<[MemRead]>]> {
  let summary = "Host op: whether the call has a failure";
  let description = [{
    ```mlir
    %failed = histo.has_failed
    ```
  }];
  let results = (outs I1:$failed);
  let assemblyFormat = "attr-dict";
}

def Histo_PollOp : Histo_Op<"poll", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Host op: lets the caller interrupt a long call";
  let description = [{
    Fails the call if its caller wants it to stop. The result says whether the
    call has a failure.

    ```mlir
    %stop = histo.poll
    ```
  }];
  let results = (outs I1:$failed);
  let assemblyFormat = "attr-dict";
}

def Histo_MarksFaultsOp : Histo_Op<"marks_faults", [Pure]> {
  let summary = "Host op: whether a fault must show in the outputs";
  let description = [{
    True if the caller gave a status word, and set `markFaults`.

    ```mlir
    %marks = histo.marks_faults
    ```
  }];
  let results = (outs I1:$marks);
  let assemblyFormat = "attr-dict";
}

def Histo_ExplainOp : Histo_Op<"explain", [MemoryEffects<[MemWrite]>]> {
  let summary = "Host op: tells the caller that a variant is taken or skipped";
  let description = [{
    ```mlir
    histo.explain "tier=shared,launch=cooperative" skipped "too many bins"
    histo.explain "tier=global,launch=plain"
    ```
  }];
  let arguments = (ins StrAttr:$variant, OptionalAttr<StrAttr>:$skipped);
  let assemblyFormat = "$variant (`skipped` $skipped^)? attr-dict";
}

def Histo_StatusWordOp : Histo_Op<"status_word", [Pure]> {
  let summary = "Host op: where kernels report faults that only they can see";
  let description = [{
    The caller's status word in device memory. The memref has one element, or
    none if the caller gave no word.

    ```mlir
    %word = histo.status_word : memref<?xi32>
    ```
  }];
  let results = (outs MemRefRankOf<[I32], [1]>:$word);
  let builders = [OpBuilder<(ins), [{
    build($_builder, $_state,
          MemRefType::get(ShapedType::kDynamic, $_builder.getI32Type()));
  }]>];
  let assemblyFormat = "attr-dict `:` type($word)";
}

#endif // HISTO_HOSTOPS_TD
