//===- KernelOps.td - The ops of kernels ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_KERNELOPS_TD
#define HISTO_KERNELOPS_TD

include "HistoAttrs.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Histo_GridArriveOp : Histo_Op<"grid_arrive"> {
  let summary = "Kernel op: the first half of a grid barrier";
  let description = [{
    Publishes the block's earlier writes and goes on without waiting for other
    blocks. The `histo.grid_sync` that takes the ticket must be the next grid
    barrier.

    ```mlir
    %ticket = histo.grid_arrive
    ```
  }];
  let results = (outs I32:$ticket);
  let assemblyFormat = "attr-dict";
}

def Histo_GridSyncOp : Histo_Op<"grid_sync"> {
  let summary = "Kernel op: a barrier for every thread of the grid";
  let description = [{
    Waits until every block has arrived, and sees what they wrote before they
    did. It arrives itself, unless it is given the ticket of an earlier arrival.
    It is a block barrier too. Every thread must execute it, and the launch must
    be cooperative.

    ```mlir
    histo.grid_sync
    histo.grid_sync after %ticket
    ```
  }];
  let arguments = (ins Optional<I32>:$ticket);
  let assemblyFormat = "(`after` $ticket^)? attr-dict";
}

class Histo_IsElementOfMemRef<string value> : TypesMatchWith<
    value # " has the element type of the memref", "memref", value,
    "getSignlessType(::llvm::cast<MemRefType>($_self).getElementType())">;

def Histo_Word : AnyTypeOf<[I32, I64, F32, F64]>;
defvar Histo_AtomicTarget = (ins
    Arg<MemRefRankOf<[Histo_Total], [1]>, "the words",
        [MemRead, MemWrite]>:$memref,
    Index:$index);
// Ops on these order other accesses too, so their effects are left unknown.
defvar Histo_SignalWord = (ins MemRefRankOf<[I32], [1]>:$memref, Index:$index);

def Histo_SignalOp : Histo_Op<"signal"> {
  let summary = "Kernel op: add one to a word that other blocks await";
  let description = [{
    Whoever awaits the new value sees what this thread wrote before, and what its
    block wrote before a block barrier.

    ```mlir
    histo.signal %arrivals[%i] : memref<?xi32>
    ```
  }];
  let arguments = Histo_SignalWord;
  let assemblyFormat = "$memref `[` $index `]` attr-dict `:` type($memref)";
}

def Histo_AwaitOp : Histo_Op<"await"> {
  let summary = "Kernel op: wait for a number of signals";
  let description = [{
    Waits until the word is at least the count. The blocks that signal must be
    known to be running, from a cooperative launch or a co-residency check.

    ```mlir
    histo.await %blocks in %arrivals[%i] : memref<?xi32>
    ```
  }];
  let arguments = !con((ins I32:$count), Histo_SignalWord);
  let assemblyFormat = [{
    $count `in` $memref `[` $index `]` attr-dict `:` type($memref)
  }];
}

def Histo_RollCallOp : Histo_Op<"roll_call"> {
  let summary = "Kernel op: whether all the blocks of a grid are running";
  let description = [{
    One thread of each block calls it, on a word that starts as 0. All get true if
    the last calls within about 10 microseconds of the first. Otherwise all get
    false, and the word is left negative.

    ```mlir
    %allRun = histo.roll_call %blocks in %words[%i] : memref<?xi32>
    ```
  }];
  let arguments = !con((ins I32:$count), Histo_SignalWord);
  let results = (outs I1:$result);
  let assemblyFormat = [{
    $count `in` $memref `[` $index `]` attr-dict `:` type($memref)
  }];
}

def Histo_AtomicAddOp : Histo_Op<"atomic_add",
    [Histo_IsElementOfMemRef<"value">]> {
  let summary = "Kernel op: a relaxed atomic add";
  let description = [{
    Atomic among the threads of the scope, `block` or `device`. It orders no
    other access and returns nothing, so the thread does not wait for it. In
    global memory, an f32 add flushes subnormals to zero.

    ```mlir
    histo.atomic_add device %count, %bins[%i] : memref<256xi64>
    ```
  }];
  let arguments = !con((ins Histo_Scope:$scope, Histo_Word:$value),
                       Histo_AtomicTarget);
  let assemblyFormat = [{
    $scope $value `,` $memref `[` $index `]` attr-dict `:` type($memref)
  }];
}

