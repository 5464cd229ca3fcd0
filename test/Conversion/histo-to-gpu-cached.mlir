// RUN: histo-opt %s --split-input-file --histo-generalize --histo-configure=chip=sm_90 \
// RUN:   --histo-to-gpu --canonicalize --cse | histo-opt --split-input-file | FileCheck %s

// The whole algorithm is visible: probe, claim, count, merge, spill, gather.
// CHECK-LABEL: gpu.func @histo_cache_cached_cooperative(
// CHECK: histo.wide_load
// CHECK: gpu.barrier
// CHECK: %[[ACTIVE:.*]] = histo.warp_ballot %{{.*}} among %c-1_i32
// CHECK: histo.atomic_load block
// CHECK: histo.atomic_cas block %c-1_i32 to
// CHECK: histo.atomic_add block %c1_i32, {{.*}}workgroup
// CHECK: %[[MISSING:.*]] = histo.warp_ballot %{{.*}} among %[[ACTIVE]]
// CHECK: histo.warp_match %{{.*}} among %[[MISSING]]
// CHECK: histo.atomic_add block {{.*}} : memref<?xi32>
// CHECK: histo.grid_sync
// CHECK-NOT: histo.atomic
// CHECK: memref.store {{.*}} : memref<?xi64

// CHECK-LABEL: func @cache
// CHECK: %[[SCRATCH:.*]] = histo.acquire_scratch
// CHECK: histo.launch cooperative
// CHECK-NEXT: histo.release_scratch %[[SCRATCH]]
// CHECK: the private copies would pass the scratch limit
func.func @cache(%x: memref<?xi32>, %out: memref<100000xi64>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100000xi64>)
      plan #histo.plan<{tier = cached, launch = cooperative, threads = 256, items = 4,
                        blocks_per_sm = 1, replicas = 2, cache = single, slots = 64,
                        aggregate = warp, spill = private}>
  return
}

// -----

// CHECK-NOT: histo.grid
// CHECK-LABEL: func @copies
// CHECK: histo.acquire_scratch
// CHECK: histo.launch @histo_kernels::@histo_copies_private_plain
// CHECK: histo.launch @histo_kernels::@histo_copies_merge
// CHECK: histo.release_scratch
func.func @copies(%x: memref<?xi32>, %out: memref<100000xi64>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100000xi64>)
      plan #histo.plan<{tier = private, launch = plain, threads = 256, items = 4, blocks_per_sm = 1}>
  return
}
