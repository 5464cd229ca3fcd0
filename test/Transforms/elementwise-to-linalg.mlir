// RUN: histo-opt %s --histo-elementwise-to-linalg | FileCheck %s
// RUN: histo-opt %s --histo-front | FileCheck %s --check-prefix=FRONT

// CHECK-LABEL: func @unfused
// CHECK:       %[[NEW:.*]] = tensor.empty
// CHECK:       linalg.generic {{.*}} outs(%[[NEW]] :
// CHECK:         math.ipowi

// FRONT-LABEL: func @unfused
// FRONT:       %[[NEW:.*]] = memref.alloc
// FRONT:       linalg.generic {{.*}} outs(%[[NEW]] :
func.func @unfused(%x: tensor<?xi32>, %init: tensor<i64>) -> tensor<i64> {
  %powers = math.ipowi %x, %x : tensor<?xi32>
  %count = histo.count_nonzero ins(%powers : tensor<?xi32>)
      outs(%init : tensor<i64>) -> tensor<i64>
  return %count : tensor<i64>
}

// CHECK-LABEL: func @given
// CHECK:       linalg.generic {{.*}} outs(%arg0 :
func.func @given(%x: tensor<4xf32>, %value: f32) -> tensor<4xf32> {
  %filled = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%old: f32):
    linalg.yield %value : f32
  } -> tensor<4xf32>
  return %filled : tensor<4xf32>
}
