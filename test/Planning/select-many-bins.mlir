// RUN: histo-opt %s --histo-generalize --histo-configure=chip=sm_90 --histo-select-tier 2> %t | FileCheck %s
// RUN: not grep measured %t
// RUN: histo-opt %s --histo-generalize --histo-configure=chip=sm_86 --histo-select-tier 2>&1 \
// RUN:   | FileCheck %s --check-prefix=UNMEASURED
// UNMEASURED: the costs of tiers were measured on sm_90, not on sm_86, and are scaled to 72 SMs and 600 GB/s

!ids = memref<268435456xi32>

// CHECK-LABEL: func @by_bins
// CHECK: <{tier = sliced, launch = roll_call}, {tier = sliced, launch = plain, fill = 200},
// CHECK: <{tier = exchange, launch = roll_call}, {tier = partitioned,
// CHECK: <{tier = partitioned, launch = roll_call}, {tier = cached,
// CHECK: <{tier = cached,
func.func @by_bins(%x: !ids, %a: memref<65536xi32>, %b: memref<1000000xi32>,
                   %c: memref<29000000xi32>, %d: memref<400000000xi32>) {
  histo.bincount overwrite ins(%x : !ids) outs(%a : memref<65536xi32>)
  histo.bincount overwrite ins(%x : !ids) outs(%b : memref<1000000xi32>)
  histo.bincount overwrite ins(%x : !ids) outs(%c : memref<29000000xi32>)
  histo.bincount overwrite ins(%x : !ids) outs(%d : memref<400000000xi32>)
  return
}

// CHECK-LABEL: func @by_samples
// CHECK: <{tier = sliced, launch = single_block, slice = 2048},
// CHECK: <{tier = cached, launch = plain},
// CHECK: <{tier = sliced, launch = cooperative, fill = 75},
func.func @by_samples(%few: memref<1000xi32>, %some: memref<100000xi32>,
                      %more: memref<16777216xi32>, %out: memref<262144xi32>) {
  histo.bincount overwrite ins(%few : memref<1000xi32>) outs(%out : memref<262144xi32>)
  histo.bincount overwrite ins(%some : memref<100000xi32>) outs(%out : memref<262144xi32>)
  histo.bincount overwrite ins(%more : memref<16777216xi32>) outs(%out : memref<262144xi32>)
  return
}

// CHECK-LABEL: func @by_hint
// CHECK: <{tier = packed, launch = roll_call},
// CHECK: <{tier = cached,
// CHECK: <{tier = cached,
func.func @by_hint(%x: !ids, %out: memref<262144xi32>) {
  histo.bincount overwrite ins(%x : !ids) outs(%out : memref<262144xi32>) hint flat
  histo.bincount overwrite ins(%x : !ids) outs(%out : memref<262144xi32>) hint skewed
  histo.bincount overwrite ins(%x : !ids) outs(%out : memref<262144xi32>) hint sorted
  return
}

// More than two slices of weights are slow on skewed data.
// CHECK-LABEL: func @weights
// CHECK: <{tier = sliced,
// CHECK: <{tier = sliced,
// CHECK: <{tier = cached,
func.func @weights(%x: !ids, %w: memref<?xf32>, %few: memref<50000xf32>,
                   %out: memref<131072xf32>) {
  histo.bincount overwrite ins(%x : !ids) weights(%w : memref<?xf32>) outs(%few : memref<50000xf32>)
  histo.bincount overwrite ins(%x : !ids) weights(%w : memref<?xf32>) outs(%out : memref<131072xf32>)
      hint flat
  histo.bincount overwrite ins(%x : !ids) weights(%w : memref<?xf32>) outs(%out : memref<131072xf32>)
  return
}

// Each slice bins every sample again, which costs more for wide ones.
// CHECK-LABEL: func @even_f64
// CHECK: <{tier = sliced,
// CHECK: <{tier = exchange,
func.func @even_f64(%ids: !ids, %x: memref<268435456xf64>, %lo: f64, %hi: f64, %out: memref<262144xi32>) {
  histo.bincount overwrite ins(%ids : !ids) outs(%out : memref<262144xi32>)
  histo.even overwrite ins(%x : memref<268435456xf64>) range(%lo, %hi : f64) outs(%out : memref<262144xi32>)
  return
}
