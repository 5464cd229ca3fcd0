#map = affine_map<(d0, d1) -> (d0, d1)>
module {
  func.func @named(%arg0: tensor<2x?xf32>, %arg1: tensor<2x?xi32>) -> (tensor<4xi32>, tensor<2x4xf64>, tensor<2x1xi64>, tensor<7xi32>, tensor<2x4xi64>, tensor<4xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<6xi32>, tensor<3xf32>) {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 2.000000e+00 : f32
    %c-1_i64 = arith.constant -1 : i64
    %c5_i64 = arith.constant 5 : i64
    %cst_1 = arith.constant dense<[0.000000e+00, 5.000000e-01, 5.000000e-01, 2.000000e+00]> : tensor<4xf64>
    %0 = arith.trunci %arg1 : tensor<2x?xi32> to tensor<2x?xi1>
    %1 = tensor.empty() : tensor<4xi32>
    %2 = histo.bincount overwrite ins(%arg1 : tensor<2x?xi32>) outs(%1 : tensor<4xi32>) hint flat -> tensor<4xi32>
    %3 = tensor.empty() : tensor<2x4xf64>
    %4 = histo.bincount overwrite deterministic ins(%arg1 : tensor<2x?xi32>) weights(%arg0 : tensor<2x?xf32>) mask(%0 : tensor<2x?xi1>) axes [-1] outs(%3 : tensor<2x4xf64>) hint skewed -> tensor<2x4xf64>
    %5 = tensor.empty() : tensor<2x1xi64>
    %6 = histo.count_nonzero overwrite ins(%arg0 : tensor<2x?xf32>) axes [1] outs(%5 : tensor<2x1xi64>) hint sorted -> tensor<2x1xi64>
    %7 = tensor.empty() : tensor<7xi32>
    %8 = histo.even overwrite ins(%arg0 : tensor<2x?xf32>) range(%cst, %cst_0 : f32) rule edges precision f64 upper open outliers flow outs(%7 : tensor<7xi32>) -> tensor<7xi32>
    %9 = tensor.empty() : tensor<2xf32>
    %10 = tensor.empty() : tensor<2xf32>
    %11:2 = histo.minmax overwrite ins(%arg0 : tensor<2x?xf32>) mask(%0 : tensor<2x?xi1>) axes [1] outs(%9, %10 : tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>, tensor<2xf32>
    %12 = tensor.empty() : tensor<2x4xi64>
    %13 = histo.even overwrite ins(%arg0 : tensor<2x?xf32>) axes [1] range(%11#0, %11#1 : tensor<2xf32>) fit rule histc outs(%12 : tensor<2x4xi64>) -> tensor<2x4xi64>
    %14 = tensor.empty() : tensor<4xi32>
    %15 = histo.even overwrite ins(%arg0 : tensor<2x?xf32>) range(%cst, %cst_0 : f32) rule scale outliers clamp outs(%14 : tensor<4xi32>) -> tensor<4xi32>
    %16 = histo.bincount ins(%arg1 : tensor<2x?xi32>) outs(%15 : tensor<4xi32>) -> tensor<4xi32>
    %17 = tensor.empty() : tensor<3xi32>
    %18 = histo.even overwrite ins(%arg1 : tensor<2x?xi32>) range(%c-1_i64, %c5_i64 : i64) rule exact outs(%17 : tensor<3xi32>) -> tensor<3xi32>
    %19 = tensor.empty() : tensor<2x4xi32>
    %20 = histo.even overwrite ins(%arg0 : tensor<2x?xf32>) axes [1] range(auto) outs(%19 : tensor<2x4xi32>) -> tensor<2x4xi32>
    %21 = tensor.empty() : tensor<6xi32>
    %22 = histo.range overwrite ins(%arg0 : tensor<2x?xf32>) edges(%cst_1 : tensor<4xf64>) upper open outliers flow outs(%21 : tensor<6xi32>) -> tensor<6xi32>
    %23 = tensor.empty() : tensor<3xf32>
    %24 = histo.range overwrite ins(%arg0 : tensor<2x?xf32>) weights(%arg1 : tensor<2x?xi32>) edges(%cst_1 : tensor<4xf64>) outs(%23 : tensor<3xf32>) -> tensor<3xf32>
    return %2, %4, %6, %8, %13, %16, %18, %20, %22, %24 : tensor<4xi32>, tensor<2x4xf64>, tensor<2x1xi64>, tensor<7xi32>, tensor<2x4xi64>, tensor<4xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<6xi32>, tensor<3xf32>
  }
  func.func @generic(%arg0: memref<2x?xf32>, %arg1: memref<2x?xi32>, %arg2: memref<2x3x2xf32>, %arg3: memref<2x3x2xi32>, %arg4: memref<5xf32>) {
    %0 = memref.get_global @edges : memref<3xui32>
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 3.000000e+00 : f64
    histo.generic overwrite deterministic maps [#map, #map] groups [#histo.group<(d0, d1) -> (d0), add, min>, #histo.group<(d0, d1) -> (), max>] ins(%arg0, %arg1 : memref<2x?xf32>, memref<2x?xi32>) params(%0 : memref<3xui32>) outs(%arg2, %arg3, %arg4 : memref<2x3x2xf32>, memref<2x3x2xi32>, memref<5xf32>) hint skewed plan #histo.plan<{tier = private, max_samples = 100, max_bins = 100, max_entries = 4}, {tier = global}> {
    ^bb0(%arg5: f32, %arg6: i32, %arg7: memref<3xui32>):
      %1 = histo.entry group 0
      %bin, %keep = histo.even_bin %arg5 range(%cst, %cst_0) bins(%c3) fit rule histc precision f64 outliers clamp : f32, f64
      %bin_1, %keep_2 = histo.range_bin unsigned %arg6 edges(%arg7) bins(%c2) upper open outliers clamp : i32, memref<3xui32>
      %bin_3, %keep_4 = histo.even_bin unsigned %arg6 range(%cst, %cst_0) bins(%c3) upper open : i32, f64
      %2 = arith.andi %keep, %keep_2 : i1
      %3 = arith.addi %bin_3, %1 : index
      histo.yield bin[%bin, %bin_1] if %2 with(%arg5, %arg6 : f32, i32), bin[%3] if %keep_4 with(%arg5 : f32)
    }
    return
  }
  memref.global "private" constant @edges : memref<3xui32> = dense<[0, 2, 4]>
}

