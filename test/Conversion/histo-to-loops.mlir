// RUN: histo-opt %s --histo-generalize --histo-to-loops --canonicalize --cse | FileCheck %s

// CHECK-LABEL: func @overwrite
// CHECK: scf.for %[[B:.*]] = %c0 to %c8
// CHECK-NEXT: memref.store %c0_i64, %arg1[%[[B]]]
// CHECK: scf.for %[[I:.*]] = %c0 to %dim
// CHECK-NEXT: %[[ID:.*]] = memref.load %arg0[%[[I]]]
// CHECK-NEXT: %[[BIN:.*]] = arith.index_cast %[[ID]]
// CHECK-NEXT: %[[INSIDE:.*]] = arith.cmpi ult, %[[ID]], %c8_i32
// CHECK-NEXT: scf.if %[[INSIDE]]
// CHECK-NEXT: %[[OLD:.*]] = memref.load %arg1[%[[BIN]]]
// CHECK-NEXT: %[[NEW:.*]] = arith.addi %[[OLD]], %c1_i64
// CHECK-NEXT: memref.store %[[NEW]], %arg1[%[[BIN]]]
func.func @overwrite(%x: memref<?xi32>, %out: memref<8xi64>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<8xi64>)
  return
}

// The division is set up once, and bad bounds skip the loop.
// CHECK-LABEL: func @run_time_bounds
// CHECK: arith.divf
// CHECK: scf.if
// CHECK-NEXT: scf.for
// CHECK-NOT: arith.divf
// CHECK: histo.fail invalid_argument "even bins need a finite range with lo < hi
func.func @run_time_bounds(%x: memref<?xf32>, %lo: f32, %hi: f32, %out: memref<8xi32>) {
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : f32) rule scale outs(%out : memref<8xi32>)
  return
}
