// RUN: histo-opt %s --histo-generalize | FileCheck %s

// CHECK-LABEL: func @unsigned_ids
// CHECK: histo.generic overwrite {{.*}} groups [#histo.group<(d0, d1) -> (), add>]
// CHECK-SAME: plan #histo.plan<{tier = global}>
// CHECK: ^bb0(%[[ID:.*]]: i8):
// CHECK: %[[BIN:.*]] = arith.index_castui %[[ID]]
// CHECK: histo.yield bin[%[[BIN]]] if %true with(%c1_i64 : i64)
func.func @unsigned_ids(%x: memref<?x3xui8>, %out: memref<256xi64>) {
  histo.bincount overwrite ins(%x : memref<?x3xui8>) outs(%out : memref<256xi64>)
      plan #histo.plan<{tier = global}>
  return
}

// CHECK-LABEL: func @signed_ids
// CHECK: histo.generic maps
// CHECK: arith.index_cast %
func.func @signed_ids(%x: memref<?xsi8>, %out: memref<256xi64>) {
  histo.bincount ins(%x : memref<?xsi8>) outs(%out : memref<256xi64>)
  return
}

// CHECK-LABEL: func @bounds_in_tensors
// CHECK: %[[N:.*]] = tensor.dim %arg3
// CHECK: params(%arg1, %arg2 : tensor<f64>, tensor<f64>)
// CHECK: ^bb0(%[[X:.*]]: i16, %[[LOS:.*]]: tensor<f64>, %[[HIS:.*]]: tensor<f64>):
// CHECK: %[[LO:.*]] = tensor.extract %[[LOS]][]
// CHECK: %[[HI:.*]] = tensor.extract %[[HIS]][]
// CHECK: histo.even_bin unsigned %[[X]] range(%[[LO]], %[[HI]]) bins(%[[N]]) rule histc upper open
func.func @bounds_in_tensors(%x: tensor<?xui16>, %lo: tensor<f64>, %hi: tensor<f64>,
                             %init: tensor<?xi32>) -> tensor<?xi32> {
  %0 = histo.even ins(%x : tensor<?xui16>) range(%lo, %hi : tensor<f64>)
      rule histc upper open outs(%init : tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: func @explicit_edges
// CHECK: %[[BINS:.*]] = tensor.dim %arg2
// CHECK: params(%arg1 : tensor<?xf64>)
// CHECK-NEXT: ^bb0(%[[X:.*]]: i16, %[[EDGES:.*]]: tensor<?xf64>)
// CHECK-NEXT: histo.range_bin unsigned %[[X]] edges(%[[EDGES]]) bins(%[[BINS]]) upper open
func.func @explicit_edges(%x: tensor<?xui16>, %edges: tensor<?xf64>, %init: tensor<?xi32>) -> tensor<?xi32> {
  %0 = histo.range ins(%x : tensor<?xui16>) edges(%edges : tensor<?xf64>) upper open
      outs(%init : tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: func @weights_mask_and_axes
// CHECK: groups [#histo.group<(d0, d1, d2) -> (d1), add>] ins(%arg0, %arg1, %arg2 :
// CHECK-SAME: hint flat
// CHECK: ^bb0(%{{.*}}: i32, %[[WEIGHT:.*]]: i16, %[[KEEP:.*]]: i1):
// CHECK: %[[WIDE:.*]] = arith.extui %[[WEIGHT]] : i16 to i64
// CHECK: if %[[KEEP]] with(%[[WIDE]] : i64)
func.func @weights_mask_and_axes(%x: memref<2x3x4xi32>, %w: memref<2x3x4xui16>,
                                 %mask: memref<2x3x4xi1>, %out: memref<3x9xi64>) {
  histo.bincount ins(%x : memref<2x3x4xi32>) weights(%w : memref<2x3x4xui16>)
      mask(%mask : memref<2x3x4xi1>) axes [0, -1] outs(%out : memref<3x9xi64>) hint flat
  return
}

// An axis that is kept is a loop of one step.
// CHECK-LABEL: func @kept_axis
// CHECK: groups [#histo.group<(d0, d1, d2) -> (d2, d1), add>]
// CHECK: %[[KEEP:.*]] = arith.cmpf une
// CHECK: histo.yield bin[] if %[[KEEP]]
func.func @kept_axis(%x: memref<?x?xf16>, %out: memref<1x?xi64>) {
  histo.count_nonzero ins(%x : memref<?x?xf16>) axes [0] outs(%out : memref<1x?xi64>)
  return
}

// CHECK-LABEL: func @automatic_range
// CHECK: %[[RANGE:.*]]:2 = histo.generic overwrite {{.*}} -> (d0), min, max>
// CHECK: arith.sitofp %{{.*}} : i32 to f64
// CHECK: %[[BINS:.*]] = arith.constant 7 : index
// CHECK: ins(%arg0, %[[RANGE]]#0, %[[RANGE]]#1 : tensor<5x?xi32>, tensor<5xf64>, tensor<5xf64>)
// CHECK: bins(%[[BINS]]) fit outliers flow
func.func @automatic_range(%x: tensor<5x?xi32>, %init: tensor<5x10xi32>) -> tensor<5x10xi32> {
  %0 = histo.even ins(%x : tensor<5x?xi32>) axes [1] range(auto) outliers flow
      outs(%init : tensor<5x10xi32>) -> tensor<5x10xi32>
  return %0 : tensor<5x10xi32>
}
