// RUN: %{emit} --plan=tier=block_sort,items=2 | FileCheck %s

// Each of a thread's keys is ranked within its warp. It is one launch, with no
// scratch memory.
// CHECK-LABEL:   gpu.func @histo_f_sort_block
// CHECK-COUNT-2: histo.warp_match_bits {{.*}} bits 10
// CHECK-NOT:     histo.warp_match_bits
// CHECK:         gpu.return
// CHECK-LABEL:   func.func @f
// CHECK-NOT:     histo.acquire_scratch
// CHECK:         histo.launch {{.*}} blocks(%c1)
func.func @f(%ids: memref<?xi32>, %bins: index, %order: memref<?xi32>) {
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) order(%order : memref<?xi32>)
  return
}
