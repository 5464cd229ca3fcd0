// RUN: %{emit} --plan=tier=grid_select,items=4 | FileCheck %s

// CHECK-LABEL: gpu.func @histo_f_sample_keys

// Only two kernels read all of the input.
// CHECK-NOT:   histo.wide_load
// CHECK-LABEL: gpu.func @histo_f_count_cells
// CHECK:       histo.wide_load
// CHECK:       histo.atomic_add block
// CHECK:       histo.atomic_add device
// CHECK-LABEL: gpu.func @histo_f_locate_ranks
// CHECK-NOT:   histo.wide_load
// CHECK-LABEL: gpu.func @histo_f_collect_cells
// CHECK:       histo.wide_load
// CHECK-LABEL: gpu.func @histo_f_select_in_cells
// CHECK-NOT:   histo.wide_load
// CHECK-LABEL: gpu.func @histo_f_write_quantiles

// CHECK-LABEL: func.func @f
// CHECK:       histo.sm_count
func.func @f(%x: memref<?x?xf32>, %q: f64, %out: memref<?x1xf32>) {
  histo.quantile lower ins(%x : memref<?x?xf32>) axes [1] at(%q : f64) outs(%out : memref<?x1xf32>)
  return
}
