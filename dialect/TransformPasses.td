//===- TransformPasses.td - Passes of the front stage ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TRANSFORMPASSES_TD
#define HISTO_TRANSFORMPASSES_TD

include "mlir/Pass/PassBase.td"

def HistoGeneralizePass : Pass<"histo-generalize"> {
  let summary = "Rewrite the named ops to histo.generic";
  let description = [{
    Bounds that are arrays become parameters. An op that accumulates into a
    constant tensor of zeros becomes an `overwrite` of an empty one.
  }];
  let dependentDialects = ["arith::ArithDialect", "memref::MemRefDialect",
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
