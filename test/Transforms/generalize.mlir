// RUN: histo-opt %s --histo-generalize | FileCheck %s

// CHECK-LABEL: func @unsigned_ids
// CHECK: %[[ONE:.*]] = arith.constant 1 : i64
// CHECK: histo.generic overwrite {{.*}} groups [#histo.group<(d0, d1) -> (), add>]
// CHECK-SAME: plan #histo.plan<{tier = global}>
// CHECK: ^bb0(%[[ID:.*]]: i8):
// CHECK: %[[BIN:.*]] = arith.index_castui %[[ID]]
// CHECK: histo.yield bin[%[[BIN]]] if %true with(%[[ONE]] : i64)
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

// CHECK-LABEL: func @constant_outputs
// CHECK: %[[ONES:.*]] = arith.constant dense<1>
// CHECK: %[[EMPTY:.*]] = tensor.empty
// CHECK: histo.generic overwrite {{.*}} outs(%[[EMPTY]]
// CHECK: histo.generic maps {{.*}} outs(%[[ONES]]
func.func @constant_outputs(%x: tensor<?xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %ones = arith.constant dense<1> : tensor<4xi32>
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%zeros : tensor<4xi32>) -> tensor<4xi32>
  %1 = histo.bincount ins(%x : tensor<?xi32>) outs(%ones : tensor<4xi32>) -> tensor<4xi32>
  return %0, %1 : tensor<4xi32>, tensor<4xi32>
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
