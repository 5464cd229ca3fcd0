// RUN: histo-opt %s --histo-take-reductions | FileCheck %s

// A sum of f16 is taken in f32, as a histogram with no bins.
// CHECK-LABEL: func @row_sums
// CHECK:         histo.generic {{.*}}#histo.group<(d0, d1) -> (d0), add>{{.*}} outs(%{{.*}} : tensor<8xf32>)
// CHECK:         histo.yield bin[]
// CHECK:         arith.truncf {{.*}} to tensor<8xf16>
func.func @row_sums(%x: tensor<8x?xf16>, %init: tensor<8xf16>) -> tensor<8xf16>
    attributes {histo.on_device} {
  %sums = linalg.reduce {arith.addf} ins(%x : tensor<8x?xf16>) outs(%init : tensor<8xf16>) dimensions = [1]
  return %sums : tensor<8xf16>
}

// A matmul stays in linalg, with its long sums in f64.
// CHECK-LABEL: func @matmul
// CHECK-NOT:     histo.generic
// CHECK:         linalg.generic {{.*}} outs(%{{.*}} : tensor<2x2xf64>)
func.func @matmul(%a: tensor<2x4096xf32>, %b: tensor<4096x2xf32>, %init: tensor<2x2xf32>) -> tensor<2x2xf32>
    attributes {histo.on_device} {
  %c = linalg.matmul ins(%a, %b : tensor<2x4096xf32>, tensor<4096x2xf32>) outs(%init : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %c : tensor<2x2xf32>
}

// CHECK-LABEL: func @not_marked
// CHECK-NEXT:    linalg.reduce
func.func @not_marked(%x: tensor<?xi32>, %init: tensor<i32>) -> tensor<i32> {
  %sum = linalg.reduce {arith.addi} ins(%x : tensor<?xi32>) outs(%init : tensor<i32>) dimensions = [0]
  return %sum : tensor<i32>
}
