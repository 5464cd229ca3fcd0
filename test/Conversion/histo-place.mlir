// RUN: histo-opt %s --histo-place | FileCheck %s

// CHECK: func @counts({{.*}}) attributes {histo.on_device}
func.func @counts(%ids: memref<?xi32>, %out: memref<4xi32>) {
  histo.bincount ins(%ids : memref<?xi32>) outs(%out : memref<4xi32>)
  return
}

// CHECK: func @caller({{.*}}) attributes {histo.on_device}
func.func @caller(%ids: memref<?xi32>, %out: memref<4xi32>) {
  call @counts(%ids, %out) : (memref<?xi32>, memref<4xi32>) -> ()
  return
}

// CHECK-NOT: histo.on_device
func.func @unrelated(%from: memref<4xi32>, %to: memref<4xi32>) {
  memref.copy %from, %to : memref<4xi32> to memref<4xi32>
  return
}

func.func @places_its_own_arrays(%ids: memref<?xi32>) {
  %out = gpu.alloc() : memref<4xi32>
  histo.bincount ins(%ids : memref<?xi32>) outs(%out : memref<4xi32>)
  return
}
