// RUN: %{emit} --plan=tier=register,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=register %{simulate}

// Samples take no atomics. Warps merge each of the four bins, and then blocks.
// CHECK-LABEL:   gpu.func @histo_f_register_cooperative
// CHECK:         %[[CLEARED:.*]] = histo.grid_arrive
// CHECK-NOT:     histo.atomic
// CHECK:         histo.wide_load
// CHECK-NOT:     histo.atomic
// CHECK:         histo.warp_match
// CHECK-COUNT-4: histo.atomic_add block
// CHECK-NOT:     histo.atomic
// CHECK:         histo.grid_sync after %[[CLEARED]]
// CHECK:         histo.atomic_add device
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
