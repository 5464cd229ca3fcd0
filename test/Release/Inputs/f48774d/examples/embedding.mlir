// The gradient of an embedding table: each token's row is added to that of its word.
// A few words are very frequent, which slows plain atomics down many times.

!vectors = tensor<?x?xf32>

func.func @backward(%gradients: !vectors, %words: tensor<?xi64>, %table: !vectors) -> !vectors {
  %sums = histo.segment add ins(%gradients : !vectors) ids(%words : tensor<?xi64>)
      outs(%table : !vectors) -> !vectors
  return %sums : !vectors
}

// RUN: histo-run %s --input=3x2xf32=1,2,3,4,5,6 --input=3xi64=1,0,1 --input=2x2xf32=0,0,0,10 --output %t.npy
// RUN: %npy show %t.npy | FileCheck %s
// CHECK: float32 (2, 2) {0: 3.0, 1: 4.0, 2: 6.0, 3: 18.0}
