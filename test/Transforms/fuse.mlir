// RUN: histo-opt %s --histo-generalize --histo-fuse | FileCheck %s

// CHECK-DAG: #[[TRANSPOSED:.*]] = affine_map<(d0, d1) -> (d1, d0)>

// CHECK-LABEL: func @producers
// CHECK-NOT: linalg
// CHECK: histo.generic maps [#[[TRANSPOSED]]] {{.*}} ins(%arg0 : tensor<?x?xbf16>)
// CHECK-NEXT: ^bb0(%[[X:.*]]: bf16):
// CHECK-NEXT: %[[SIZE:.*]] = math.absf %[[X]]
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[SIZE]]
// CHECK-NEXT: %[[TWICE:.*]] = arith.mulf %[[WIDE]], %cst
// CHECK-NEXT: histo.even_bin %[[TWICE]]
func.func @producers(%x: tensor<?x?xbf16>, %t: tensor<?x?xbf16>, %y: tensor<?x?xf32>, %lo: f32, %hi: f32,
                     %init: tensor<8xi32>) -> tensor<8xi32> {
  %two = arith.constant 2.0 : f32
  %sizes = linalg.abs ins(%x : tensor<?x?xbf16>) outs(%t : tensor<?x?xbf16>) -> tensor<?x?xbf16>
  %wide = arith.extf %sizes : tensor<?x?xbf16> to tensor<?x?xf32>
  %turned = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
                            iterator_types = ["parallel", "parallel"]}
      ins(%wide : tensor<?x?xf32>) outs(%y : tensor<?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    %product = arith.mulf %in, %two : f32
    linalg.yield %product : f32
  } -> tensor<?x?xf32>
  %0 = histo.even ins(%turned : tensor<?x?xf32>) range(%lo, %hi : f32)
      outs(%init : tensor<8xi32>) -> tensor<8xi32>
  return %0 : tensor<8xi32>
}

// A result that is needed anyway stays; a math function fuses.
// CHECK-LABEL: func @producers_that_stay
// CHECK: %[[SIZES:.*]] = math.absf %arg0 : tensor
// CHECK: ins(%[[SIZES]], %arg0 :
// CHECK:   math.log {{.*}} : f32
func.func @producers_that_stay(%x: tensor<?xf32>, %init: tensor<f32>) -> (tensor<f32>, tensor<?xf32>) {
  %sizes = math.absf %x : tensor<?xf32>
  %logs = math.log %x : tensor<?xf32>
  %0 = histo.count_nonzero ins(%sizes : tensor<?xf32>) weights(%logs : tensor<?xf32>)
      outs(%init : tensor<f32>) -> tensor<f32>
  return %0, %sizes : tensor<f32>, tensor<?xf32>
}

// CHECK-LABEL: func @fills
// CHECK: %[[ONES:.*]] = arith.constant dense<1>
// CHECK-NOT: linalg.fill
// CHECK: histo.generic overwrite {{.*}} outs(%arg3
// CHECK: histo.generic overwrite
// CHECK: histo.generic maps {{.*}} outs(%[[ONES]]
func.func @fills(%x: tensor<?xi32>, %y: tensor<?xi32>, %z: tensor<?xi32>, %t: tensor<4xi32>)
    -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) {
  %zero = arith.constant 0 : i32
  %zeros = arith.constant dense<0> : tensor<4xi32>
  %ones = arith.constant dense<1> : tensor<4xi32>
  %filled = linalg.fill ins(%zero : i32) outs(%t : tensor<4xi32>) -> tensor<4xi32>
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%filled : tensor<4xi32>) -> tensor<4xi32>
  %1 = histo.bincount ins(%y : tensor<?xi32>) outs(%zeros : tensor<4xi32>) -> tensor<4xi32>
  %2 = histo.bincount ins(%z : tensor<?xi32>) outs(%ones : tensor<4xi32>) -> tensor<4xi32>
  return %0, %1, %2 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>
}

// Zero is not the identity of a minimum, and a store hides an earlier fill.
// CHECK-LABEL: func @fills_of_memrefs
// CHECK-NOT: linalg.fill
// CHECK: histo.generic overwrite {{.*}} min, max
// CHECK-COUNT-2: linalg.fill
// CHECK-NEXT: histo.generic maps
// CHECK: linalg.fill
// CHECK: histo.generic maps
func.func @fills_of_memrefs(%x: memref<?xf32>, %lo: memref<f32>, %hi: memref<f32>) {
  %zero = arith.constant 0.0 : f32
  %most = arith.constant 0x7F800000 : f32
  %least = arith.constant 0xFF800000 : f32
  linalg.fill ins(%most : f32) outs(%lo : memref<f32>)
  linalg.fill ins(%least : f32) outs(%hi : memref<f32>)
  histo.minmax ins(%x : memref<?xf32>) outs(%lo, %hi : memref<f32>, memref<f32>)
  linalg.fill ins(%zero : f32) outs(%lo : memref<f32>)
  linalg.fill ins(%least : f32) outs(%hi : memref<f32>)
  histo.minmax ins(%x : memref<?xf32>) outs(%lo, %hi : memref<f32>, memref<f32>)
  linalg.fill ins(%zero : f32) outs(%lo : memref<f32>)
  memref.store %most, %lo[] : memref<f32>
  histo.count_nonzero ins(%x : memref<?xf32>) weights(%x : memref<?xf32>) outs(%lo : memref<f32>)
  return
}

// The third needs the first's result, and the fourth has too many bins.
// CHECK-LABEL: func @siblings
// CHECK: %[[BOTH:.*]]:2 = histo.generic {{.*}} ins(%arg0 : tensor<?xi32>) outs(%arg1, %arg2 :
// CHECK: histo.generic {{.*}} outs(%[[BOTH]]#0 :
// CHECK: histo.generic {{.*}} outs(%arg3 :
func.func @siblings(%x: tensor<?xi32>, %a: tensor<4xi32>, %b: tensor<i64>, %c: tensor<50000xi32>)
    -> (tensor<i64>, tensor<4xi32>, tensor<50000xi32>) {
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%a : tensor<4xi32>) -> tensor<4xi32>
  %1 = histo.count_nonzero ins(%x : tensor<?xi32>) outs(%b : tensor<i64>) -> tensor<i64>
  %2 = histo.bincount ins(%x : tensor<?xi32>) outs(%0 : tensor<4xi32>) -> tensor<4xi32>
  %3 = histo.bincount ins(%x : tensor<?xi32>) outs(%c : tensor<50000xi32>) -> tensor<50000xi32>
  return %1, %2, %3 : tensor<i64>, tensor<4xi32>, tensor<50000xi32>
}
