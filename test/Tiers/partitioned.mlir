// RUN: %{emit} --plan=tier=partitioned,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=partitioned %{simulate}

// A block counts a tile's buckets, scans them, places the keys and stores them.
// Between two grid barriers, the blocks then count the sorted buckets.
// CHECK-LABEL:   gpu.func @histo_f_partitioned_cooperative
// CHECK:         histo.grid_sync
// CHECK:         histo.wide_load
// CHECK-COUNT-8: histo.atomic_add block
// CHECK:         gpu.barrier
// CHECK:         histo.warp_shuffle
// CHECK-COUNT-8: histo.atomic_fetch_add block
// CHECK:         gpu.barrier
// CHECK:         memref.store {{.*}} : memref<?xvector<4xi32>>
// CHECK:         histo.grid_sync
// CHECK:         histo.atomic_add block
// CHECK:         histo.atomic_add device
// CHECK:         histo.grid_sync
// CHECK-LABEL:   func @f
// CHECK:         histo.acquire_scratch
// CHECK:         histo.launch cooperative
// CHECK:         histo.release_scratch
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
