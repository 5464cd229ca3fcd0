// RUN: histo-opt %s --histo-generalize --histo-configure=chip=sm_90 \
// RUN:   --histo-select-tier=explain=false | FileCheck %s

// CHECK-LABEL: func @rows
// CHECK: <{tier = shared, mapping = thread, launch = single_block}>
// CHECK: <{tier = shared, mapping = warp, launch = single_block}>
// CHECK: <{tier = shared, mapping = block, launch = single_block}>
// CHECK: <{tier = shared, mapping = block, launch = plain, fill = 75}>
func.func @rows(%a: memref<999x255xi32>, %b: memref<999x256xi32>, %c: memref<999x5000xi32>,
                %d: memref<3x5000xi32>, %many: memref<999x8xi32>, %few: memref<3x8xi32>) {
  histo.bincount ins(%a : memref<999x255xi32>) axes [1] outs(%many : memref<999x8xi32>)
  histo.bincount ins(%b : memref<999x256xi32>) axes [1] outs(%many : memref<999x8xi32>)
  histo.bincount ins(%c : memref<999x5000xi32>) axes [1] outs(%many : memref<999x8xi32>)
  histo.bincount ins(%d : memref<3x5000xi32>) axes [1] outs(%few : memref<3x8xi32>)
  return
}

// The strides decide, not the order of the axes. The window is what fits.
// CHECK-LABEL: func @columns
// CHECK: <{tier = register, mapping = columns, window = 32, width = 8, launch = plain, fill = 75},
// CHECK-SAME: {tier = register, mapping = columns, window = 32, launch = plain, fill = 75}>
// CHECK: <{tier = shared, mapping = columns, window = 8, launch = plain, fill = 75},
func.func @columns(%x: memref<999x64xf16>, %counts: memref<64xi64>,
                   %turned: memref<64x999xi32, strided<[1, 64]>>, %out: memref<64x4000xi32>) {
  histo.count_nonzero ins(%x : memref<999x64xf16>) axes [0] outs(%counts : memref<64xi64>)
  histo.bincount ins(%turned : memref<64x999xi32, strided<[1, 64]>>) axes [1]
      outs(%out : memref<64x4000xi32>)
  return
}

// A plan that is read again keeps items that no vector load would divide.
// CHECK-LABEL: func @given_items
// CHECK-NOT: width
// CHECK: return
func.func @given_items(%x: memref<999x64xf16>, %counts: memref<64xi64>) {
  histo.count_nonzero ins(%x : memref<999x64xf16>) axes [0] outs(%counts : memref<64xi64>)
      plan #histo.plan<{tier = register, mapping = columns, window = 32, items = 3}>
  return
}

// Few bins for all the columns fit one block, which can then load vectors. One
// column for each block would waste most of each load.
// CHECK-LABEL: func @dense_columns
// CHECK: <{tier = shared, launch = plain, fill = 200}>
// CHECK: <{tier = exchange,
func.func @dense_columns(%x: memref<9999999x28xi32>, %few: memref<28x256xi32>,
                         %many: memref<28x40000xi32>) {
  histo.bincount ins(%x : memref<9999999x28xi32>) axes [0] outs(%few : memref<28x256xi32>)
  histo.bincount ins(%x : memref<9999999x28xi32>) axes [0] outs(%many : memref<28x40000xi32>)
  return
}

// CHECK-LABEL: func @entries_in_slices
// CHECK: {tier = sliced, mapping = block, launch = plain, fill = 200, spread = hashed}
// CHECK: <{tier = sliced, mapping = block, launch = single_block, spread = none}
func.func @entries_in_slices(%image: memref<99999999x3xui16>, %channels: memref<3x65536xi32>,
                             %tokens: memref<256x4096xi32>, %words: memref<256x151936xi32>) {
  histo.bincount ins(%image : memref<99999999x3xui16>) axes [0] outs(%channels : memref<3x65536xi32>)
  histo.bincount overwrite ins(%tokens : memref<256x4096xi32>) axes [1]
      outs(%words : memref<256x151936xi32>)
  return
}

