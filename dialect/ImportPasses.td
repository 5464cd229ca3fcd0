//===- ImportPasses.td - Passes that take in other people's IR ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_IMPORTPASSES_TD
#define HISTO_IMPORTPASSES_TD

include "mlir/Pass/PassBase.td"

defvar Histo_ImportedDialects = [
  "arith::ArithDialect", "linalg::LinalgDialect", "math::MathDialect",
  "tensor::TensorDialect"];

def HistoPreparePass : Pass<"histo-prepare", "ModuleOp"> {
  let summary = "Choose the function to compile, and protect its arguments";
  let description = [{
    A tensor argument becomes read-only for bufferization, unless it is the
    destination of one of histo's ops or is marked writable. This runs before
    raising, since a raised op is not one that the user wrote.
  }];
  let options = [
    Option<"function", "function", "std::string", "",
           "Make this function public, and all the others private">];
  let dependentDialects = ["bufferization::BufferizationDialect"];
}

def HistoCheckInputPass : Pass<"histo-check-input", "ModuleOp"> {
  let summary = "Refuse unknown ops, and programs that are too large";
  let description = [{
    Before inlining, it refuses an unregistered op with a region, and functions
    that would grow past 100,000 ops. After inlining, it refuses any unregistered
    op, and global arrays of more than 256 MiB in all.
  }];
  let options = [
    Option<"inlined", "inlined", "bool", "false", "Calls have been inlined">];
}

def HistoRaisePass : Pass<"histo-raise"> {
  let summary = "Rewrite other dialects' histograms, searches and sorts to histo's ops";
  let description = [{
    - Nests of `scf.for` and `scf.parallel`, on tensors or memrefs, that load a
      bin, combine an update with it and store it, or use `memref.atomic_rmw`.
      An `scf.if` round an update becomes its mask.
    - `stablehlo.scatter`, `tm_tensor.scatter` and `iree_linalg_ext.scatter` of
      single values or whole rows, with an add, min or max region. Their dialects
      need not be registered.
    - Sums of a one-hot array, in `linalg` or StableHLO: a comparison of ids with
      each bin's number, which may be converted, masked or weighed.

    An update that is subtracted is negated and added. Totals of `f16` and `bf16` are
    taken in `f32` and rounded once, except in loops. Float ones are counted as integers.

    It also raises these ops of StableHLO, if their shapes are static:

    - The loop of JAX's `searchsorted`, and a sum of comparisons with all the edges,
      become a `histo.range_bin`. The results are the same even if the edges are not
      in order.
    - An ascending sort of which only some ranks are taken becomes a `histo.quantile`.
      So does a sort whose order only puts the gradient of those ranks in its place.
    - An ascending sort of ids, in a list or in a batch of long rows, becomes a sort by
      bin. Their type or the ops that make them, such as a `top_k`, may bound the ids.
      If a scatter or a one-hot array only counts them, the original sort stays in a
      branch, for ids outside its bins.
    - A cumulative sum becomes a `histo.scan`.

    On a module, it first inlines the small functions that a front end wraps such ops
    in. A scatter or a sort that cannot be raised safely stays, and a remark says why.
    An op with the attribute `histo.keep` stays too. Raising never makes a function
    write to a tensor that it takes.
  }];
  let options = [
    Option<"reassociate", "reassociate", "bool", "false",
           "Let float sums that have an order be added in any other">,
    Option<"distinctArguments", "distinct-arguments", "bool", "false",
           "Take it that no two memref arguments of a function overlap">];
  let dependentDialects = Histo_ImportedDialects # [
    "bufferization::BufferizationDialect", "histo::HistoDialect",
    "memref::MemRefDialect", "scf::SCFDialect"];
}

def HistoImportStableHLOPass : Pass<"histo-import-stablehlo"> {
  let summary = "Rewrite the StableHLO ops that surround histograms to linalg";
  let description = [{
    Takes these ops on static shapes, and leaves any other: elementwise arithmetic,
    shifts, comparisons and conversions; `constant`, `iota`, `broadcast_in_dim`,
    `reshape`, `transpose`, `reverse`, `slice`, `dynamic_slice`, `pad`, `concatenate`
    and `gather`; a `reduce` whose region has only elementwise ops, such as an argmax;
    `if`; and an ascending `sort` of a list by integers. Their dialect need not be
    registered. The arguments of such a model become read-only.
  }];
  let dependentDialects = Histo_ImportedDialects # [
    "histo::HistoDialect", "scf::SCFDialect"];
}

def HistoTakeReductionsPass : Pass<"histo-take-reductions"> {
  let summary = "Rewrite linalg's reductions to histo.generic";
  let description = [{
    In a function marked `histo.on_device`, a sum, minimum or maximum becomes a
    histogram with no binned dimension, if one input has an element for each point.
    So a matmul stays. The "or" and the "and" of bools are a maximum and a minimum.

    A float sum stalls once it dwarfs its addends. So on tensors, one of `f16` or
    `bf16` is taken in `f32`. One that stays is taken in `f64` if it may have over
    1,024 addends, and has up to 2^20 results.
  }];
  let options = [
    Option<"all", "all", "bool", "false",
           "Take those of every function, whether it is marked or not">];
  let dependentDialects = ["arith::ArithDialect", "histo::HistoDialect"];
}

#endif // HISTO_IMPORTPASSES_TD
