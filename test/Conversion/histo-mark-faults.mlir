// RUN: histo-opt %s --histo-generalize --histo-mark-faults | FileCheck %s

// CHECK-LABEL: func @host_bounds
// CHECK-NOT:     gpu.launch
func.func @host_bounds(%x: memref<?xf32>, %lo: f32, %hi: f32, %out: memref<4xi32>) {
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : f32) outs(%out : memref<4xi32>)
  return
}

// CHECK-LABEL: func @edges
// CHECK-SAME:      %[[COUNTS:[^:]*]]: memref<4xi32>, %[[SUMS:[^:]*]]: memref<4xi64>, %[[OTHER:[^:]*]]: memref<1xi32>
// CHECK:         %[[FLAG:.*]] = memref.alloc() {histo.on_device} : memref<i32>
// CHECK:         histo.generic
// CHECK:         histo.marks_faults
// CHECK:           memref.store %{{.*}}, %[[FLAG]]
// CHECK:           memref.store %c-2147483648_i32{{.*}}, %[[COUNTS]]
// CHECK:         histo.generic_scan
// CHECK:           memref.load %[[FLAG]]
// CHECK:           memref.store %c-9223372036854775808_i64{{.*}}, %[[SUMS]]
// CHECK:         outs(%[[OTHER]]
// CHECK-NOT:     gpu.launch
func.func @edges(%x: memref<?xf32>, %edges: memref<5xf32>, %counts: memref<4xi32>,
                 %sums: memref<4xi64>, %other: memref<1xi32>) {
  histo.range ins(%x : memref<?xf32>) edges(%edges : memref<5xf32>) outs(%counts : memref<4xi32>)
  histo.scan ins(%counts : memref<4xi32>) outs(%sums : memref<4xi64>)
  histo.count_nonzero ins(%x : memref<?xf32>) outs(%other : memref<1xi32>)
  return
}
