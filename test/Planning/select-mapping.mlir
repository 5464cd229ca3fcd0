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

// CHECK-LABEL: func @run_time_sizes
// CHECK: mapping = thread, launch = single_block, max_samples = 255},
// CHECK-SAME: mapping = warp, launch = single_block, max_samples = 2048},
// CHECK-SAME: mapping = block, launch = plain, fill = 200, max_entries = 256},
// CHECK-SAME: mapping = block, launch = single_block}>
func.func @run_time_sizes(%x: memref<?x?xi32>, %out: memref<?x8xi32>) {
  histo.bincount ins(%x : memref<?x?xi32>) axes [1] outs(%out : memref<?x8xi32>)
  return
}

// CHECK-LABEL: func @narrow_samples
// CHECK: <{tier = shared, launch = plain, fill = 75, max_samples = 4194304}, {tier = values,
func.func @narrow_samples(%x: memref<?xf16>, %lo: f32, %hi: f32, %out: memref<8xi32>) {
  histo.even ins(%x : memref<?xf16>) range(%lo, %hi : f32) outs(%out : memref<8xi32>)
  return
}
