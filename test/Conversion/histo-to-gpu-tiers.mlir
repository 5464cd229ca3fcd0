// The phases of each tier's kernel. histo-to-gpu.mlir has `shared` and `global`,
// and histo-to-gpu-cached.mlir has `cached`.

// DEFINE: %{tier} =
// DEFINE: %{check} = histo-opt %s --plan=launch=cooperative,items=8,tier=%{tier} \
// DEFINE:   --histo-generalize --histo-configure=chip=sm_90 --histo-select-tier=explain=0 \
// DEFINE:   --histo-select-tiling=explain=0 --histo-select-cache=explain=0 \
// DEFINE:   --histo-to-gpu --canonicalize --cse | FileCheck %s --check-prefix

func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}

// Samples take no atomics. Warps merge each of the four bins, and then blocks.
// REDEFINE: %{tier} = register
// RUN: %{check}=REGISTER
// REGISTER-LABEL:   gpu.func @histo_f_register_cooperative
// REGISTER:         %[[CLEARED:.*]] = histo.grid_arrive
// REGISTER-NOT:     histo.atomic
// REGISTER:         histo.wide_load
// REGISTER-NOT:     histo.atomic
// REGISTER:         histo.warp_match
// REGISTER-COUNT-4: histo.atomic_add block
// REGISTER-NOT:     histo.atomic
// REGISTER:         histo.grid_sync after %[[CLEARED]]
// REGISTER:         histo.atomic_add device

// Each value is counted, and only then binned, with its neighbours merged.
// REDEFINE: %{tier} = values
// RUN: %{check}=VALUES
// VALUES-LABEL:   gpu.func @histo_f_values_cooperative
// VALUES:         %[[CLEARED:.*]] = histo.grid_arrive
// VALUES-NOT:     arith.index_cast {{.*}} : i16 to index
// VALUES-COUNT-9: histo.atomic_add block %c1_i32
// VALUES:         histo.grid_sync after %[[CLEARED]]
// VALUES:         arith.index_cast {{.*}} : i16 to index
// VALUES:         histo.warp_match
// VALUES:         histo.atomic_add device

// Each sample is binned and counted in the slice, which is added at the end.
// REDEFINE: %{tier} = sliced
// RUN: %{check}=SLICED
// SLICED-LABEL:   gpu.func @histo_f_sliced_cooperative
// SLICED:         %[[CLEARED:.*]] = histo.grid_arrive
// SLICED:         arith.index_cast {{.*}} : i16 to index
// SLICED-COUNT-9: histo.atomic_add block %c1_i32
// SLICED-NOT:     histo.atomic
// SLICED:         histo.grid_sync after %[[CLEARED]]
// SLICED:         histo.atomic_add device

// Carries go to the output, so it is cleared first. A tile's adds are all in
// flight before the first carry credits its bin and debits the next.
// REDEFINE: %{tier} = packed,bits=8
// RUN: %{check}=PACKED
// PACKED-LABEL:   gpu.func @histo_f_packed_cooperative
// PACKED-NOT:     histo.atomic
// PACKED:         histo.grid_sync after
// PACKED-COUNT-8: histo.atomic_fetch_add block
// PACKED:         scf.while
// PACKED:         histo.atomic_add device %c256_i32
// PACKED:         histo.atomic_add device %c-1_i32
// PACKED:         gpu.barrier
// PACKED:         histo.atomic_add device

// A block counts a tile's buckets, scans them, places the keys and stores them.
// Between two grid barriers, the blocks then count the sorted buckets.
// REDEFINE: %{tier} = partitioned
// RUN: %{check}=PARTITIONED
// PARTITIONED-LABEL:   gpu.func @histo_f_partitioned_cooperative
// PARTITIONED:         histo.grid_sync
// PARTITIONED:         histo.wide_load
// PARTITIONED-COUNT-8: histo.atomic_add block
// PARTITIONED:         gpu.barrier
// PARTITIONED:         histo.warp_shuffle
// PARTITIONED-COUNT-8: histo.atomic_fetch_add block
// PARTITIONED:         gpu.barrier
// PARTITIONED:         memref.store {{.*}} : memref<?xvector<4xi32>>
// PARTITIONED:         histo.grid_sync
// PARTITIONED:         histo.atomic_add block
// PARTITIONED:         histo.atomic_add device
// PARTITIONED:         histo.grid_sync
// PARTITIONED-LABEL:   func @f
// PARTITIONED:         histo.acquire_scratch
// PARTITIONED:         histo.launch cooperative
// PARTITIONED:         histo.release_scratch

// A block clears its own copy and counts in it. The grid then gathers the copies
// with plain stores.
// REDEFINE: %{tier} = private
// RUN: %{check}=PRIVATE
// PRIVATE-LABEL:   gpu.func @histo_f_private_cooperative
// PRIVATE-NOT:     gpu.dynamic_shared_memory
// PRIVATE:         gpu.barrier
// PRIVATE-COUNT-9: histo.atomic_add block %c1_i32
// PRIVATE:         histo.grid_sync
// PRIVATE-NOT:     histo.atomic
// PRIVATE:         gpu.return
// PRIVATE:         histo.acquire_scratch
