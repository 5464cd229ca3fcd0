// A histogram for each of the red, green and blue of an RGBA image. Each
// channel is a slice of the image; the kernel loads whole pixels, once.

#pixel = affine_map<(y, x) -> (y, x)>
#all = #histo.group<(y, x) -> (), add>
!channel = tensor<?x?xui8>
!counts = tensor<256xi32>

func.func @rgba(%image: tensor<?x?x4xui8>) -> (!counts, !counts, !counts) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = tensor.dim %image, %c0 : tensor<?x?x4xui8>
  %width = tensor.dim %image, %c1 : tensor<?x?x4xui8>
  %red = tensor.extract_slice %image[0, 0, 0][%height, %width, 1][1, 1, 1]
      : tensor<?x?x4xui8> to !channel
  %green = tensor.extract_slice %image[0, 0, 1][%height, %width, 1][1, 1, 1]
      : tensor<?x?x4xui8> to !channel
  %blue = tensor.extract_slice %image[0, 0, 2][%height, %width, 1][1, 1, 1]
      : tensor<?x?x4xui8> to !channel

  %zeros = arith.constant dense<0> : !counts
  %one = arith.constant 1 : i32
  %true = arith.constant true
  %counts:3 = histo.generic maps [#pixel, #pixel, #pixel] groups [#all, #all, #all]
      ins(%red, %green, %blue : !channel, !channel, !channel)
      outs(%zeros, %zeros, %zeros : !counts, !counts, !counts) {
  ^bb0(%r: i8, %g: i8, %b: i8):
    %i = arith.index_castui %r : i8 to index
    %j = arith.index_castui %g : i8 to index
    %k = arith.index_castui %b : i8 to index
    histo.yield bin[%i] if %true with(%one : i32),
                bin[%j] if %true with(%one : i32),
                bin[%k] if %true with(%one : i32)
  } -> !counts, !counts, !counts
  return %counts#0, %counts#1, %counts#2 : !counts, !counts, !counts
}

// RUN: %python -c "import numpy; numpy.save(r'%t.npy', numpy.uint8([[[1, 2, 3, 255], [1, 5, 3, 255]]]))"
// RUN: histo-run %s --input %t.npy --output %t.r.npy --output %t.g.npy --output %t.b.npy
// RUN: %npy show %t.r.npy | FileCheck %s --check-prefix=RED
// RUN: %npy show %t.g.npy | FileCheck %s --check-prefix=GREEN
// RUN: %npy show %t.b.npy | FileCheck %s --check-prefix=BLUE
// RED: {1: 2}
// GREEN: {2: 1, 5: 1}
// BLUE: {3: 2}

// RUN: histo-compile %s --explain -o %t.ptx 2>&1 | FileCheck %s --check-prefix=PLAN
// PLAN: 12 items: 3 vector loads
