// With front=false, only histo's ops change, and the function gets the call.

// RUN: histo-opt %s --allow-unregistered-dialect --histo-lower-to-nvvm="chip=sm_90 front=false" \
// RUN:   | FileCheck %s --implicit-check-not=histo.bincount

// CHECK-LABEL: func private @layer(
// CHECK-SAME:    %[[CALL:[^:]*]]: !llvm.ptr) -> tensor<4xf32>
// CHECK:       "host.before"
// CHECK:       scf.for
// CHECK:         llvm.call @histoLaunch(%[[CALL]],
// CHECK:       linalg.exp {{.*}} -> tensor<4xf32>
func.func private @layer(%out: memref<256xi32>, %t: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ids = "host.before"() : () -> memref<?xui8>
  scf.for %i = %c0 to %n step %c1 {
    histo.bincount ins(%ids : memref<?xui8>) outs(%out : memref<256xi32>)
  }
  %0 = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @model(
// CHECK-SAME:    %[[CALL:[^:]*]]: !llvm.ptr) -> tensor<4xf32>
// CHECK:       call @layer({{.*}}, %[[CALL]])
func.func @model(%out: memref<256xi32>, %t: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %0 = call @layer(%out, %t, %n) : (memref<256xi32>, tensor<4xf32>, index) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
