// RUN: histo-opt %s --histo-generalize --histo-fuse --canonicalize | histo-opt | FileCheck %s

// CHECK-LABEL: func @quantile_of_abs
// CHECK-NOT:     math.absf
// CHECK:         histo.generic_quantile linear maps [#{{.*}}] ins(%arg0 : tensor<8x?xf32>)
// CHECK-NEXT:    ^bb0(%[[X:.*]]: f32)
// CHECK-NEXT:      %[[SIZE:.*]] = math.absf %[[X]]
// CHECK-NEXT:      histo.yield bin[] if %true with(%[[SIZE]] : f32)
func.func @quantile_of_abs(%x: tensor<8x?xf32>, %q: f64, %init: tensor<?x1xf32>) -> tensor<?x1xf32> {
  %size = math.absf %x : tensor<8x?xf32>
  %clip = histo.quantile linear ins(%size : tensor<8x?xf32>) axes [0] at(%q : f64)
      outs(%init : tensor<?x1xf32>) -> tensor<?x1xf32>
  return %clip : tensor<?x1xf32>
}

// A mask and a reshape fuse into a sort, and its unused result goes.
// CHECK-LABEL: func @sort_with_a_mask
// CHECK:         %[[MASK:.*]] = tensor.collapse_shape %arg1
// CHECK:         histo.generic_sort {{.*}} ins(%[[MASK]], %{{.*}} : tensor<8xi1>, tensor<8xi32>) bins(%c3) order(%arg3 : tensor<8xi32>) {
// CHECK:           arith.select
// CHECK:           histo.yield bin[%{{.*}}] if %true{{$}}
func.func @sort_with_a_mask(%ids: tensor<2x4xi32>, %mask: tensor<2x4xi1>, %a: tensor<3xi32>, %b: tensor<8xi32>) -> tensor<8xi32> {
  %bins = arith.constant 3 : index
  %none = arith.constant dense<-1> : tensor<2x4xi32>
  %masked = arith.select %mask, %ids, %none : tensor<2x4xi1>, tensor<2x4xi32>
  %flat = tensor.collapse_shape %masked [[0, 1]] : tensor<2x4xi32> into tensor<8xi32>
  %counts, %order = histo.sort_by_bin ins(%flat : tensor<8xi32>) bins(%bins)
      counts(%a : tensor<3xi32>) order(%b : tensor<8xi32>) -> tensor<3xi32>, tensor<8xi32>
  return %order : tensor<8xi32>
}

// CHECK-LABEL: func @sort_by_edges
// CHECK:         histo.generic_sort {{.*}} ins(%arg0 : tensor<8xf32>) params(%arg1 : tensor<4xf32>) {{.*}} plan #histo.plan<{tier = radix_sort, tiles = small}>
// CHECK:           %[[BIN:.*]], %[[KEEP:.*]] = histo.range_bin
// CHECK-NEXT:      histo.yield bin[%[[BIN]]] if %[[KEEP]]
func.func @sort_by_edges(%x: tensor<8xf32>, %edges: tensor<4xf32>, %init: tensor<8xi32>) -> tensor<8xi32> {
  %bins = arith.constant 3 : index
  %order = histo.sort_by_bin ins(%x : tensor<8xf32>) edges(%edges : tensor<4xf32>) bins(%bins)
      order(%init : tensor<8xi32>) plan small_tiles -> tensor<8xi32>
  return %order : tensor<8xi32>
}

// CHECK-LABEL: func @scan_of_a_gather
// CHECK-NOT:     linalg.map
// CHECK:         histo.generic_scan exclusive {{.*}} ins(%arg0 : tensor<8xi32>) params(%arg1 : tensor<?xi32>)
// CHECK:           tensor.extract
// CHECK:           arith.extsi
func.func @scan_of_a_gather(%ids: tensor<8xi32>, %lengths: tensor<?xi32>, %init: tensor<9xi64>) -> tensor<9xi64> {
  %empty = tensor.empty() : tensor<8xi32>
  %taken = linalg.map ins(%ids : tensor<8xi32>) outs(%empty : tensor<8xi32>) (%id: i32, %old: i32) {
    %index = arith.index_cast %id : i32 to index
    %length = tensor.extract %lengths[%index] : tensor<?xi32>
    linalg.yield %length : i32
  }
  %offsets = histo.scan exclusive ins(%taken : tensor<8xi32>) outs(%init : tensor<9xi64>) -> tensor<9xi64>
  return %offsets : tensor<9xi64>
}

// CHECK-LABEL: func @scaled_rows
// CHECK-NOT:     arith.mulf
// CHECK:         histo.generic {{.*}}#histo.group<(d0, d1) -> (d1), max, row_dims = 1>{{.*}} plan #histo.plan<{tier = gather}>
// CHECK:           arith.mulf
func.func @scaled_rows(%x: tensor<9x4xf32>, %scale: tensor<9x4xf32>, %ids: tensor<9xi32>, %old: tensor<5x4xf32>) -> tensor<5x4xf32> {
  %rows = arith.mulf %x, %scale : tensor<9x4xf32>
  %new = histo.segment max ins(%rows : tensor<9x4xf32>) ids(%ids : tensor<9xi32>)
      outs(%old : tensor<5x4xf32>) plan gather -> tensor<5x4xf32>
  return %new : tensor<5x4xf32>
}

// CHECK-LABEL: func @gathered_rows
// CHECK-NOT:     linalg.generic
// CHECK:         histo.generic {{.*}} params(%arg0 : tensor<5x4xf32>)
// CHECK-NOT:       linalg.index
// CHECK:           tensor.extract
func.func @gathered_rows(%x: tensor<5x4xf32>, %from: tensor<9xi32>, %to: tensor<9xi32>, %old: tensor<5x4xf32>) -> tensor<5x4xf32> {
  %empty = tensor.empty() : tensor<9x4xf32>
  %rows = linalg.generic {iterator_types = ["parallel", "parallel"],
      indexing_maps = [affine_map<(e, c) -> (e)>, affine_map<(e, c) -> (e, c)>]}
      ins(%from : tensor<9xi32>) outs(%empty : tensor<9x4xf32>) {
  ^bb0(%source: i32, %unused: f32):
    %row = arith.index_cast %source : i32 to index
    %column = linalg.index 1 : index
    %element = tensor.extract %x[%row, %column] : tensor<5x4xf32>
    linalg.yield %element : f32
  } -> tensor<9x4xf32>
  %new = histo.segment add ins(%rows : tensor<9x4xf32>) ids(%to : tensor<9xi32>)
      outs(%old : tensor<5x4xf32>) -> tensor<5x4xf32>
  return %new : tensor<5x4xf32>
}
