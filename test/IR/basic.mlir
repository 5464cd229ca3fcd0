// RUN: histo-opt %s | histo-opt | FileCheck %s
// RUN: histo-opt %s --mlir-print-op-generic | histo-opt | FileCheck %s
// RUN: histo-opt %s --emit-bytecode | histo-opt | FileCheck %s

// CHECK: histo.target = #histo.target<chip = "sm_80">
module attributes {histo.target = #histo.target<chip = "sm_80">} {

// CHECK-LABEL: func @named
func.func @named(%ids: tensor<2x?xui8>, %x: memref<?xbf16>, %init: tensor<?xi64>,
                 %out: memref<8xi32>, %lo: memref<f32>) -> tensor<?xi64> {
  // CHECK: histo.bincount overwrite ins(%arg0 : tensor<2x?xui8>) outs(%arg2 : tensor<?xi64>)
  // CHECK-SAME: plan #histo.plan<{tier = shared, threads = 64, max_bins = 9}, {}> -> tensor<?xi64>
  %0 = histo.bincount overwrite ins(%ids : tensor<2x?xui8>) outs(%init : tensor<?xi64>)
      plan #histo.plan<{tier = shared, threads = 64, max_bins = 9}, {}> -> tensor<?xi64>
  // CHECK: histo.even ins(%arg1 : memref<?xbf16>) range(%arg4, %arg4 : memref<f32>)
  // CHECK-SAME: rule scale precision f64 upper open outliers clamp outs(%arg3 : memref<8xi32>){{$}}
  histo.even ins(%x : memref<?xbf16>) range(%lo, %lo : memref<f32>)
      outliers clamp upper open precision f64 rule scale outs(%out : memref<8xi32>)
  return %0 : tensor<?xi64>
}

// CHECK-LABEL: func @generic
func.func @generic(%x: memref<4x?xui16>, %table: memref<?xf32>, %a: memref<4x3x3xi64>,
                   %b: memref<4x3x3xf32>, %c: memref<i64>, %lo: i32, %hi: i32,
                   %n: index, %one: i64) {
  // CHECK: histo.generic maps [#map] groups
  // CHECK-SAME: [#histo.group<(d0, d1) -> (d0), add, max>, #histo.group<(d0, d1) -> (), min>]
  // CHECK-SAME: params(%arg1 : memref<?xf32>)
  histo.generic maps [affine_map<(i, j) -> (i, j)>]
      groups [#histo.group<(i, j) -> (i), add, max>, #histo.group<(i, j) -> (), min>]
      ins(%x : memref<4x?xui16>) params(%table : memref<?xf32>)
      outs(%a, %b, %c : memref<4x3x3xi64>, memref<4x3x3xf32>, memref<i64>) {
  ^bb0(%sample: i16, %weights: memref<?xf32>):
    // CHECK: %[[BIN:.*]], %[[KEEP:.*]] = histo.even_bin unsigned %{{.*}} range(%arg5, %arg6) bins(%arg7) : i16, i32
    %bin, %keep = histo.even_bin unsigned %sample range(%lo, %hi) bins(%n) : i16, i32
    %weight = memref.load %weights[%n] : memref<?xf32>
    // CHECK: histo.yield bin[%[[BIN]], %arg7] if %[[KEEP]] with(%arg8, %{{.*}} : i64, f32), bin[] if %[[KEEP]] with(%arg8 : i64){{$}}
    histo.yield bin[%bin, %n] if %keep with(%one, %weight : i64, f32),
                bin[] if %keep with(%one : i64)
  }
  return
}
}
