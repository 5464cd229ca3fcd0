// Histogram equalisation of an 8-bit image: count the levels, sum the counts, and
// give each pixel the share of the pixels that are no brighter.

#everywhere = affine_map<(y, x) -> (y, x)>

func.func @equalize(%image: tensor<?x?xui8>) -> tensor<?x?xui8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c255 = arith.constant 255 : index
  %white = arith.constant 255 : i64
  %one = arith.constant 1 : i64
  %room = tensor.empty() : tensor<256xi64>
  %counts = histo.bincount overwrite ins(%image : tensor<?x?xui8>)
      outs(%room : tensor<256xi64>) -> tensor<256xi64>
  %sums = histo.scan ins(%counts : tensor<256xi64>)
      outs(%room : tensor<256xi64>) -> tensor<256xi64>

  // The total stays on the GPU: the kernel that uses it reads it.
  %total = tensor.extract %sums[%c255] : tensor<256xi64>
  %divisor = arith.maxui %total, %one : i64
  %blank = tensor.empty() : tensor<256xi8>
  %levels = linalg.map ins(%sums : tensor<256xi64>) outs(%blank : tensor<256xi8>)
    (%sum: i64, %unused: i8) {
      %scaled = arith.muli %sum, %white : i64
      %level = arith.divui %scaled, %divisor : i64
      %byte = arith.trunci %level : i64 to i8
      linalg.yield %byte : i8
    }

  %height = tensor.dim %image, %c0 : tensor<?x?xui8>
  %width = tensor.dim %image, %c1 : tensor<?x?xui8>
  %canvas = tensor.empty(%height, %width) : tensor<?x?xui8>
  %result = linalg.generic {indexing_maps = [#everywhere, #everywhere], iterator_types = ["parallel", "parallel"]}
      ins(%image : tensor<?x?xui8>) outs(%canvas : tensor<?x?xui8>) {
  ^bb0(%pixel: ui8, %unused: ui8):
    %bits = builtin.unrealized_conversion_cast %pixel : ui8 to i8
    %old = arith.index_castui %bits : i8 to index
    %level = tensor.extract %levels[%old] : tensor<256xi8>
    %new = builtin.unrealized_conversion_cast %level : i8 to ui8
    linalg.yield %new : ui8
  } -> tensor<?x?xui8>
  return %result : tensor<?x?xui8>
}

// RUN: %npy matrix %t.npy uint8 100,101 101,103
// RUN: histo-run %s --input %t.npy --output %t.out.npy
// RUN: %npy show %t.out.npy | FileCheck %s
// CHECK: uint8 (2, 2) {0: 63, 1: 191, 2: 191, 3: 255}
