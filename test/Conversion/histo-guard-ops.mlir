// RUN: histo-opt %s --histo-guard-ops | FileCheck %s

// CHECK-LABEL: func @copy
// CHECK:         %[[AGREE:.*]] = arith.cmpi eq
// CHECK:         scf.if %[[AGREE]]
// CHECK-NEXT:      memref.copy
// CHECK-NEXT:    } else {
// CHECK-NEXT:      histo.fail invalid_argument "the operands of a 'memref.copy' disagree on a size"
func.func @copy(%from: memref<?xf32>, %to: memref<?xf32>) {
  memref.copy %from, %to : memref<?xf32> to memref<?xf32>
  return
}

// The rest of the iteration is skipped if the assertion fails.
// CHECK-LABEL: func @assertion
// CHECK:         scf.for
// CHECK-NEXT:      scf.if %arg0
// CHECK-NEXT:        memref.store
// CHECK-NEXT:      } else {
// CHECK-NEXT:        histo.fail invalid_argument "out of range"
func.func @assertion(%holds: i1, %zero: index, %one: index, %out: memref<?xindex>) {
  scf.for %i = %zero to %one step %one {
    cf.assert %holds, "out of range"
    memref.store %i, %out[%i] : memref<?xindex>
  }
  return
}