def Histo_AtomicFetchAddOp : Histo_Op<"atomic_fetch_add",
    [Histo_IsElementOfMemRef<"value">, Histo_IsElementOfMemRef<"result">]> {
  let summary = "Kernel op: a relaxed atomic add that returns the old word";
  let description = [{
    ```mlir
    %old = histo.atomic_fetch_add block %low, %words[%i] : memref<?xi32>
    ```
  }];
  let arguments = !con((ins Histo_Scope:$scope, Histo_Count:$value),
                       Histo_AtomicTarget);
  let results = (outs Histo_Count:$result);
  let assemblyFormat = [{
    $scope $value `,` $memref `[` $index `]` attr-dict `:` type($memref)
  }];
}

class Histo_AtomicExtremeOp<string mnemonic> : Histo_Op<mnemonic,
    [TypesMatchWith<"the value is an integer as wide as an element", "memref", "value",
       "IntegerType::get($_ctxt, cast<MemRefType>($_self).getElementTypeBitWidth())">]> {
  let arguments = !con((ins Histo_Scope:$scope, Histo_Count:$value),
                       Histo_AtomicTarget, (ins UnitAttr:$isUnsigned));
  let assemblyFormat = [{
    $scope (`unsigned` $isUnsigned^)? $value `,` $memref `[` $index `]` attr-dict
    `:` type($memref)
  }];
}

def Histo_AtomicMinOp : Histo_AtomicExtremeOp<"atomic_min"> {
  let summary = "Kernel op: a relaxed atomic minimum of integers";
  let description = [{
    Elements that are floats are taken as their bits.

    ```mlir
    histo.atomic_min device unsigned %key, %least[%bin] : memref<?xi64>
    ```
  }];
}

def Histo_AtomicMaxOp : Histo_AtomicExtremeOp<"atomic_max"> {
  let summary = "Kernel op: a relaxed atomic maximum of integers";
  let description = [{
    Elements that are floats are taken as their bits.

    ```mlir
    histo.atomic_max block %exponent, %tops[%bin] : memref<?xi32>
    ```
  }];
}

def Histo_AtomicSwapOp : Histo_Op<"atomic_swap",
    [Histo_IsElementOfMemRef<"value">, Histo_IsElementOfMemRef<"result">]> {
  let summary = "Kernel op: a relaxed atomic store that returns the old word";
  let description = [{
    ```mlir
    %sum = histo.atomic_swap block %zero, %sums[%bin] : memref<?xf64>
    ```
  }];
  let arguments = !con((ins Histo_Scope:$scope, Histo_Total:$value),
                       Histo_AtomicTarget);
  let results = (outs Histo_Total:$result);
  let assemblyFormat = [{
    $scope $value `,` $memref `[` $index `]` attr-dict `:` type($memref)
  }];
}

def Histo_AtomicLoadOp : Histo_Op<"atomic_load",
    [Histo_IsElementOfMemRef<"result">]> {
  let summary = "Kernel op: a relaxed atomic load";
  let description = [{
    Reads a word that other threads of the scope may be changing.

    ```mlir
    %owner = histo.atomic_load block %keys[%slot] : memref<?xi32>
    ```
  }];
  let arguments = !con((ins Histo_Scope:$scope), Histo_AtomicTarget);
  let results = (outs Histo_Total:$result);
  let assemblyFormat = "$scope $memref `[` $index `]` attr-dict `:` type($memref)";
}

def Histo_AtomicCasOp : Histo_Op<"atomic_cas",
    [Histo_IsElementOfMemRef<"expected">, Histo_IsElementOfMemRef<"value">,
     Histo_IsElementOfMemRef<"result">]> {
  let summary = "Kernel op: a relaxed compare and swap";
  let description = [{
    Stores the value if the word has the expected bits, and returns what it was.

    ```mlir
    %owner = histo.atomic_cas block %empty to %bin, %keys[%slot] : memref<?xi32>
    ```
  }];
  let arguments = !con((ins Histo_Scope:$scope, Histo_Total:$expected,
                            Histo_Total:$value), Histo_AtomicTarget);
  let results = (outs Histo_Total:$result);
  let assemblyFormat = [{
    $scope $expected `to` $value `,` $memref `[` $index `]` attr-dict
    `:` type($memref)
  }];
}

