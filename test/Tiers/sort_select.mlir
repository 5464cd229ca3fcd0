// RUN: %{emit} --plan=tier=sort_select | FileCheck %s
// CHECK: gpu.func @histo_f_count_digits
// CHECK: gpu.func @histo_f_scatter_digits
// CHECK: gpu.func @histo_f_write_quantiles

// The default plan has the tier twice, with different guards but the same kernels.
// RUN: %{emit} | FileCheck %s --check-prefix=DEFAULT
// DEFAULT-COUNT-2: gpu.func @histo_f_scatter_digits
// DEFAULT-NOT:     gpu.func @histo_f_scatter_digits

// RUN: sed 's/) at(/) mask(%%mask : memref<?xi1>) at(/' %s > %t.mlir
// RUN: not histo-compile %t.mlir --plan=tier=sort_select 2>&1 | FileCheck %s --check-prefix=MASK
// MASK: this tier takes no weights and no mask
func.func @f(%x: memref<?xf32>, %mask: memref<?xi1>, %q: memref<?xf64>, %out: memref<?xf32>) {
  histo.quantile linear ins(%x : memref<?xf32>) at(%q : memref<?xf64>) outs(%out : memref<?xf32>)
  return
}
