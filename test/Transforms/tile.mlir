// Upstream's transform dialect tiles the op, in the stock mlir-opt.

// REQUIRES: shared-mlir
// DEFINE: %{tile} = mlir-opt %plugin --pass-pipeline='builtin.module(histo-generalize, \
// DEFINE:   transform-preload-library{transform-library-paths=%t/tile.mlir}, transform-interpreter)'
// DEFINE: %{run} = histo-run %t/tiled.mlir --device=cpu --input %t/init.npy --output %t/out.npy
// RUN: split-file %s %t
// RUN: %npy matrix %t/ids.npy int32 0,1,1,3,1 2,2,2,2,9 3,0,0,0,0
// RUN: %npy matrix %t/none.npy int32 '' '' ''
// RUN: %npy matrix %t/init.npy float32 0,0,0,5 0,0,0,0 0,0,0,0

// RUN: sed s/FLAGS// %t/op.mlir | %{tile} -o %t/tiled.mlir
// RUN: FileCheck %s --check-prefix=TILED < %t/tiled.mlir
// RUN: %{run} --input %t/ids.npy && %npy show %t/out.npy | FileCheck %s --check-prefix=ADDED
// TILED:     scf.for
// TILED:       scf.for
// TILED-NOT:     scf.if
// TILED:         histo.generic
// ADDED: {1: 3.0, 3: 8.0, 6: 8.0, 11: 3.0}

// Only the first tile of a row overwrites, and it runs even with no samples.
// RUN: sed s/FLAGS/overwrite/ %t/op.mlir | %{tile} -o %t/tiled.mlir
// RUN: %{run} --input %t/ids.npy && %npy show %t/out.npy | FileCheck %s --check-prefix=FRESH
// RUN: %{run} --input %t/none.npy && %npy show %t/out.npy | FileCheck %s --check-prefix=NONE
// FRESH: {1: 3.0, 3: 3.0, 6: 8.0, 11: 3.0}
// NONE: (3, 4) {}

// A deterministic sum tiles along its batch alone.
// RUN: sed s/FLAGS/deterministic/ %t/op.mlir | not %{tile} 2>&1 | FileCheck %s --check-prefix=WHOLE
// RUN: sed -i 's/\[2, 2\]/[2, 0]/; s/:3/:2/; s/-> (!op, /-> (/' %t/tile.mlir
// RUN: sed s/FLAGS/deterministic/ %t/op.mlir | %{tile} -o %t/tiled.mlir
// RUN: %{run} --input %t/ids.npy && %npy show %t/out.npy | FileCheck %s --check-prefix=ADDED
// WHOLE: error: 'histo.generic' op {{faild|failed}} to

//--- op.mlir
func.func @f(%init: tensor<?x4xf32>, %ids: tensor<?x?xi32>) -> tensor<?x4xf32> {
  %0 = histo.bincount FLAGS ins(%ids : tensor<?x?xi32>) weights(%ids : tensor<?x?xi32>) axes [1]
      outs(%init : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

//--- tile.mlir
!op = !transform.any_op
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !op {transform.readonly}) {
    %op = transform.structured.match ops{["histo.generic"]} in %module : (!op) -> !op
    %tiled:3 = transform.structured.tile_using_for %op tile_sizes [2, 2] : (!op) -> (!op, !op, !op)
    transform.yield
  }
}
