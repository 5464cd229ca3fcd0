// A density over 100 bins on [-4, 4]: each count, over the total and the width of
// a bin. The sum is a histogram too, of one bin.

func.func @density(%x: tensor<?xf32>) -> tensor<100xf32> {
  %lo = arith.constant -4.0 : f32
  %hi = arith.constant 4.0 : f32
  %width = arith.constant 0.08 : f32
  %init = tensor.empty() : tensor<100xi64>
  %counts = histo.even overwrite ins(%x : tensor<?xf32>) range(%lo, %hi : f32)
      outs(%init : tensor<100xi64>) -> tensor<100xi64>

  %zero = arith.constant dense<0> : tensor<i64>
  %sum = linalg.reduce { arith.addi } ins(%counts : tensor<100xi64>) outs(%zero : tensor<i64>)
      dimensions = [0]
  %total = tensor.extract %sum[] : tensor<i64>
  %samples = arith.sitofp %total : i64 to f32
  %area = arith.mulf %samples, %width : f32

  %room = tensor.empty() : tensor<100xf32>
  %density = linalg.map ins(%counts : tensor<100xi64>) outs(%room : tensor<100xf32>)
    (%count: i64, %unused: f32) {
      %real = arith.sitofp %count : i64 to f32
      %share = arith.divf %real, %area : f32
      linalg.yield %share : f32
    }
  return %density : tensor<100xf32>
}

// RUN: %npy save %t.npy float32 -4 0.01 0.02 0.03 9
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: float32 (100,) {0: 3.125, 50: 9.375}
