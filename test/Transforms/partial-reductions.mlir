// Upstream's transforms count the tiles of a loop apart, and then merge them.

// DEFINE: %{how} = forall
// DEFINE: %{tile} = histo-opt --histo-generalize \
// DEFINE:   --transform-preload-library=transform-library-paths=%t/%{how}.mlir --transform-interpreter
// DEFINE: %{run} = histo-run %t/tiled.mlir --device=cpu --input %t/init.npy --output %t/out.npy
// DEFINE: %{check} = sed s/FLAGS// %t/f.mlir | %{tile} -o %t/tiled.mlir && \
// DEFINE:   FileCheck %s --check-prefixes=CHECK,%{how} < %t/tiled.mlir && \
// DEFINE:   %{run} --input %t/ids.npy && %npy show %t/out.npy | FileCheck %s --check-prefix=ADDED && \
// DEFINE:   sed s/FLAGS/overwrite/ %t/f.mlir | %{tile} -o %t/tiled.mlir && \
// DEFINE:   %{run} --input %t/ids.npy && %npy show %t/out.npy | FileCheck %s --check-prefix=FRESH && \
// DEFINE:   %{run} --input %t/none.npy && %npy show %t/out.npy | FileCheck %s --check-prefix=NONE
// RUN: split-file %s %t
// RUN: %npy matrix %t/ids.npy int32 0,1,1,3,1 2,2,2,2,9
// RUN: %npy matrix %t/none.npy int32 '' ''
// RUN: %npy matrix %t/init.npy float32 0,0,0,5 0,0,0,0

// RUN: %{check}
// REDEFINE: %{how} = for
// RUN: %{check}
// forall: scf.forall
// forall:   histo.generic {{.*}} outs(%{{.*}} : tensor<2x4xf32>)
// for:    scf.for
// for:      histo.generic {{.*}}#histo.group<(d0, d1) -> (d1, d0), add>
// CHECK:  histo.generic {{.*}} ins(%{{.*}} : tensor<2x2x4xf32>) outs(%{{.*}} : tensor<2x4xf32>)
// ADDED: {1: 3.0, 3: 8.0, 6: 8.0}
// FRESH: {1: 3.0, 3: 3.0, 6: 8.0}
// NONE: (2, 4) {}

// RUN: sed s/FLAGS/deterministic/ %t/f.mlir | not %{tile} 2>&1 | FileCheck %s --check-prefix=WHOLE
// WHOLE: error: 'histo.generic' op has a loop that cannot be counted in parts

//--- f.mlir
func.func @f(%init: tensor<2x4xf32>, %ids: tensor<2x?xi32>) -> tensor<2x4xf32> {
  %0 = histo.bincount FLAGS ins(%ids : tensor<2x?xi32>) weights(%ids : tensor<2x?xi32>) axes [1]
      outs(%init : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

//--- forall.mlir
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %op = transform.structured.match ops{["histo.generic"]} in %module : (!op) -> !op
    %parts:4 = transform.structured.tile_reduction_using_forall %op by num_threads = [0, 2]
        : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}

//--- for.mlir
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %op = transform.structured.match ops{["histo.generic"]} in %module : (!op) -> !op
    %parts:4 = transform.structured.tile_reduction_using_for %op by tile_sizes = [0, 2]
        : (!op) -> (!op, !op, !op, !op)
    transform.yield
  }
}
