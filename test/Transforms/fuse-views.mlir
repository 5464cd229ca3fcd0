// RUN: histo-opt %s --histo-generalize --histo-fuse --canonicalize \
// RUN:   | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=tensor.concat

// CHECK-LABEL: func @flattened
// CHECK:      %[[FLAT:.*]] = tensor.collapse_shape %arg0
// CHECK:      %[[PART:.*]] = tensor.extract_slice %[[FLAT]]
// CHECK:      ins(%[[PART]] : tensor<5xf32>)
// CHECK:        math.exp
// CHECK:        arith.fptosi
func.func @flattened(%x: tensor<?x?xf32>, %init: tensor<8xi32>) -> tensor<8xi32> {
  %0 = math.exp %x : tensor<?x?xf32>
  %1 = tensor.collapse_shape %0 [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %2 = arith.fptosi %1 : tensor<?xf32> to tensor<?xi32>
  %3 = tensor.extract_slice %2[1] [5] [2] : tensor<?xi32> to tensor<5xi32>
  %4 = histo.bincount ins(%3 : tensor<5xi32>) outs(%init : tensor<8xi32>) -> tensor<8xi32>
  return %4 : tensor<8xi32>
}

// CHECK-LABEL: func @components
// CHECK:      ins(%arg0, %arg1 : tensor<9x1xi32>, tensor<9x1xi32>)
func.func @components(%a: tensor<9x1xi32>, %b: tensor<9x1xi32>, %init: tensor<8xi32>) -> tensor<8xi32> {
  %both = tensor.concat dim(1) %a, %b : (tensor<9x1xi32>, tensor<9x1xi32>) -> tensor<9x2xi32>
  %ids = tensor.extract_slice %both[0, 0] [9, 1] [1, 1] : tensor<9x2xi32> to tensor<9x1xi32>
  %w = tensor.extract_slice %both[0, 1] [9, 1] [1, 1] : tensor<9x2xi32> to tensor<9x1xi32>
  %0 = histo.bincount ins(%ids : tensor<9x1xi32>) weights(%w : tensor<9x1xi32>)
      outs(%init : tensor<8xi32>) -> tensor<8xi32>
  return %0 : tensor<8xi32>
}

// A dimension of size 1 that a broadcast stretches is dropped.
// CHECK-LABEL: func @stretched
// CHECK:      ins(%arg0, %{{.*}} : tensor<4x9xi32>, tensor<4xi32>)
func.func @stretched(%x: tensor<4x9xi32>, %offsets: tensor<4x1xi32>, %init: tensor<8xi32>) -> tensor<8xi32> {
  %room = tensor.empty() : tensor<4x9xi32>
  %ids = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 0)>,
                                          affine_map<(i, j) -> (i, j)>],
                         iterator_types = ["parallel", "parallel"]}
      ins(%x, %offsets : tensor<4x9xi32>, tensor<4x1xi32>) outs(%room : tensor<4x9xi32>) {
  ^bb0(%a: i32, %b: i32, %unused: i32):
    %sum = arith.addi %a, %b : i32
    linalg.yield %sum : i32
  } -> tensor<4x9xi32>
  %0 = histo.bincount ins(%ids : tensor<4x9xi32>) outs(%init : tensor<8xi32>) -> tensor<8xi32>
  return %0 : tensor<8xi32>
}
