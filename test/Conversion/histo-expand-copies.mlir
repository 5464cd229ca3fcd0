// RUN: histo-opt %s --histo-expand-copies | FileCheck %s --implicit-check-not=memref.copy

// CHECK-LABEL: func.func @strided
// CHECK:         linalg.generic {{.*}} ins(%arg0 : {{.*}}) outs(%arg1 :
func.func @strided(%from: memref<?xf32, strided<[?]>>, %to: memref<?xf32>) {
  memref.copy %from, %to : memref<?xf32, strided<[?]>> to memref<?xf32>
  return
}
