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
  func.func @sorted(%arg0: tensor<2x?xf32>, %arg1: tensor<2x?xi32>) -> (tensor<4xi32>, tensor<5xi64>, tensor<16xi32>, tensor<2x?xi32>, tensor<12xi64>, tensor<6xi32>, tensor<4xi64>, tensor<5xi32>) {
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c6 = arith.constant 6 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 2.000000e+00 : f32
    %cst_1 = arith.constant dense<[0.000000e+00, 5.000000e-01, 1.000000e+00, 2.000000e+00]> : tensor<4xf64>
    %dim = tensor.dim %arg1, %c1 : tensor<2x?xi32>
    %0 = tensor.empty() : tensor<4xi32>
    %1 = tensor.empty() : tensor<5xi64>
    %2 = tensor.empty() : tensor<16xi32>
    %3 = tensor.empty(%dim) : tensor<2x?xi32>
    %4:4 = histo.sort_by_bin ins(%arg1 : tensor<2x?xi32>) bins(%c4) align(%c2) counts(%0 : tensor<4xi32>) offsets(%1 : tensor<5xi64>) order(%2 : tensor<16xi32>) position(%3 : tensor<2x?xi32>) plan block -> tensor<4xi32>, tensor<5xi64>, tensor<16xi32>, tensor<2x?xi32>
    %5 = tensor.empty() : tensor<12xi64>
    %6 = histo.sort_by_bin ins(%arg0 : tensor<2x?xf32>) range(%cst, %cst_0 : f32) rule histc precision f64 upper open outliers clamp bins(%c3) order(%5 : tensor<12xi64>) plan small_tiles -> tensor<12xi64>
    %7 = tensor.empty() : tensor<6xi32>
    %8 = histo.sort_by_bin ins(%arg0 : tensor<2x?xf32>) edges(%cst_1 : tensor<4xf64>) outliers flow bins(%c6) counts(%7 : tensor<6xi32>) plan large_tiles -> tensor<6xi32>
    %9 = tensor.empty() : tensor<4xi64>
    %10 = histo.scan ins(%4#0 : tensor<4xi32>) outs(%9 : tensor<4xi64>) -> tensor<4xi64>
    %11 = tensor.empty() : tensor<5xi32>
    %12 = histo.scan exclusive ins(%4#0 : tensor<4xi32>) outs(%11 : tensor<5xi32>) -> tensor<5xi32>
    return %4#0, %4#1, %4#2, %4#3, %6, %8, %10, %12 : tensor<4xi32>, tensor<5xi64>, tensor<16xi32>, tensor<2x?xi32>, tensor<12xi64>, tensor<6xi32>, tensor<4xi64>, tensor<5xi32>
  }
  func.func @rows(%arg0: tensor<2x?xf32>, %arg1: tensor<2x?xi32>) -> (tensor<3x6xf32>, tensor<3x6xf64>, tensor<3x6xi64>, tensor<3x6xi32>) {
    %cst = arith.constant dense<2> : tensor<2xi64>
    %0 = tensor.empty() : tensor<3x6xf32>
    %1 = histo.segment add overwrite ins(%arg0 : tensor<2x?xf32>) ids(%cst : tensor<2xi64>) outs(%0 : tensor<3x6xf32>) plan gather -> tensor<3x6xf32>
    %2 = tensor.empty() : tensor<3x6xf64>
    %3 = histo.segment add overwrite deterministic ins(%arg0 : tensor<2x?xf32>) ids(%cst : tensor<2xi64>) outs(%2 : tensor<3x6xf64>) plan shared -> tensor<3x6xf64>
    %cst_0 = arith.constant dense<1> : tensor<3x6xi64>
    %4 = histo.segment max ins(%arg1 : tensor<2x?xi32>) ids(%cst : tensor<2xi64>) outs(%cst_0 : tensor<3x6xi64>) plan atomics -> tensor<3x6xi64>
    %cst_1 = arith.constant dense<0> : tensor<3x6xi32>
    %5 = histo.segment min ins(%arg1 : tensor<2x?xi32>) ids(%cst : tensor<2xi64>) outs(%cst_1 : tensor<3x6xi32>) -> tensor<3x6xi32>
    return %1, %3, %4, %5 : tensor<3x6xf32>, tensor<3x6xf64>, tensor<3x6xi64>, tensor<3x6xi32>
  }
  func.func @quantiles(%arg0: tensor<2x?xf32>, %arg1: tensor<2x?xi32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<1xi64>) {
    %cst = arith.constant 3.000000e-01 : f64
    %cst_0 = arith.constant 7.500000e-01 : f64
    %cst_1 = arith.constant 7.000000e+00 : f64
    %cst_2 = arith.constant dense<[3.000000e-01, 7.500000e-01]> : tensor<2xf64>
    %0 = tensor.empty() : tensor<2x2xf32>
    %1 = histo.quantile linear ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst_2 : tensor<2xf64>) outs(%0 : tensor<2x2xf32>) -> tensor<2x2xf32>
    %2 = tensor.empty() : tensor<2x2xf32>
    %3 = histo.quantile midpoint ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%2 : tensor<2x2xf32>) plan thread -> tensor<2x2xf32>
    %4 = tensor.empty() : tensor<2x2xf32>
    %5 = histo.quantile mean ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%4 : tensor<2x2xf32>) plan warp -> tensor<2x2xf32>
    %6 = tensor.empty() : tensor<2x2xf32>
    %7 = histo.quantile averaged_inverted_cdf ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst_2 : tensor<2xf64>) nans omit outs(%6 : tensor<2x2xf32>) plan block -> tensor<2x2xf32>
    %8 = tensor.empty() : tensor<2x2xf32>
    %9 = histo.quantile interpolated_inverted_cdf ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%8 : tensor<2x2xf32>) plan grid -> tensor<2x2xf32>
    %10 = tensor.empty() : tensor<2x2xf32>
    %11 = histo.quantile hazen ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%10 : tensor<2x2xf32>) -> tensor<2x2xf32>
    %12 = tensor.empty() : tensor<2x2xf32>
    %13 = histo.quantile weibull ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst_2 : tensor<2xf64>) nans omit outs(%12 : tensor<2x2xf32>) plan thread -> tensor<2x2xf32>
    %14 = tensor.empty() : tensor<2x2xf32>
    %15 = histo.quantile median_unbiased ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%14 : tensor<2x2xf32>) plan warp -> tensor<2x2xf32>
    %16 = tensor.empty() : tensor<2x2xf32>
    %17 = histo.quantile normal_unbiased ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%16 : tensor<2x2xf32>) plan block -> tensor<2x2xf32>
    %18 = tensor.empty() : tensor<2x2xf32>
    %19 = histo.quantile lower ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst_2 : tensor<2xf64>) nans omit outs(%18 : tensor<2x2xf32>) plan grid -> tensor<2x2xf32>
    %20 = tensor.empty() : tensor<2x2xf32>
    %21 = histo.quantile higher ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%20 : tensor<2x2xf32>) -> tensor<2x2xf32>
    %22 = tensor.empty() : tensor<2x2xf32>
    %23 = histo.quantile nearest ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%22 : tensor<2x2xf32>) plan thread -> tensor<2x2xf32>
    %24 = tensor.empty() : tensor<2x2xf32>
    %25 = histo.quantile inverted_cdf ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst_2 : tensor<2xf64>) nans omit outs(%24 : tensor<2x2xf32>) plan warp -> tensor<2x2xf32>
    %26 = tensor.empty() : tensor<2x2xf32>
    %27 = histo.quantile closest_observation ins(%arg0 : tensor<2x?xf32>) axes [1] at(%cst, %cst_0 : f64, f64) nans omit outs(%26 : tensor<2x2xf32>) plan block -> tensor<2x2xf32>
    %28 = tensor.empty() : tensor<1xi64>
    %29 = histo.quantile rank locate ins(%arg0 : tensor<2x?xf32>) at(%cst_1 : f64) nans last outs(%28 : tensor<1xi64>) -> tensor<1xi64>
    return %1, %3, %5, %7, %9, %11, %13, %15, %17, %19, %21, %23, %25, %27, %29 : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<1xi64>
  }
}

