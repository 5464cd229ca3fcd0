// RUN: %{emit} --plan=tier=cached,launch=cooperative,items=8,cache=single,slots=64,aggregate=warp,spill=private | FileCheck %s
// RUN: env HISTO_TIER=cached %{simulate}

// A sample probes for a slot, claims it and is counted. Misses merge in the warp
// and spill to the block's copy, and the grid gathers the copies.
// CHECK-LABEL: gpu.func @histo_f_cached_cooperative(
// CHECK:       histo.wide_load
// CHECK:       gpu.barrier
// CHECK:       %[[ACTIVE:.*]] = histo.warp_ballot %{{.*}} among %c-1_i32
// CHECK:       histo.atomic_load block
// CHECK:       histo.atomic_cas block %c-1_i32 to
// CHECK:       histo.atomic_add block %c1_i32, {{.*}}workgroup
// CHECK:       %[[MISSING:.*]] = histo.warp_ballot %{{.*}} among %[[ACTIVE]]
// CHECK:       histo.warp_match %{{.*}} among %[[MISSING]]
// CHECK:       histo.atomic_add block {{.*}} : memref<?xi32>
// CHECK:       histo.grid_sync
// CHECK-NOT:   histo.atomic
// CHECK:       memref.store {{.*}} : memref<?xi32
// CHECK-LABEL: func @f
// CHECK:       %[[SCRATCH:.*]] = histo.acquire_scratch
// CHECK:       histo.launch cooperative
// CHECK-NEXT:  histo.release_scratch %[[SCRATCH]]
// CHECK:       its buffers would pass the scratch limit
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
