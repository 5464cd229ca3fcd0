// RUN: histo-opt %s --histo-generalize --histo-configure=chip=sm_90 \
// RUN:   --histo-select-tier=explain=false --histo-select-tiling 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t

// CHECK-LABEL: func @by_type
// CHECK: threads = 1024, items = 48, blocks_per_sm = 1}
// CHECK: threads = 1024, items = 6, blocks_per_sm = 1}
// CHECK: threads = 1024, items = 8, blocks_per_sm = 1}
// WHY: remark: 1024 threads
// WHY: remark: 1 per SM
// WHY: remark: 48 items: 3 vector loads in flight
// WHY: remark: 8 items: 8 scalar loads in flight
func.func @by_type(%bytes: memref<?xui8>, %longs: memref<?xi64>,
                   %strided: memref<?xi32, strided<[9]>>, %out: memref<100xi32>) {
  histo.bincount ins(%bytes : memref<?xui8>) outs(%out : memref<100xi32>)
  histo.bincount ins(%longs : memref<?xi64>) outs(%out : memref<100xi32>)
  histo.bincount ins(%strided : memref<?xi32, strided<[9]>>) outs(%out : memref<100xi32>)
  return
}

// Small blocks come in numbers, as far as their counters fit.
// CHECK-LABEL: func @forced_threads
// CHECK: threads = 128, items = 4, blocks_per_sm = 8}
// CHECK: threads = 128, items = 12, blocks_per_sm = 2}
func.func @forced_threads(%x: memref<?xi32>, %few: memref<100xi32>, %many: memref<20000xi32>) {
  histo.bincount ins(%x : memref<?xi32>) outs(%few : memref<100xi32>)
      plan #histo.plan<{threads = 128, items = 4}>
  histo.bincount ins(%x : memref<?xi32>) outs(%many : memref<20000xi32>)
      plan #histo.plan<{threads = 128}>
  return
}

// Three-byte pixels fill whole vectors sixteen at a time.
// CHECK-LABEL: func @rgb
// CHECK: items = 16
func.func @rgb(%image: memref<999x3xui8>, %out: memref<256xi32>) {
  %green = memref.subview %image[0, 1][999, 1][1, 1]
      : memref<999x3xui8> to memref<999xui8, strided<[3], offset: 1>>
  histo.bincount ins(%green : memref<999xui8, strided<[3], offset: 1>>) outs(%out : memref<256xi32>)
  return
}
