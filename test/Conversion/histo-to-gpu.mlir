// RUN: histo-opt %s --split-input-file --histo-generalize --histo-configure=chip=sm_90 \
// RUN:   --histo-to-gpu --canonicalize --cse | histo-opt --split-input-file | FileCheck %s

// One launch clears, counts in shared memory, and flushes.
// CHECK-LABEL: gpu.func @histo_one_launch_shared_cooperative(
// CHECK-SAME: known_block_size = array<i32: 256, 1, 1>
// CHECK-COUNT-2: histo.wide_load
// CHECK: gpu.dynamic_shared_memory
// CHECK: memref.store %c0_i64
// CHECK: %[[TICKET:.*]] = histo.grid_arrive
// CHECK-COUNT-2: histo.wide_load
// CHECK-COUNT-8: histo.atomic_add block %c1_i32
// CHECK: histo.grid_sync after %[[TICKET]]
// CHECK: histo.atomic_add device {{.*}} : memref<?xi64

// CHECK-LABEL: func @one_launch
// CHECK: histo.resident_blocks cooperative @histo_kernels::@histo_one_launch_shared_cooperative threads(256) shared(%c808) per_sm(2)
// CHECK-NOT: histo.launch @
// CHECK: histo.launch cooperative @histo_kernels::@histo_one_launch_shared_cooperative
// CHECK: histo.fail unsupported "cannot run tier=shared,{{.*}}: the device has no cooperative launch
func.func @one_launch(%x: memref<?xi32>, %out: memref<100xi64>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100xi64>)
      plan #histo.plan<{tier = shared, launch = cooperative, threads = 256, items = 8,
                        blocks_per_sm = 2, replicas = 2}>
  return
}

// -----

// A lone block stores its counts; a plain launch has a kernel that clears. The
// function's name is made safe for PTX.
// CHECK-LABEL: gpu.func @histo_a_b_shared_single_block(
// CHECK-NOT: histo.grid
// CHECK-NOT: histo.atomic_add device
// CHECK-LABEL: gpu.func @histo_a_b_clear(
// CHECK: memref.store %c0_i32
// CHECK-LABEL: gpu.func @histo_a_b_global_plain(
// CHECK-NOT: histo.grid
// CHECK-NOT: gpu.dynamic_shared_memory
// CHECK: histo.atomic_add device

// CHECK-LABEL: func @"a;b"
// CHECK: arith.cmpi ule, %dim, %c50
// CHECK: histo.launch @histo_kernels::@histo_a_b_shared_single_block
// CHECK: histo.explain "tier=shared,{{.*}}" skipped "there are more than 50 samples"
// CHECK: histo.launch @histo_kernels::@histo_a_b_clear
// CHECK: histo.launch @histo_kernels::@histo_a_b_global_plain
func.func @"a;b"(%x: memref<?xi32>, %out: memref<100xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100xi32>)
      plan #histo.plan<{tier = shared, launch = single_block, threads = 32, items = 4,
                        blocks_per_sm = 1, replicas = 1, max_samples = 50},
                       {tier = global, launch = plain, threads = 32, items = 4,
                        blocks_per_sm = 1}>
  return
}

// -----

// The host never reads bounds that are in arrays, and the kernel reports on them.
// CHECK-LABEL: gpu.func @histo_device_bounds_global_plain(
// CHECK: memref.load %{{.*}}[] : memref<f32>
// CHECK: histo.atomic_cas device %{{.*}} to %c1_i32, %{{.*}}[%c0] : memref<?xi32>
// CHECK-LABEL: func @device_bounds
// CHECK-NOT: memref<f32>{{$}}
// CHECK: histo.status_word
// CHECK-NOT: memref<f32>{{$}}
func.func @device_bounds(%x: memref<?xf32>, %lo: memref<f32>, %hi: memref<f32>,
                         %out: memref<100xi32>) {
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : memref<f32>) outs(%out : memref<100xi32>)
      plan #histo.plan<{tier = global, launch = plain, threads = 32, items = 4,
                        blocks_per_sm = 1}>
  return
}

// -----

// A plain launch with private copies has a kernel that merges them.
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

// -----

// One kernel is launched on every SM, and then with room. Its barriers count in
// scratch memory, as the first launch is not cooperative.
// CHECK-LABEL: gpu.func @histo_roll_shared_roll_call(
// CHECK: histo.roll_call
// CHECK-NOT: histo.grid
// CHECK: histo.signal
// CHECK: histo.await
// CHECK-LABEL: func @roll
// CHECK: histo.acquire_scratch
// CHECK: histo.launch @histo_kernels::@histo_roll_reset
// CHECK-NEXT: histo.launch @histo_kernels::@histo_roll_shared_roll_call
// CHECK: histo.launch cooperative @histo_kernels::@histo_roll_shared_roll_call
func.func @roll(%x: memref<?xi32>, %out: memref<100xi64>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100xi64>)
      plan #histo.plan<{tier = shared, launch = roll_call, threads = 256, items = 4,
                        blocks_per_sm = 1, replicas = 1}>
  return
}
