//===- TransformPasses.td - Passes of the front stage ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TRANSFORMPASSES_TD
#define HISTO_TRANSFORMPASSES_TD

include "mlir/Pass/PassBase.td"

def HistoRaisePass : Pass<"histo-raise"> {
  let summary = "Rewrite scatters that are histograms to histo.generic";
  let description = [{
    - Nests of `scf.for` and `scf.parallel`, on tensors or memrefs, that load a
      bin, combine an update with it and store it, or use `memref.atomic_rmw`.
      An `scf.if` round an update becomes its mask.
    - `stablehlo.scatter`, `tm_tensor.scatter` and `iree_linalg_ext.scatter` of
      single values, with an add, min or max region. Their dialects need not be
      registered.

    A scatter that cannot be raised safely stays, and a remark says why.
  }];
  let options = [
    Option<"reassociate", "reassociate", "bool", "false",
           "Let float sums that have an order be added in any other">,
    Option<"distinctArguments", "distinct-arguments", "bool", "false",
           "Take it that no two memref arguments of a function overlap">];
  let dependentDialects = ["arith::ArithDialect", "histo::HistoDialect",
                           "memref::MemRefDialect", "scf::SCFDialect",
                           "tensor::TensorDialect"];
}

def HistoGeneralizePass : Pass<"histo-generalize"> {
  let summary = "Rewrite the named ops to histo.generic";
  let description = [{
    Bounds of rank 0 become parameters, and those of a batch become inputs. An
    automatic range becomes an op of its own, which fills temporary arrays.
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
                           "tensor::TensorDialect"];
}

def HistoFusePass : Pass<"histo-fuse"> {
  let summary = "Fold the ops round a histo.generic into it";
  let description = [{
    - An elementwise op on tensors, from `linalg` or not, moves into the region
      if only histograms read its result and a GPU computes it exactly.
    - Outputs that are filled with their combiners' identities become an
      `overwrite`.
    - Ops on tensors that read the same input over the same batch become one,
      unless their bins would outgrow shared memory.
  }];
  let options = [
    Option<"explain", "explain", "bool", "false",
           "Say in a remark why a producer, a fill or a sibling did not fuse">];
  let dependentDialects = ["arith::ArithDialect", "tensor::TensorDialect"];
}

def HistoElementwiseToLinalgPass : Pass<"histo-elementwise-to-linalg"> {
  let summary = "Rewrite the elementwise ops that did not fuse to linalg.generic";
  let description = [{
    Each result is a new tensor. Upstream's pass reuses an operand for it, which
    would have the bufferized function overwrite its caller's samples.
  }];
  let dependentDialects = ["arith::ArithDialect", "linalg::LinalgDialect",
                           "tensor::TensorDialect"];
}

def HistoResultsToArgumentsPass
    : Pass<"histo-results-to-arguments", "ModuleOp"> {
  let summary = "Let callers own the memory of results";
  let description = [{
    Runs after bufferization, on public functions that the module does not call.
    A result that the function allocates becomes a trailing argument marked
    `histo.output`; a result that is an argument already is dropped. Either
    argument gets `histo.result`, the position that the result had.

    If outputs of `@f` have dynamic sizes, a new function `@f.sizes` takes the
    original arguments and returns those sizes, in order.
  }];
  let dependentDialects = ["memref::MemRefDialect"];
}

#endif // HISTO_TRANSFORMPASSES_TD
