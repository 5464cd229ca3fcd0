// 100 bins on [-4, 4], with the arithmetic of torch.histc.

func.func @histc(%x: tensor<?xf32>) -> tensor<100xi32> {
  %lo = arith.constant -4.0 : f32
  %hi = arith.constant 4.0 : f32
  %init = tensor.empty() : tensor<100xi32>
  %counts = histo.even overwrite ins(%x : tensor<?xf32>)
      range(%lo, %hi : f32) rule histc
      outs(%init : tensor<100xi32>) -> tensor<100xi32>
  return %counts : tensor<100xi32>
}

// RUN: %npy save %t.npy float32 -4 0 0.01 4 4.5 nan
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: int32 (100,) {0: 1, 50: 2, 99: 1}
