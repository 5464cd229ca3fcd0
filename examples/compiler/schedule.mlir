// Raises a module's histograms, forces the tier of the first, and lowers them all.

!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.consumed}) {
    %raised = transform.histo.raise %module reassociate : (!op) -> !op
    %all = transform.structured.match ops{["histo.generic"]} in %raised : (!op) -> !op
    %first, %others = transform.split_handle %all {overflow_result = 1} : (!op) -> (!op, !op)
    transform.histo.set_plan #histo.plan<{tier = global}> on %first : !op
    %lowered = transform.histo.lower %raised for "sm_90" : (!op) -> !op
    transform.yield
  }
}

// The planner chooses the tier of the second.
// RUN: histo-opt %S/loops.mlir --transform-preload-library=transform-library-paths=%s \
// RUN:   --transform-interpreter | FileCheck %s --implicit-check-not=histo.generic
// CHECK-DAG: .entry histo_count_global
// CHECK-DAG: .entry histo_count_shared
