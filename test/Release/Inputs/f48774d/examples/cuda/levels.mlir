// How often each level of a 16-bit sensor occurs.

func.func @countLevels(%readings: memref<?xui16>, %counts: memref<65536xi32>) {
  histo.bincount overwrite ins(%readings : memref<?xui16>)
      outs(%counts : memref<65536xi32>)
  return
}

// REQUIRES: gpu, nvcc
// RUN: cuda-example | FileCheck %s
// CHECK: frame 0: 16777216 readings, with 8388608 at level 0
// CHECK: frame 2: 16777216 readings, with 8388608 at level 2
