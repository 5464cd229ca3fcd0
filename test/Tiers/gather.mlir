// RUN: %{emit} --plan=tier=gather,mapping=rows,width=4,tiles=small | FileCheck %s

// CHECK-LABEL:   gpu.func @histo_f_count_digits
// CHECK-LABEL:   gpu.func @histo_f_scatter_digits

// A thread loads four rows together, and stores whole runs. No atomic touches a total.
// CHECK-LABEL:   gpu.func @histo_f_gather
// CHECK-COUNT-4: histo.wide_load {{.*}} -> vector<4xi32>
// CHECK:         vector.store {{.*}} vector<4xf32>
// CHECK-NOT:     histo.atomic
// CHECK:         gpu.func @histo_f_combine_heads
// CHECK-NOT:     histo.atomic
// CHECK:         gpu.func @histo_f_finish_bins
// CHECK-NOT:     histo.atomic

// CHECK-LABEL:   func.func @f
// CHECK:         histo.sm_count
// CHECK:         histo.acquire_scratch
func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %out: memref<?x?xf32>) {
  histo.segment add overwrite ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>)
      outs(%out : memref<?x?xf32>)
  return
}
