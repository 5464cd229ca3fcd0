// RUN: %{emit} --plan=tier=gather,mapping=rows,width=4,tiles=small | FileCheck %s

// The ids are sorted, and the output is cleared with vector stores.
// CHECK-LABEL:   gpu.func @histo_f_count_digits
// CHECK-LABEL:   gpu.func @histo_f_scatter_digits
// CHECK-LABEL:   gpu.func @histo_f_clear_rows
// CHECK:         vector.store {{.*}} vector<4xf32>

// A thread loads four rows together. It stores a whole run, and merges the runs at
// the ends of its stretch.
// CHECK-LABEL:   gpu.func @histo_f_gather
// CHECK-COUNT-4: histo.wide_load {{.*}} -> vector<4xi32>
// CHECK-NOT:     histo.atomic
// CHECK:         vector.store {{.*}} vector<4xf32>
// CHECK:         histo.atomic_swap block
// CHECK:         histo.atomic_add device
// CHECK-LABEL:   gpu.func @histo_f_merge_sections

// CHECK-LABEL:   func.func @f
// CHECK:         histo.sm_count
// CHECK:         histo.acquire_scratch
func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %out: memref<?x?xf32>) {
  histo.segment add overwrite ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>)
      outs(%out : memref<?x?xf32>)
  return
}
