// Calibration for quantization: each call adds |x| of one batch of activations
// to a running histogram. Values past the limit go to the last bin. The absolute
// value is computed inside the histogram's kernel.

func.func @observe(%x: tensor<?xbf16>, %limit: f32, %seen: tensor<2048xi64>) -> tensor<2048xi64> {
  %zero = arith.constant 0.0 : f32
  %sizes = math.absf %x : tensor<?xbf16>
  %counts = histo.even ins(%sizes : tensor<?xbf16>) range(%zero, %limit : f32) outliers clamp
      outs(%seen : tensor<2048xi64>) -> tensor<2048xi64>
  return %counts : tensor<2048xi64>
}

// The raw elements are 1, -1 and 16.
// RUN: printf '\200\077\200\277\200\101' > %t
// RUN: histo-run %s --input %t --input 8 --output %t.1.npy
// RUN: histo-run %s --input %t --input 8 --input %t.1.npy --output %t.2.npy
// RUN: %npy show %t.2.npy | FileCheck %s
// CHECK: int64 (2048,) {256: 4, 2047: 2}