// An op that the lanes of a mask execute together.
class Histo_WarpOp<string mnemonic, Type value> : Histo_Op<mnemonic> {
  let arguments = (ins value:$value,
                       Arg<I32, "the lanes that take part">:$mask);
  let results = (outs I32:$lanes);
  let assemblyFormat = "$value `among` $mask attr-dict";
}

def Histo_WarpBallotOp : Histo_WarpOp<"warp_ballot", I1> {
  let summary = "Kernel op: the lanes whose value is true";
  let description = [{
    Exactly the lanes of the mask execute it, and each waits for the others.

    ```mlir
    %missing = histo.warp_ballot %misses among %active
    ```
  }];
}

def Histo_WarpMatchOp : Histo_WarpOp<"warp_match", I32> {
  let summary = "Kernel op: the lanes whose value equals this lane's";
  let description = [{
    Exactly the lanes of the mask execute it, and each waits for the others.

    ```mlir
    %peers = histo.warp_match %bin among %missing
    ```
  }];
}

def Histo_WarpMatchBitsOp : Histo_Op<"warp_match_bits"> {
  let summary = "Kernel op: a match of small values, among all the lanes";
  let description = [{
    As `histo.warp_match`, for values of at most so many bits. It takes a ballot for
    each, which is quicker where the lanes have many different values.

    ```mlir
    %peers = histo.warp_match_bits %digit bits 8
    ```
  }];
  let arguments = (ins I32:$value,
      ConfinedAttr<I32Attr, [IntPositive, IntMaxValue<32>]>:$bits);
  let results = (outs I32:$lanes);
  let assemblyFormat = "$value `bits` $bits attr-dict";
}

def Histo_WarpShuffleOp : Histo_Op<"warp_shuffle"> {
  let summary = "Kernel op: the value of another lane";
  let description = [{
    Exactly the lanes of the mask execute it, and each names one of them.

    ```mlir
    %theirs = histo.warp_shuffle %sum from %lane among %missing
    ```
  }];
  let arguments = (ins I32:$value, I32:$lane,
                       Arg<I32, "the lanes that take part">:$mask);
  let results = (outs I32:$result);
  let assemblyFormat = "$value `from` $lane `among` $mask attr-dict";
}

def Histo_PinOp : Histo_Op<"pin"> {
  let summary = "Kernel op: a word that the optimizer cannot see through";
  let description = [{
    Returns its operand. Fields that were packed into it then take one register,
    where LLVM would keep each of them apart.

    ```mlir
    %kept = histo.pin %packed
    ```
  }];
  let arguments = (ins I32:$value);
  let results = (outs I32:$result);
  let assemblyFormat = "$value attr-dict";
}

def Histo_Words : Type<FixedVectorOfLengthAndType<[1, 2, 4], [I32]>.predicate,
                       "vector of 1, 2 or 4 i32", "::mlir::VectorType">;

def Histo_WideLoadOp : Histo_Op<"wide_load",
    [OptionalTypesMatchWith<"the value after `else` has the result's type",
                            "words", "otherwise", "$_self">]> {
  let summary = "Kernel op: a masked vector load of read-only data";
  let description = [{
    Loads the 4, 8 or 16 bytes that start at an element, whose address must be a
    multiple of that. If the mask is false, it reads nothing, and the result is
    the value after `else`, or unspecified. Nothing may write to the memory while
    the kernel runs. `keep` says that later loads want the rest of the cache line.

    ```mlir
    %words = histo.wide_load %samples[%i] if %inside
        : memref<?xf32> -> vector<4xi32>
    ```
  }];
  let arguments = (ins Arg<MemRefRankOf<[Histo_Sample], [1]>, "the samples",
                           [MemRead]>:$memref,
                       Index:$index, I1:$mask, Optional<Histo_Words>:$otherwise,
                       UnitAttr:$keep);
  let results = (outs Histo_Words:$words);
  let assemblyFormat = [{
    (`keep` $keep^)? $memref `[` $index `]` `if` $mask (`else` $otherwise^)?
    attr-dict `:` type($memref) `->` type($words)
  }];
}

#endif // HISTO_KERNELOPS_TD
