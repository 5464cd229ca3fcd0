// RUN: %{emit} --plan=tier=private,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=private %{simulate}

// A block clears its own copy and counts in it. The grid then gathers the copies
// with plain stores.
// CHECK-LABEL:   gpu.func @histo_f_private_cooperative
// CHECK-NOT:     gpu.dynamic_shared_memory
// CHECK:         gpu.barrier
// CHECK-COUNT-9: histo.atomic_add block %c1_i32
// CHECK:         histo.grid_sync
// CHECK-NOT:     histo.atomic
// CHECK:         gpu.return
// CHECK:         histo.acquire_scratch
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