// CHECK-LABEL: func @run_time_sizes
// CHECK: mapping = thread, launch = single_block, max_samples = 255},
// CHECK-SAME: mapping = warp, launch = single_block, max_samples = 2048},
// CHECK-SAME: mapping = warp, launch = single_block, max_samples = 8192, min_entries = 1024},
// CHECK-SAME: mapping = block, launch = plain, fill = 200, max_entries = 256},
// CHECK-SAME: mapping = block, launch = single_block}>
func.func @run_time_sizes(%x: memref<?x?xi32>, %out: memref<?x8xi32>) {
  histo.bincount ins(%x : memref<?x?xi32>) axes [1] outs(%out : memref<?x8xi32>)
  return
}

// Even bins cost no more than two slices of values, if they fit on chip.
// CHECK-LABEL: func @narrow_samples
// CHECK: <{tier = shared, launch = plain, fill = 75, max_samples = 4194304}, {tier = values,
// CHECK: histo.generic
// CHECK-NOT: tier = values
// CHECK: histo.generic {{.*}} plan #histo.plan<{tier = values,
func.func @narrow_samples(%x: memref<?xf16>, %edges: memref<9xf32>, %lo: f32, %hi: f32,
                          %few: memref<8xi32>, %many: memref<99999xi32>) {
  histo.range ins(%x : memref<?xf16>) edges(%edges : memref<9xf32>) outs(%few : memref<8xi32>)
  histo.even ins(%x : memref<?xf16>) range(%lo, %hi : f32) outs(%few : memref<8xi32>)
  histo.even ins(%x : memref<?xf16>) range(%lo, %hi : f32) outs(%many : memref<99999xi32>)
  return
}

// Registers take a few weights, but only one count.
// CHECK-LABEL: func @few_bins
// CHECK: <{tier = shared,
// CHECK: <{tier = register,
func.func @few_bins(%x: memref<9999xi32>, %out: memref<3xi32>) {
  histo.bincount ins(%x : memref<9999xi32>) outs(%out : memref<3xi32>)
  histo.bincount ins(%x : memref<9999xi32>) weights(%x : memref<9999xi32>) outs(%out : memref<3xi32>)
  return
}

// Weights keep a lane for each column, and a load reads four narrow ids. Many
// columns of which a block could hold only two go to the tiers for many bins.
// CHECK-LABEL: func @weighted_columns
// CHECK: <{tier = shared, mapping = columns, window = 8, width = 4, launch = plain, fill = 200},
// CHECK-SAME: {tier = shared, mapping = columns, window = 32, launch = plain, fill = 200}
// CHECK: histo.generic {{.*}} plan #histo.plan<{tier = cached,
func.func @weighted_columns(%x: memref<9999999x28xui8>, %w: memref<9999999x28xi32>,
                            %few: memref<28x256xi32>, %many: memref<28x20000xi32>) {
  histo.bincount ins(%x : memref<9999999x28xui8>) weights(%w : memref<9999999x28xi32>) axes [0]
      outs(%few : memref<28x256xi32>)
  histo.bincount ins(%w : memref<9999999x28xi32>) weights(%w : memref<9999999x28xi32>) axes [0]
      outs(%many : memref<28x20000xi32>)
  return
}

// Those keep sums of f32 in f64 only if each bin has several samples.
// CHECK-LABEL: func @sparse_float_columns
// CHECK: <{tier = shared, mapping = columns, window = 2,
func.func @sparse_float_columns(%x: memref<9999x28xi32>, %w: memref<9999x28xf32>,
                                %out: memref<28x9000xf32>) {
  histo.bincount ins(%x : memref<9999x28xi32>) weights(%w : memref<9999x28xf32>) axes [0]
      outs(%out : memref<28x9000xf32>)
  return
}
