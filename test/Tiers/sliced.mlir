// RUN: %{emit} --plan=tier=sliced,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=sliced %{simulate}

// Each sample is binned and counted in the slice, which is added at the end.
// CHECK-LABEL:   gpu.func @histo_f_sliced_cooperative
// CHECK:         %[[CLEARED:.*]] = histo.grid_arrive
// CHECK:         arith.index_cast {{.*}} : i16 to index
// CHECK-COUNT-9: histo.atomic_add block %c1_i32
// CHECK-NOT:     histo.atomic
// CHECK:         histo.grid_sync after %[[CLEARED]]
// CHECK:         histo.atomic_add device
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
