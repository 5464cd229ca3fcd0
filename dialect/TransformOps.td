//===- TransformOps.td - histo's ops in the transform dialect -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_TRANSFORMOPS_TD
#define HISTO_TRANSFORMOPS_TD

include "HistoAttrs.td"
include "mlir/Dialect/Transform/IR/TransformDialect.td"
include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Histo_TransformOp<string mnemonic, list<Trait> traits = []>
    : Op<Transform_Dialect, "histo." # mnemonic, traits # [
        TransformEachOpTrait, TransformOpInterface]> {
  let cppNamespace = "::mlir::histo";
  let extraClassDeclaration = [{
    DiagnosedSilenceableFailure
    applyToOne(transform::TransformRewriter &rewriter, Operation *target,
               transform::ApplyToEachResultList &results,
               transform::TransformState &state);
  }];
}

def Histo_RaiseTransformOp
    : Histo_TransformOp<"raise", [FunctionalStyleTransformOpTrait,
                                  MemoryEffectsOpInterface]> {
  let summary = "Raises the histograms in a module or a function";
  let description = [{
    Runs `histo-raise` on each target, with the same options. It consumes the handle,
    and gives a new one to the same ops. Match the raised ops in that.

    ```mlir
    %raised = transform.histo.raise %function reassociate
        : (!transform.any_op) -> !transform.any_op
    ```
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       UnitAttr:$reassociate, UnitAttr:$distinct_arguments);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat = [{
    $target oilist(`reassociate` $reassociate |
                   `distinct_arguments` $distinct_arguments)
    attr-dict `:` functional-type($target, $result)
  }];
}

def Histo_SetPlanTransformOp
    : Histo_TransformOp<"set_plan",
                        [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Forces fields of an op's plan";
  let description = [{
    Gives each target a `#histo.plan`, in place of any that it has. The planner fills
    in the other fields later. It fails, silenceably, on an op that is not histo's or
    that cannot have the plan.

    ```mlir
    transform.histo.set_plan #histo.plan<{tier = global}> on %op : !transform.any_op
    ```
  }];
  let arguments = (ins TransformHandleTypeInterface:$target,
                       Histo_PlanAttr:$plan);
  let assemblyFormat = "qualified($plan) `on` $target attr-dict `:` type($target)";
}

def Histo_LowerTransformOp
    : Histo_TransformOp<"lower", [FunctionalStyleTransformOpTrait,
                                  MemoryEffectsOpInterface]> {
  let summary = "Lowers the histograms in a module";
  let description = [{
    Runs `histo-lower-to-nvvm` for that chip on each target or, if the chip is "cpu",
    `histo-lower-to-threads`. It consumes the handle, and gives a new one to the same
    modules. The schedule itself must lie outside them.

    ```mlir
    %lowered = transform.histo.lower %module for "sm_90"
        : (!transform.any_op) -> !transform.any_op
    ```
  }];
  let arguments = (ins TransformHandleTypeInterface:$target, StrAttr:$chip);
  let results = (outs TransformHandleTypeInterface:$result);
  let assemblyFormat =
      "$target `for` $chip attr-dict `:` functional-type($target, $result)";
}

#endif // HISTO_TRANSFORMOPS_TD
