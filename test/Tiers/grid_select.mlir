// RUN: %{emit} --plan=tier=grid_select,items=4 | FileCheck %s

// The top 13 bits are counted first.
// CHECK-LABEL: gpu.func @histo_f_clear_digits
// CHECK-LABEL: gpu.func @histo_f_count_top
// CHECK:       histo.wide_load
// CHECK:       arith.shrui %{{.*}}, %c19_i32
// CHECK:       histo.atomic_add block
// CHECK:       histo.atomic_add device
// CHECK-LABEL: gpu.func @histo_f_pick_top

// A later pass also notes common low bits, and keeps the keys that it counts.
// CHECK-LABEL: gpu.func @histo_f_count_next
// CHECK:       histo.atomic_add block
// CHECK:       histo.atomic_cas block
// CHECK:       histo.atomic_fetch_add block
// CHECK-LABEL: gpu.func @histo_f_pick_next

// CHECK-LABEL: func.func @f
// CHECK:       histo.sm_count
func.func @f(%x: memref<?x?xf32>, %q: f64, %out: memref<?x1xf32>) {
  histo.quantile lower ins(%x : memref<?x?xf32>) axes [1] at(%q : f64) outs(%out : memref<?x1xf32>)
  return
}
