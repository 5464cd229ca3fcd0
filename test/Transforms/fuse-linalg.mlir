// RUN: histo-opt %s --histo-elementwise-to-linalg --histo-fuse-linalg | FileCheck %s

// CHECK-LABEL: func @chain
// CHECK:         linalg.generic
// CHECK-NEXT:    ^bb0
// CHECK-NEXT:      math.absf
// CHECK-NEXT:      math.sqrt
// CHECK-NOT:     linalg.generic
func.func @chain(%x: tensor<8xf32>) -> tensor<8xf32> attributes {histo.on_device} {
  %abs = math.absf %x : tensor<8xf32>
  %root = math.sqrt %abs : tensor<8xf32>
  return %root : tensor<8xf32>
}

// CHECK-LABEL: func @needed_twice
// CHECK:         math.absf
// CHECK-NEXT:    linalg.yield
// CHECK-NOT:     math.absf
func.func @needed_twice(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) attributes {histo.on_device} {
  %abs = math.absf %x : tensor<8xf32>
  %root = math.sqrt %abs : tensor<8xf32>
  return %abs, %root : tensor<8xf32>, tensor<8xf32>
}
