// RUN: %{emit} --plan=tier=shared,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=shared %{simulate}

// A block clears its counters, counts in them, and adds them to the output once
// the grid has cleared that.
// CHECK-LABEL:   gpu.func @histo_f_shared_cooperative
// CHECK:         histo.wide_load
// CHECK:         memref.store %c0_i32, {{.*}}workgroup
// CHECK:         %[[CLEARED:.*]] = histo.grid_arrive
// CHECK-COUNT-9: histo.atomic_add block %c1_i32
// CHECK-NOT:     histo.atomic
// CHECK:         histo.grid_sync after %[[CLEARED]]
// CHECK:         histo.atomic_add device
// CHECK:         shared(%c20)
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
