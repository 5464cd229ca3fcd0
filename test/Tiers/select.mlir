// RUN: %{emit} --plan=tier=select,mapping=warp,items=4 | FileCheck %s
// RUN: %{emit} --plan=tier=select,mapping=thread | FileCheck %s --check-prefix=THREAD

// A warp loads four samples at a time, counts a digit, and scans the counts.
// CHECK-LABEL:   gpu.func @histo_f_select_warp
// CHECK-COUNT-4: memref.load
// CHECK-COUNT-4: histo.atomic_add block %c1_i32
// CHECK:         histo.warp_shuffle
// CHECK-NOT:     histo.atomic_add device
// CHECK-LABEL:   func.func @f
// CHECK-NOT:     histo.acquire_scratch

// THREAD-LABEL:  gpu.func @histo_f_select_thread
// THREAD-NOT:    {{histo.atomic|gpu.barrier}}
// THREAD:        gpu.return
func.func @f(%x: memref<?x?xf32>, %q: f64, %out: memref<?x1xf32>) {
  histo.quantile lower ins(%x : memref<?x?xf32>) axes [1] at(%q : f64) outs(%out : memref<?x1xf32>)
  return
}
