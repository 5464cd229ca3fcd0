// The orders of magnitude of gradients: log10|x| in 2,048 bins from -12 to 4. Both
// functions are computed inside the histogram's kernel.

func.func @magnitudes(%x: tensor<?xf32>) -> tensor<2048xi32> {
  %lo = arith.constant -12.0 : f32
  %hi = arith.constant 4.0 : f32
  %sizes = math.absf %x : tensor<?xf32>
  %logs = math.log10 %sizes : tensor<?xf32>
  %init = tensor.empty() : tensor<2048xi32>
  %counts = histo.even overwrite ins(%logs : tensor<?xf32>) range(%lo, %hi : f32)
      outs(%init : tensor<2048xi32>) -> tensor<2048xi32>
  return %counts : tensor<2048xi32>
}

// RUN: %npy save %t.npy float32 2 -2 0.003 0 1e9
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: int32 (2048,) {1213: 1, 1574: 2}
