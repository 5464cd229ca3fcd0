// 10 bins on [1, 101). Values outside go to the first and the last bin.

func.func @clamped(%x: tensor<?xi64>) -> tensor<10xi64> {
  %lo = arith.constant 1 : i64
  %hi = arith.constant 101 : i64
  %init = tensor.empty() : tensor<10xi64>
  %counts = histo.even overwrite ins(%x : tensor<?xi64>)
      range(%lo, %hi : i64) upper open outliers clamp
      outs(%init : tensor<10xi64>) -> tensor<10xi64>
  return %counts : tensor<10xi64>
}

// RUN: %npy save %t.npy int64 -5 1 10 11 100 101 500
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: int64 (10,) {0: 3, 1: 1, 9: 3}
