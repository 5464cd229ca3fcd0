// Adaptive equalization starts from a histogram of each tile of an image. Here
// there are 8 by 8 tiles; pixels that are left over at the edges are not counted.

!tiles = memref<8x?x8x?xui8, strided<[?, ?, ?, 1]>>

func.func @tiles(%image: memref<?x?xui8>, %counts: memref<8x8x256xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %height = memref.dim %image, %c0 : memref<?x?xui8>
  %pitch = memref.dim %image, %c1 : memref<?x?xui8>
  %rows = arith.divui %height, %c8 : index
  %columns = arith.divui %pitch, %c8 : index
  %band = arith.muli %rows, %pitch : index
  %tiles = memref.reinterpret_cast %image to offset: [0], sizes: [8, %rows, 8, %columns],
      strides: [%band, %pitch, %columns, 1] : memref<?x?xui8> to !tiles
  histo.bincount overwrite ins(%tiles : !tiles) axes [1, 3] outs(%counts : memref<8x8x256xi32>)
  return
}

// RUN: %python -c "import numpy; numpy.save(r'%t.npy', numpy.arange(17 * 25, dtype='u1').reshape(17, 25) // 100)"
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: int32 (8, 8, 256) {0: 6, 256: 6, {{.*}}, 4097: 6, {{.*}}, 16129: 6}
