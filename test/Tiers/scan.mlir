// RUN: %{emit} | FileCheck %s

// CHECK-LABEL: gpu.func @histo_f_scan_thread
// CHECK-NOT:   gpu.barrier
// CHECK:       arith.addf {{.*}} : f64

// Blocks that share a row first sum their parts.
// CHECK-LABEL: gpu.func @histo_f_scan_block_sums
// CHECK:       histo.warp_shuffle
// CHECK:       memref.store {{.*}} : memref<?xf64>
// CHECK-LABEL: gpu.func @histo_f_scan_block
// CHECK:       memref.load {{.*}} : memref<?xf64>
// CHECK:       arith.truncf
// CHECK-LABEL: gpu.func @histo_f_scan_block_
// CHECK-NOT:   memref<?xf64>
// CHECK:       arith.truncf

// CHECK-LABEL: func.func @f
// CHECK-NOT:   cooperative
func.func @f(%x: memref<?x?xf32>, %sums: memref<?x?xf32>) {
  histo.scan ins(%x : memref<?x?xf32>) outs(%sums : memref<?x?xf32>)
  return
}
