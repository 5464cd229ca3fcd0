// RUN: histo-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s

// CHECK-LABEL: func @size
// CHECK-NOT:  histo.
// CHECK:      %[[SIZE:.*]] = tensor.dim %arg1
// CHECK-NEXT: return %[[SIZE]]
func.func @size(%x: tensor<?xi8>, %init: tensor<?xi32>) -> index {
  %c0 = arith.constant 0 : index
  %0 = histo.bincount ins(%x : tensor<?xi8>) outs(%init : tensor<?xi32>) -> tensor<?xi32>
  %size = tensor.dim %0, %c0 : tensor<?xi32>
  return %size : index
}
