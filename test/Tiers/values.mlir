// RUN: %{emit} --plan=tier=values,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=values %{simulate}

// Each value is counted, and only then binned, with its neighbours merged.
// CHECK-LABEL:   gpu.func @histo_f_values_cooperative
// CHECK:         %[[CLEARED:.*]] = histo.grid_arrive
// CHECK-NOT:     arith.index_cast {{.*}} : i16 to index
// CHECK-COUNT-9: histo.atomic_add block %c1_i32
// CHECK:         histo.grid_sync after %[[CLEARED]]
// CHECK:         arith.index_cast {{.*}} : i16 to index
// CHECK:         histo.warp_match
// CHECK:         histo.atomic_add device
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
