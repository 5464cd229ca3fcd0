// RUN: %{emit} | FileCheck %s
// RUN: not %{emit} --plan=tier=grid_select 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: quantiles of bins need tier=bin_select

// The keys are sorted by bin. A network takes the short bins, and cells the long ones.
// CHECK: gpu.func @histo_f_scatter_digits
// CHECK: gpu.func @histo_f_find_bins
// CHECK: gpu.func @histo_f_sort_bins
// CHECK: gpu.func @histo_f_count_cells
// CHECK: gpu.func @histo_f_write_quantiles
func.func @f(%x: memref<?xf32>, %ids: memref<?xi32>, %q: f64, %out: memref<?x1xf32>) {
  histo.quantile mean ins(%x : memref<?xf32>) ids(%ids : memref<?xi32>) at(%q : f64) outs(%out : memref<?x1xf32>)
  return
}
