// RUN: histo-opt %s --histo-results-to-arguments | FileCheck %s
// RUN: histo-opt %s --histo-results-to-arguments=copy | FileCheck %s --check-prefix=COPY

// CHECK-LABEL: func @f.sizes(%arg0: memref<4xi32>, %arg1: index) -> index
// CHECK-NEXT: %[[SIZE:.*]] = arith.addi %arg1, %arg1
// CHECK-NEXT: return %[[SIZE]]
// CHECK-LABEL: func @f(%arg0: memref<4xi32> {histo.result = 1 : i64}, %arg1: index,
// CHECK-SAME: %arg2: memref<?xi32> {histo.output, histo.result = 0 : i64}) -> index
// CHECK-NOT: memref.alloc
// CHECK: return %arg1 : index
func.func @f(%given: memref<4xi32>, %n: index) -> (memref<?xi32>, memref<4xi32>, index) {
  %size = arith.addi %n, %n : index
  %fresh = memref.alloc(%size) : memref<?xi32>
  return %fresh, %given, %n : memref<?xi32>, memref<4xi32>, index
}

// CHECK-LABEL: func @size_from_data(%arg0: memref<index>) -> memref<?xi32>
func.func @size_from_data(%n: memref<index>) -> memref<?xi32> {
  %size = memref.load %n[] : memref<index>
  %fresh = memref.alloc(%size) : memref<?xi32>
  return %fresh : memref<?xi32>
}

// CHECK-LABEL: func @called() -> memref<4xi32>
func.func @called() -> memref<4xi32> {
  %fresh = memref.alloc() : memref<4xi32>
  return %fresh : memref<4xi32>
}
func.func @caller() {
  %0 = call @called() : () -> memref<4xi32>
  return
}

// COPY-LABEL: func @returns_arguments(%arg0: memref<i32>, %arg1: memref<i32> {histo.result = 1 : i64},
// COPY-SAME: %arg2: memref<i32> {histo.output, histo.result = 0 : i64})
// COPY: memref.copy %arg0, %arg2
func.func @returns_arguments(%read: memref<i32>, %written: memref<i32>) -> (memref<i32>, memref<i32>) {
  %value = memref.load %read[] : memref<i32>
  memref.store %value, %written[] : memref<i32>
  return %read, %written : memref<i32>, memref<i32>
}
