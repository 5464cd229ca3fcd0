//===- TransformPasses.td - Passes of the front stage ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TRANSFORMPASSES_TD
#define HISTO_TRANSFORMPASSES_TD

include "mlir/Pass/PassBase.td"

defvar Histo_TensorDialects = [
  "arith::ArithDialect", "linalg::LinalgDialect", "math::MathDialect",
  "tensor::TensorDialect"];

def HistoFuseLinalgPass : Pass<"histo-fuse-linalg"> {
  let summary = "Fuse chains of elementwise ops that will be kernels";
  let description = [{
    In a function marked `histo.on_device`, an elementwise `linalg` op on tensors
    moves into the only op that reads it. No destination changes.
  }];
  let dependentDialects = Histo_TensorDialects # ["affine::AffineDialect"];
}

def HistoDecomposePass : Pass<"histo-decompose"> {
  let summary = "Rewrite the ops that do not bufferize as they are";
  let description = [{
    `tensor.bitcast`, `linalg.softmax`, `linalg.pack` and `linalg.unpack` become
    simpler ops. A loop that yields a new tensor copies it to the one it carries.
  }];
  let dependentDialects = Histo_TensorDialects # ["affine::AffineDialect"];
}

def HistoMeasureResultsPass : Pass<"histo-measure-results", "ModuleOp"> {
  let summary = "Compute apart the sizes of results that depend on the data";
  let description = [{
    Runs before bufferization. The ops that give such sizes of a public `@f` move
    to a new function `@f.measure`. After `histo-results-to-arguments`, only
    `@f.sizes` calls that, and `@f` takes the sizes from its outputs.
  }];
  let dependentDialects = ["bufferization::BufferizationDialect"];
}

def HistoGeneralizePass : Pass<"histo-generalize"> {
  let summary = "Rewrite the named ops to generic ones";
  let description = [{
    Bounds of rank 0 become parameters, and those of a batch become inputs. An
    automatic range becomes an op of its own, which fills temporary arrays.
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
                           "tensor::TensorDialect"];
}

def HistoFusePass : Pass<"histo-fuse"> {
  let summary = "Fold the ops round a generic op into it";
  let description = [{
    - An elementwise op on tensors, from `linalg` or not, moves into the region
      if only histo's ops read its result and a GPU can run it. It may broadcast,
      gather from other tensors, and have several results. Reshapes and slices of
      its result move to its operands. A `histo.generic` that overwrites one integer
      for each sample, as a raised search does, is such an op too.
    - Samples of a histogram that are concatenated are counted a piece at a time.
    - Outputs that are filled with their combiners' identities become an
      `overwrite`.
    - Histograms on tensors that read the same input over the same batch become one,
      unless their bins would outgrow shared memory.
  }];
  let options = [
    Option<"explain", "explain", "bool", "false",
           "Say in a remark why a producer, a fill or a sibling did not fuse">];
  let dependentDialects = Histo_TensorDialects;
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
  let options = [
    Option<"copy", "copy", "bool", "false",
           "Copy scalars, views, unchanged arguments and other results to "
           "arrays of their own">];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect"];
}

#endif // HISTO_TRANSFORMPASSES_TD
