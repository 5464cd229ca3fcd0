// RUN: histo-opt %s --histo-prepare=function=second | FileCheck %s
// RUN: not histo-opt %s --histo-prepare=function=third 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: error: the module defines no function @third

// CHECK-LABEL: func.func private @first
func.func @first() {
  return
}

// Only the tensor that the histogram updates may be written.
// CHECK-LABEL: func.func @second
// CHECK-SAME:    tensor<?xi32> {bufferization.writable = false}, %{{.*}}: tensor<8xi32>)
func.func @second(%ids: tensor<?xi32>, %init: tensor<8xi32>) -> tensor<8xi32> {
  %0 = histo.bincount ins(%ids : tensor<?xi32>) outs(%init : tensor<8xi32>) -> tensor<8xi32>
  return %0 : tensor<8xi32>
}
