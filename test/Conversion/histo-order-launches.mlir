// RUN: histo-opt %s --histo-generalize --histo-order-launches | FileCheck %s

// The histogram runs on the stream of the token before it, and hands the token on.
// CHECK-LABEL: func @between_tokens
// CHECK:         %[[TOKEN:.*]] = gpu.memcpy async
// CHECK:         %[[CALLERS:.*]] = histo.swap_stream %[[TOKEN]]
// CHECK-NEXT:    histo.generic
// CHECK:         histo.swap_stream %[[CALLERS]]
// CHECK-NEXT:    gpu.memcpy async [%[[TOKEN]]]
func.func @between_tokens(%ids: memref<4xi32>, %out: memref<4xi32>, %host: memref<4xi32>) {
  %start = gpu.wait async
  %copied = gpu.memcpy async [%start] %ids, %host : memref<4xi32>, memref<4xi32>
  gpu.wait [%copied]
  histo.bincount ins(%ids : memref<4xi32>) outs(%out : memref<4xi32>)
  %counted = gpu.wait async
  %end = gpu.memcpy async [%counted] %host, %out : memref<4xi32>, memref<4xi32>
  gpu.wait [%end]
  return
}

// CHECK-LABEL: func @no_tokens
// CHECK:         histo.generic
// CHECK:         histo.wait
// CHECK-NEXT:    gpu.memcpy
func.func @no_tokens(%ids: memref<4xi32>, %out: memref<4xi32>, %host: memref<4xi32>) {
  histo.bincount ins(%ids : memref<4xi32>) outs(%out : memref<4xi32>)
  gpu.memcpy %host, %out : memref<4xi32>, memref<4xi32>
  return
}

// CHECK-LABEL: func @no_other_kernels
// CHECK-NOT:     histo.{{wait|swap_stream}}
func.func @no_other_kernels(%ids: memref<4xi32>, %out: memref<4xi32>) {
  histo.bincount ins(%ids : memref<4xi32>) outs(%out : memref<4xi32>)
  return
}
