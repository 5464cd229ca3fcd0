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

// A large tile is ranked by atomics, and again by votes if that was not stable.
// LARGE-LABEL:    gpu.func @histo_f_scatter_digits
// LARGE:          scf.while
// LARGE-COUNT-16: histo.warp_match_bits
// LARGE-COUNT-16: histo.warp_ballot
// LARGE-LABEL:    gpu.func @histo_f_count_digits_
func.func @f(%ids: memref<?xi32>, %bins: index, %order: memref<?xi32>) {
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) order(%order : memref<?xi32>)
  return
}
