// RUN: histo-opt %s --histo-measure-results --canonicalize | FileCheck %s

// CHECK-LABEL: func private @depends_on_data.measure
// CHECK:         tensor.extract
// CHECK-LABEL: func @depends_on_data
// CHECK-NEXT:    %[[BINS:.*]] = call @depends_on_data.measure(%arg0, %arg1)
// CHECK-NEXT:    tensor.empty(%[[BINS]])
func.func @depends_on_data(%ids: tensor<?xi32>, %length: tensor<index>) -> tensor<?xi32> {
  %bins = tensor.extract %length[] : tensor<index>
  %init = tensor.empty(%bins) : tensor<?xi32>
  %counts = histo.bincount overwrite ins(%ids : tensor<?xi32>) outs(%init : tensor<?xi32>) -> tensor<?xi32>
  return %counts : tensor<?xi32>
}

// CHECK-NOT: measure
func.func @depends_on_an_argument(%bins: index) -> tensor<?xi32> {
  %init = tensor.empty(%bins) : tensor<?xi32>
  return %init : tensor<?xi32>
}
