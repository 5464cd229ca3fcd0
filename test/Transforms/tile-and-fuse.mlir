// An op that is fused into its consumer computes only the entries of each tile.

// DEFINE: %{first} =
// DEFINE: %{op} =
// DEFINE: %{run} = histo-run --device=cpu --input %t/x.npy --output
// DEFINE: %{check} = sed 's/THE_OP/%{op}/' %t/f.mlir > %t/whole.mlir && \
// DEFINE:   histo-opt %t/whole.mlir %{first} -o %t/tiled.mlir --transform-preload-library=transform-library-paths=%t/fuse.mlir \
// DEFINE:     --transform-interpreter --canonicalize && FileCheck %s < %t/tiled.mlir && \
// DEFINE:   %{run} %t/whole.npy %t/whole.mlir && %{run} %t/tiled.npy %t/tiled.mlir && cmp %t/whole.npy %t/tiled.npy
// RUN: split-file %s %t
// RUN: %npy matrix %t/x.npy float32 0,1,1,3,1 2,2,2,2,9 3,0,0,0,0 5,4,3,2,1

// CHECK-NOT: histo.
// CHECK:     scf.forall
// CHECK:       histo.{{.*}} ins(%{{.*}} : tensor<2x5xf32>
// CHECK-NOT:   tensor<4x5xf32>

// REDEFINE: %{op} = histo.even overwrite ins(%%x : !x) weights(%%x : !x) axes [1] range(auto)
// RUN: %{check}
// REDEFINE: %{op} = histo.quantile linear ins(%%x : !x) axes [1] at(%%q, %%r, %%q, %%r : f64, f64, f64, f64)
// RUN: %{check}
// REDEFINE: %{first} = --histo-generalize
// RUN: %{check}
// REDEFINE: %{op} = histo.even overwrite ins(%%x : !x) weights(%%x : !x) axes [1] range(%%q, %%r : f64)
// RUN: %{check}

// Only the batch of a quantile can be tiled.
// RUN: sed 's/THE_OP/histo.quantile linear ins(%%x : !x) axes [1] at(%%q, %%r, %%q, %%r : f64, f64, f64, f64)/' %t/f.mlir | \
// RUN:   not histo-opt --transform-preload-library=transform-library-paths=%t/samples.mlir --transform-interpreter 2>&1 | \
// RUN:   FileCheck %s --check-prefix=WHOLE
// WHOLE: error: 'histo.quantile' op {{faild|failed}} to

//--- f.mlir
!x = tensor<4x5xf32>
!y = tensor<4x4xf32>
func.func @f(%x: !x) -> !y {
  %q = arith.constant 0.25 : f64
  %r = arith.constant 1.0 : f64
  %init = tensor.empty() : !y
  %totals = THE_OP outs(%init : !y) -> !y
  %other = tensor.empty() : !y
  %roots = linalg.sqrt ins(%totals : !y) outs(%other : !y) -> !y
  return %roots : !y
}

//--- fuse.mlir
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %totals = transform.structured.match
        ops{["histo.even", "histo.generic", "histo.quantile", "histo.generic_quantile"]} in %module : (!op) -> !op
    %roots = transform.structured.match ops{["linalg.sqrt"]} in %module : (!op) -> !op
    // The tiles cut the bins too.
    %tile, %loop = transform.structured.tile_using_forall %roots tile_sizes [2, 2] : (!op) -> (!op, !op)
    %fused:2 = transform.structured.fuse_into_containing_op %totals into %loop : (!op, !op) -> (!op, !op)
    transform.yield
  }
}

//--- samples.mlir
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %op = transform.structured.match ops{["histo.quantile"]} in %module : (!op) -> !op
    %tiled:2 = transform.structured.tile_using_for %op tile_sizes [0, 2] : (!op) -> (!op, !op)
    transform.yield
  }
}
