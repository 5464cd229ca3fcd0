// RUN: %{emit} --plan=tier=radix_sort,tiles=small | FileCheck %s
// RUN: %{emit} --plan=tier=radix_sort,tiles=large | FileCheck %s --check-prefix=LARGE

// A pass counts its digit, scans the counts, and moves the keys.
// CHECK-LABEL:   gpu.func @histo_f_count_digits
// CHECK-COUNT-8: histo.atomic_add block %c1_i32
// CHECK-LABEL:   gpu.func @histo_f_scan_tiles
// CHECK:         histo.warp_shuffle
// CHECK-LABEL:   gpu.func @histo_f_scatter_digits
// CHECK-COUNT-4: histo.warp_match_bits
// CHECK-NOT:     histo.warp_match_bits

// The later passes read the sorted keys, in a loop on the host.
// CHECK-LABEL:   gpu.func @histo_f_count_digits_
// CHECK-LABEL:   func.func @f
// CHECK:         histo.launch @histo_kernels::@histo_f_scatter_digits threads(512)
// CHECK:         scf.for
// CHECK:           histo.launch @histo_kernels::@histo_f_count_digits_

// A large tile is ranked by atomics, or by matches if its digits are few. It is
// written until it is found to be in order.
// LARGE-LABEL:    gpu.func @histo_f_scatter_digits
// LARGE-COUNT-32: histo.atomic_fetch_add block
// LARGE-COUNT-32: histo.warp_match %
// LARGE:          scf.while
// LARGE-LABEL:    gpu.func @histo_f_count_digits_
func.func @f(%ids: memref<?xi32>, %bins: index, %order: memref<?xi32>) {
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) order(%order : memref<?xi32>)
  return
}
