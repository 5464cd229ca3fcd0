// RUN: histo-opt %s --histo-generalize --histo-take-rows --canonicalize | histo-opt | FileCheck %s

// CHECK-LABEL: @unused_results
// CHECK: %[[IDS:.*]] = histo.generic overwrite {{.*}} max>
// CHECK: histo.range_bin
// CHECK: histo.sort_by_bin ins(%[[IDS]] : tensor<8xi32>) bins(%{{.*}}) order(%{{[^)]*}}) -> tensor<8xi32>
func.func @unused_results(%x: tensor<8xf32>, %edges: tensor<4xf32>, %a: tensor<3xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %bins = arith.constant 3 : index
  %counts, %order = histo.sort_by_bin ins(%x : tensor<8xf32>) edges(%edges : tensor<4xf32>) bins(%bins)
      counts(%a : tensor<3xi32>) order(%b : tensor<8xi32>) -> tensor<3xi32>, tensor<8xi32>
  return %order : tensor<8xi32>
}

#row = affine_map<(i, j) -> (i)>
#both = affine_map<(i, j) -> (i, j)>

// CHECK-LABEL: @ids_that_wrap
// CHECK: %[[IDS:.*]] = histo.generic overwrite {{.*}} ins(%arg1 : tensor<9xi32>)
// CHECK: arith.remui
// CHECK: %[[OLD:.*]] = linalg.copy ins(%arg2
// CHECK: histo.segment max ins(%arg0 : tensor<9x4xf32>) ids(%[[IDS]] : tensor<9xi64>) outs(%[[OLD]]
// CHECK-NEXT: return
func.func @ids_that_wrap(%rows: tensor<9x4xf32>, %ids: tensor<9xi32>, %old: tensor<5x4xf32>) -> tensor<5x4xf32> {
  %true = arith.constant true
  %c5 = arith.constant 5 : index
  %a = tensor.empty() : tensor<4x5xf32>
  %init = linalg.transpose ins(%old : tensor<5x4xf32>) outs(%a : tensor<4x5xf32>) permutation = [1, 0]
  %columns = histo.generic maps [#both, #row] groups [#histo.group<(i, j) -> (j), max>]
      ins(%rows, %ids : tensor<9x4xf32>, tensor<9xi32>) outs(%init : tensor<4x5xf32>) {
  ^bb0(%element: f32, %id: i32):
    %wide = arith.index_cast %id : i32 to index
    %bin = arith.remui %wide, %c5 : index
    histo.yield bin[%bin] if %true with(%element : f32)
  } -> tensor<4x5xf32>
  %b = tensor.empty() : tensor<5x4xf32>
  %new = linalg.transpose ins(%columns : tensor<4x5xf32>) outs(%b : tensor<5x4xf32>) permutation = [1, 0]
  return %new : tensor<5x4xf32>
}

// CHECK-LABEL: @an_id_for_each_element
// CHECK-NOT: histo.segment
func.func @an_id_for_each_element(%rows: tensor<9x4xf32>, %ids: tensor<9x4xi32>) -> tensor<5x4xf32> {
  %true = arith.constant true
  %a = tensor.empty() : tensor<4x5xf32>
  %columns = histo.generic overwrite maps [#both, #both] groups [#histo.group<(i, j) -> (j), add>]
      ins(%rows, %ids : tensor<9x4xf32>, tensor<9x4xi32>) outs(%a : tensor<4x5xf32>) {
  ^bb0(%element: f32, %id: i32):
    %bin = arith.index_cast %id : i32 to index
    histo.yield bin[%bin] if %true with(%element : f32)
  } -> tensor<4x5xf32>
  %b = tensor.empty() : tensor<5x4xf32>
  %new = linalg.transpose ins(%columns : tensor<4x5xf32>) outs(%b : tensor<5x4xf32>) permutation = [1, 0]
  return %new : tensor<5x4xf32>
}
