// The elements of each column that are not zero, as numpy.count_nonzero(x, axis=0).

func.func @count_nonzero(%x: tensor<?x?xf32>) -> tensor<?xi64> {
  %c1 = arith.constant 1 : index
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %init = tensor.empty(%columns) : tensor<?xi64>
  %counts = histo.count_nonzero overwrite ins(%x : tensor<?x?xf32>) axes [0]
      outs(%init : tensor<?xi64>) -> tensor<?xi64>
  return %counts : tensor<?xi64>
}

// RUN: %npy matrix %t.npy float32 1,0,nan 2,-0,0
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: int64 (3,) {0: 2, 2: 1}
