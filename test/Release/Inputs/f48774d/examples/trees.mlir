// The histograms that a boosted tree splits a node on: for each feature and each
// of its 256 quantized values, the sums of the rows' gradients and hessians.

#row = affine_map<(row, feature) -> (row)>
!sums = tensor<?x256xf32>

func.func @trees(%x: tensor<?x?xui8>, %gradients: tensor<?xf32>, %hessians: tensor<?xf32>)
    -> (!sums, !sums) {
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %features = tensor.dim %x, %c1 : tensor<?x?xui8>
  %init = tensor.empty(%features) : !sums
  %sums:2 = histo.generic overwrite
      maps [affine_map<(row, feature) -> (row, feature)>, #row, #row]
      groups [#histo.group<(row, feature) -> (feature), add, add>]
      ins(%x, %gradients, %hessians : tensor<?x?xui8>, tensor<?xf32>, tensor<?xf32>)
      outs(%init, %init : !sums, !sums) {
  ^bb0(%value: i8, %g: f32, %h: f32):
    %bin = arith.index_castui %value : i8 to index
    histo.yield bin[%bin] if %true with(%g, %h : f32, f32)
  } -> !sums, !sums
  return %sums#0, %sums#1 : !sums, !sums
}

// RUN: %npy matrix %t.x.npy uint8 7,0 7,255
// RUN: %npy save %t.g.npy float32 0.5 -2
// RUN: %npy save %t.h.npy float32 1 0.25
// RUN: histo-run %s --input %t.x.npy --input %t.g.npy --input %t.h.npy --output %t.0.npy --output %t.1.npy
// RUN: %npy show %t.0.npy | FileCheck %s --check-prefix=GRADIENTS
// RUN: %npy show %t.1.npy | FileCheck %s --check-prefix=HESSIANS
// GRADIENTS: float32 (2, 256) {7: -1.5, 256: 0.5, 511: -2.0}
// HESSIANS: float32 (2, 256) {7: 1.25, 256: 1.0, 511: 0.25}
