// RUN: histo-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @no_samples
// CHECK-NOT:  histo.
// CHECK:      %[[ZEROS:.*]] = arith.constant dense<0> : tensor<4xi32>
// CHECK-NEXT: return %arg1, %[[ZEROS]]
func.func @no_samples(%x: tensor<0x?xi8>, %init: tensor<4xi32>, %y: memref<0xi8>,
                      %out: memref<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %0 = histo.bincount ins(%x : tensor<0x?xi8>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  %1 = histo.bincount overwrite ins(%x : tensor<0x?xi8>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  histo.bincount ins(%y : memref<0xi8>) outs(%out : memref<4xi32>)
  return %0, %1 : tensor<4xi32>, tensor<4xi32>
}

// CHECK-LABEL: func @only_a_write_stays
// CHECK-NEXT: histo.bincount overwrite ins(%arg2
// CHECK-NEXT: return
func.func @only_a_write_stays(%x: tensor<?xi8>, %init: tensor<4xi32>, %y: memref<0xi8>,
                              %out: memref<4xi32>) {
  %0 = histo.bincount ins(%x : tensor<?xi8>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  histo.bincount overwrite ins(%y : memref<0xi8>) outs(%out : memref<4xi32>)
  return
}

// CHECK-LABEL: func @unused_results
// CHECK:      %[[KEPT:.*]] = histo.generic {{.*}} groups [#histo.group<(d0) -> (), max>]
// CHECK-SAME:   outs(%arg2 : tensor<4xi32>)
// CHECK-NOT:    arith.muli
// CHECK:        histo.yield bin[%arg3] if %arg4 with(%arg5 : i32){{$}}
// CHECK:      return %[[KEPT]]
!bins = tensor<4xi32>
func.func @unused_results(%x: tensor<?xi32>, %a: !bins, %b: !bins, %bin: index, %keep: i1) -> !bins {
  %0:3 = histo.generic maps [affine_map<(i) -> (i)>]
      groups [#histo.group<(i) -> (), add>, #histo.group<(i) -> (), min, max>]
      ins(%x : tensor<?xi32>) outs(%a, %a, %b : !bins, !bins, !bins) {
  ^bb0(%v: i32):
    %square = arith.muli %v, %v : i32
    histo.yield bin[%bin] if %keep with(%square : i32), bin[%bin] if %keep with(%square, %v : i32, i32)
  } -> !bins, !bins, !bins
  return %0#2 : !bins
}
