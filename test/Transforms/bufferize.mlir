// RUN: histo-opt %s --canonicalize --cse \
// RUN:   --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" \
// RUN:   | FileCheck %s

// CHECK-LABEL: func @in_place
// CHECK-NEXT: histo.bincount ins(%arg0 : memref<?xi32>) outs(%arg1 : memref<4xi32>)
// CHECK-NEXT: return %arg1
func.func @in_place(%x: tensor<?xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func @accumulating_copies_a_live_output
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: memref.copy %arg1, %[[NEW]]
// CHECK: histo.bincount {{.*}} outs(%[[NEW]]
func.func @accumulating_copies_a_live_output(%x: tensor<?xi32>, %init: tensor<4xi32>)
    -> (tensor<4xi32>, tensor<4xi32>) {
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  return %0, %init : tensor<4xi32>, tensor<4xi32>
}

// CHECK-LABEL: func @overwriting_spares_its_input
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK-NEXT: histo.bincount overwrite ins(%arg0 : {{.*}} outs(%[[NEW]]
func.func @overwriting_spares_its_input(%x: tensor<4xi32>) -> tensor<4xi32> {
  %0 = histo.bincount overwrite ins(%x : tensor<4xi32>) outs(%x : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func @params
// CHECK: params(%arg1 : memref<i1>)
// CHECK: ^bb0(%{{.*}}: f32, %[[FLAG:.*]]: memref<i1>):
// CHECK-NEXT: memref.load %[[FLAG]][]
func.func @params(%x: tensor<?xf32>, %flag: tensor<i1>, %init: tensor<f32>) -> tensor<f32> {
  %0 = histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : tensor<?xf32>) params(%flag : tensor<i1>) outs(%init : tensor<f32>) {
  ^bb0(%sample: f32, %whole: tensor<i1>):
    %keep = tensor.extract %whole[] : tensor<i1>
    histo.yield bin[] if %keep with(%sample : f32)
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func @only_tensor_ops_are_dead
// CHECK-NEXT: histo.bincount ins(%arg2
// CHECK-NEXT: return
func.func @only_tensor_ops_are_dead(%x: tensor<?xi32>, %init: tensor<4xi32>,
                                    %y: memref<?xi32>, %out: memref<4xi32>) {
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  histo.bincount ins(%y : memref<?xi32>) outs(%out : memref<4xi32>)
  return
}
