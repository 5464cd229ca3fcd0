// RUN: histo-opt %s --split-input-file --histo-generalize --histo-configure=chip=sm_90 \
// RUN:   --histo-select-tier 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t

// CHECK-LABEL: func @any_size
// CHECK: plan #histo.plan<{tier = shared, launch = single_block, max_samples = 4096},
// CHECK-SAME: {tier = shared, launch = cooperative, fill = 75, max_points = 16777216},
// CHECK-SAME: {tier = shared, launch = plain, fill = 200}>
// WHY: remark: tier shared: up to 58111 bins fit in the shared memory of sm_90
// WHY: remark: launch single_block: up to 4096 samples
// WHY: remark: launch cooperative: one kernel clears and counts
// WHY: remark: launch plain: for many samples, or without cooperative launch
func.func @any_size(%x: memref<?xi32>, %out: memref<100xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100xi32>)
  return
}

// -----

// CHECK-LABEL: func @static_sizes
// CHECK: plan #histo.plan<{tier = shared, launch = single_block}>
// CHECK: plan #histo.plan<{tier = shared, launch = plain, fill = 75}>
// WHY: remark: launch plain: there is nothing to clear first
func.func @static_sizes(%x: memref<4096xi32>, %out: memref<100xi32>) {
  histo.bincount overwrite ins(%x : memref<4096xi32>) outs(%out : memref<100xi32>)
  histo.bincount ins(%x : memref<4096xi32>) outs(%out : memref<100xi32>)
  return
}

// -----

// CHECK-LABEL: func @many_bins
// CHECK: <{tier = sliced, launch = single_block, slice = 2048, max_samples = 16384},
// CHECK-SAME: {tier = cached, launch = plain, max_samples = {{[0-9]+}}},
// CHECK-SAME: {tier = sliced, launch = cooperative, fill = 75, max_points = 16777216},
// CHECK-SAME: {tier = sliced, launch = roll_call}, {tier = sliced, launch = plain, fill = 200},
// CHECK-SAME: {tier = cached, launch = cooperative,
// CHECK-SAME: {tier = private, launch = plain, fill = 75}, {tier = global, launch = plain, fill = 200}>
// WHY: remark: the shared memory of sm_90 holds only 58111 bins
// WHY: remark: tier private: for devices that cannot launch the cache
// WHY: remark: tier global: where private copies would pass the scratch limit of 268435456 bytes
func.func @many_bins(%x: memref<?xi32>, %out: memref<58112xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<58112xi32>)
  return
}

// -----

// CHECK-LABEL: func @run_time_bins
// CHECK: plan #histo.plan<{tier = cached, launch = plain, max_samples = 262144, min_bins = 8192},
// CHECK-SAME: {tier = shared, launch = roll_call, max_bins = 58111},
// CHECK-SAME: {tier = sliced, launch = roll_call, max_bins = {{[0-9]+}}},
// CHECK-SAME: {tier = exchange, launch = roll_call, min_samples_per_bin = 1},
// CHECK-SAME: {tier = partitioned, launch = roll_call, blocks_per_sm = 1, min_samples_per_bin = 1}, {tier = cached
func.func @run_time_bins(%x: memref<?xi32>, %out: memref<?xi32>) {
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<?xi32>)
  return
}

// -----

// CHECK: #histo.target<chip = "sm_90", scratch_limit = 0>
// CHECK-LABEL: func @no_scratch
// CHECK-NOT: {{tier = private|roll_call}}
// CHECK: {tier = global, launch = plain, fill = 200}>
module attributes {histo.target = #histo.target<chip = "sm_75", scratch_limit = 0>} {
  func.func @no_scratch(%x: memref<?xi32>, %out: memref<58112xi32>) {
    histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<58112xi32>)
    return
  }
}

// -----

// CHECK-LABEL: func @forced
// CHECK: plan #histo.plan<{tier = private, launch = plain, fill = 75}>
// CHECK: plan #histo.plan<{tier = cached, launch = cooperative, fill = 75, slots = 64,
// WHY: remark: tier private: forced
// WHY: remark: tier cached: 'slots' is forced
func.func @forced(%x: memref<?xi32>, %out: memref<100xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100xi32>)
      plan #histo.plan<{tier = private}>
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100xi32>)
      plan #histo.plan<{slots = 64}>
  return
}

// -----

// CHECK-LABEL: func @sums_of_f32
// CHECK: plan #histo.plan<{tier = cached, launch = plain, spill = wide, sums = wide},
// CHECK-SAME: {tier = cached, launch = plain, fill = 75, sums = wide}
// CHECK: plan #histo.plan<{tier = shared, launch = plain, fill = 75}>
// WHY: remark: sums wide: a long sum would drift in f32
// WHY: remark: tier cached: its misses are summed in f64
func.func @sums_of_f32(%x: memref<4194304xi32>, %w: memref<4194304xf32>,
                       %many: memref<1048576xf32>, %fewer: memref<50000xf32>) {
  histo.bincount ins(%x : memref<4194304xi32>) weights(%w : memref<4194304xf32>)
      outs(%many : memref<1048576xf32>)
  // So many bins would not fit in f64.
  histo.bincount ins(%x : memref<4194304xi32>) weights(%w : memref<4194304xf32>)
      outs(%fewer : memref<50000xf32>) plan #histo.plan<{tier = shared}>
  return
}
