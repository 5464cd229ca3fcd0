// RUN: histo-opt %s --histo-decompose | FileCheck %s

// CHECK-LABEL: func @bitcast
// CHECK:         linalg.generic
// CHECK:           arith.bitcast {{.*}} : f32 to i32
// CHECK-NOT:     tensor.bitcast
func.func @bitcast(%x: tensor<?xf32>) -> tensor<?xi32> {
  %bits = tensor.bitcast %x : tensor<?xf32> to tensor<?xi32>
  return %bits : tensor<?xi32>
}

// CHECK-LABEL: func @softmax
// CHECK-NOT:     linalg.softmax
// CHECK:         math.exp
func.func @softmax(%x: tensor<8xf32>, %init: tensor<8xf32>) -> tensor<8xf32> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<8xf32>) outs(%init : tensor<8xf32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

// CHECK-LABEL: func @loop
// CHECK:         iter_args(%[[OLD:.*]] = %arg0)
// CHECK-NEXT:      %[[NEW:.*]] = math.sqrt %[[OLD]]
// CHECK-NEXT:      %[[COPY:.*]] = linalg.copy ins(%[[NEW]] : tensor<8xf32>) outs(%[[OLD]]
// CHECK-NEXT:      scf.yield %[[COPY]]
func.func @loop(%x: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %y = scf.for %i = %n to %n step %n iter_args(%old = %x) -> tensor<8xf32> {
    %new = math.sqrt %old : tensor<8xf32>
    scf.yield %new : tensor<8xf32>
  }
  return %y : tensor<8xf32>
}
