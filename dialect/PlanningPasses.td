//===- PlanningPasses.td - Passes that fill in the plan -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef HISTO_PLANNINGPASSES_TD
#define HISTO_PLANNINGPASSES_TD

include "mlir/Pass/PassBase.td"

def HistoConfigurePass : Pass<"histo-configure", "ModuleOp"> {
  let summary = "Attach the target, and force fields of the plan";
  let description = [{
    Sets the module's `histo.target`, and the given fields in every variant of
    the plan of each op that has a tier with those fields. An option that is left
    out changes nothing. If nothing else names a chip, the tuning's is taken.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "", "The chip, such as sm_90">,
    Option<"plan", "plan", "std::string", "",
           "Fields to force, such as tier=shared,threads=512">,
    Option<"scratchLimit", "scratch-limit", "int64_t", "-1",
           "The most bytes of scratch memory that a call may take">,
    Option<"tuning", "tuning", "std::string", "",
           "A file that histo-bench --tune wrote">,
  ];
  let dependentDialects = ["HistoDialect"];
}

class Histo_SelectPass<string name> : Pass<name, "ModuleOp"> {
  let options = [
    Option<"explain", "explain", "bool", "true",
           "Give the reason for each choice in a remark">,
  ];
}

def HistoSelectTierPass : Histo_SelectPass<"histo-select-tier"> {
  let summary = "Choose the algorithm of each op, and how its kernels are launched";
  let description = [{
    Sets `tier`, `launch` and, for batches, `mapping`. A histogram's tier is where
    its private counters live. A choice that depends on a size or a device feature
    known only at run time becomes several guarded variants. It is an error if the
    GPU lowering cannot handle the op, or a forced tier cannot fit.
  }];
}

def HistoSelectTilingPass : Histo_SelectPass<"histo-select-tiling"> {
  let summary = "Choose the shape of blocks and tiles";
  let description = [{
    Sets `threads`, `items` and `blocks_per_sm`, after `histo-select-tier`.
  }];
}

def HistoSelectCachePass : Histo_SelectPass<"histo-select-cache"> {
  let summary = "Choose what to keep in shared memory";
  let description = [{
    After `histo-select-tiling`, sets the rest of the tier's fields, and `edges`
    and `cells` if the op has explicit edges. It splits a variant where a choice
    pays or fits only at some sizes.
  }];
}

#endif // HISTO_PLANNINGPASSES_TD
