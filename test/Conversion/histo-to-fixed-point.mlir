// RUN: histo-opt %s --histo-generalize --histo-to-fixed-point | histo-opt | FileCheck %s
// RUN: not histo-opt %s --histo-generalize --histo-to-loops 2>&1 | FileCheck %s --check-prefix=ORDER
// ORDER: is deterministic; run --histo-to-fixed-point first

// CHECK-LABEL: func @floats
// CHECK: %[[EXPONENTS:.*]] = memref.alloc() : memref<9xi32>
// CHECK: %[[HIGH:.*]] = memref.alloc() : memref<9xi64>
// CHECK: %[[LOW:.*]] = memref.alloc() : memref<9xi64>
// CHECK: histo.generic overwrite maps {{.*}} max>] {{.*}} outs(%[[EXPONENTS]] : {{.*}} plan #histo.plan<{tier = global}>
// CHECK: histo.has_failed
// CHECK: histo.generic overwrite maps {{.*}} add, add>] {{.*}} outs(%[[HIGH]], %[[LOW]] : {{.*}} plan
// CHECK: histo.generic maps {{.*}} ins(%[[EXPONENTS]], %[[HIGH]], %[[LOW]] : {{.*}} outs(%arg2 : memref<9xf32>) {
// CHECK: histo.fail invalid_argument "a deterministic sum takes at most 2^34 samples"
func.func @floats(%x: memref<?xi32>, %w: memref<?xf32>, %out: memref<9xf32>) {
  histo.bincount deterministic ins(%x : memref<?xi32>) weights(%w : memref<?xf32>)
      outs(%out : memref<9xf32>) plan #histo.plan<{tier = global}>
  return
}

// Integer sums are the same in any order already.
// CHECK-LABEL: func @integers
// CHECK-NEXT: histo.generic maps
// CHECK-NOT: histo.generic
func.func @integers(%x: memref<?xi32>, %out: memref<9xi64>) {
  histo.bincount deterministic ins(%x : memref<?xi32>) weights(%x : memref<?xi32>)
      outs(%out : memref<9xi64>)
  return
}
