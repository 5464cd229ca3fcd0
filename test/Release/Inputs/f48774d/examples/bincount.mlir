// Ids into more bins than shared memory holds. Other ids are dropped.

func.func @bincount(%ids: tensor<?xi32>) -> tensor<1048576xi64> {
  %init = tensor.empty() : tensor<1048576xi64>
  %counts = histo.bincount overwrite ins(%ids : tensor<?xi32>)
      outs(%init : tensor<1048576xi64>) -> tensor<1048576xi64>
  return %counts : tensor<1048576xi64>
}

// RUN: %npy save %t.npy int32 7 1048575 7 -1 1048576
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: int64 (1048576,) {7: 2, 1048575: 1}
