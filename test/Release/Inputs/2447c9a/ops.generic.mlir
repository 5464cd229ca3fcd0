#map = affine_map<(d0, d1) -> (d0, d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x?xf32>, tensor<2x?xi32>) -> (tensor<4xi32>, tensor<2x4xf64>, tensor<2x1xi64>, tensor<7xi32>, tensor<2x4xi64>, tensor<4xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<6xi32>, tensor<3xf32>), sym_name = "named"}> ({
  ^bb0(%arg8: tensor<2x?xf32>, %arg9: tensor<2x?xi32>):
    %11 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %12 = "arith.constant"() <{value = 2.000000e+00 : f32}> : () -> f32
    %13 = "arith.constant"() <{value = -1 : i64}> : () -> i64
    %14 = "arith.constant"() <{value = 5 : i64}> : () -> i64
    %15 = "arith.constant"() <{value = dense<[0.000000e+00, 5.000000e-01, 5.000000e-01, 2.000000e+00]> : tensor<4xf64>}> : () -> tensor<4xf64>
    %16 = "arith.trunci"(%arg9) <{overflowFlags = #arith.overflow<none>}> : (tensor<2x?xi32>) -> tensor<2x?xi1>
    %17 = "tensor.empty"() : () -> tensor<4xi32>
    %18 = "histo.bincount"(%arg9, %17) <{hint = 0 : i32, operandSegmentSizes = array<i32: 1, 0, 0, 1>, overwrite}> : (tensor<2x?xi32>, tensor<4xi32>) -> tensor<4xi32>
    %19 = "tensor.empty"() : () -> tensor<2x4xf64>
    %20 = "histo.bincount"(%arg9, %arg8, %16, %19) <{axes = array<i64: -1>, deterministic, hint = 1 : i32, operandSegmentSizes = array<i32: 1, 1, 1, 1>, overwrite}> : (tensor<2x?xi32>, tensor<2x?xf32>, tensor<2x?xi1>, tensor<2x4xf64>) -> tensor<2x4xf64>
    %21 = "tensor.empty"() : () -> tensor<2x1xi64>
    %22 = "histo.count_nonzero"(%arg8, %21) <{axes = array<i64: 1>, hint = 2 : i32, operandSegmentSizes = array<i32: 1, 0, 0, 1>, overwrite}> : (tensor<2x?xf32>, tensor<2x1xi64>) -> tensor<2x1xi64>
    %23 = "tensor.empty"() : () -> tensor<7xi32>
    %24 = "histo.even"(%arg8, %11, %12, %23) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 2 : i32, overwrite, precision = f64, rule = 0 : i32, upper = 1 : i32}> : (tensor<2x?xf32>, f32, f32, tensor<7xi32>) -> tensor<7xi32>
    %25 = "tensor.empty"() : () -> tensor<2xf32>
    %26 = "tensor.empty"() : () -> tensor<2xf32>
    %27:2 = "histo.minmax"(%arg8, %16, %25, %26) <{axes = array<i64: 1>, overwrite}> : (tensor<2x?xf32>, tensor<2x?xi1>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
    %28 = "tensor.empty"() : () -> tensor<2x4xi64>
    %29 = "histo.even"(%arg8, %27#0, %27#1, %28) <{axes = array<i64: 1>, fit, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 0 : i32, overwrite, rule = 2 : i32, upper = 0 : i32}> : (tensor<2x?xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2x4xi64>) -> tensor<2x4xi64>
    %30 = "tensor.empty"() : () -> tensor<4xi32>
    %31 = "histo.even"(%arg8, %11, %12, %30) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 1 : i32, overwrite, rule = 3 : i32, upper = 0 : i32}> : (tensor<2x?xf32>, f32, f32, tensor<4xi32>) -> tensor<4xi32>
    %32 = "histo.bincount"(%arg9, %31) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>}> : (tensor<2x?xi32>, tensor<4xi32>) -> tensor<4xi32>
    %33 = "tensor.empty"() : () -> tensor<3xi32>
    %34 = "histo.even"(%arg9, %13, %14, %33) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 0 : i32, overwrite, rule = 1 : i32, upper = 0 : i32}> : (tensor<2x?xi32>, i64, i64, tensor<3xi32>) -> tensor<3xi32>
    %35 = "tensor.empty"() : () -> tensor<2x4xi32>
    %36 = "histo.even"(%arg8, %35) <{axes = array<i64: 1>, operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 1>, outliers = 0 : i32, overwrite, upper = 0 : i32}> : (tensor<2x?xf32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %37 = "tensor.empty"() : () -> tensor<6xi32>
    %38 = "histo.range"(%arg8, %15, %37) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 1>, outliers = 2 : i32, overwrite, upper = 1 : i32}> : (tensor<2x?xf32>, tensor<4xf64>, tensor<6xi32>) -> tensor<6xi32>
    %39 = "tensor.empty"() : () -> tensor<3xf32>
    %40 = "histo.range"(%arg8, %15, %arg9, %39) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 1>, outliers = 0 : i32, overwrite, upper = 0 : i32}> : (tensor<2x?xf32>, tensor<4xf64>, tensor<2x?xi32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%18, %20, %22, %24, %29, %32, %34, %36, %38, %40) : (tensor<4xi32>, tensor<2x4xf64>, tensor<2x1xi64>, tensor<7xi32>, tensor<2x4xi64>, tensor<4xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<6xi32>, tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x?xf32>, memref<2x?xi32>, memref<2x3x2xf32>, memref<2x3x2xi32>, memref<5xf32>) -> (), sym_name = "generic"}> ({
  ^bb0(%arg0: memref<2x?xf32>, %arg1: memref<2x?xi32>, %arg2: memref<2x3x2xf32>, %arg3: memref<2x3x2xi32>, %arg4: memref<5xf32>):
    %0 = "memref.get_global"() <{name = @edges}> : () -> memref<3xui32>
    %1 = "arith.constant"() <{value = 2 : index}> : () -> index
    %2 = "arith.constant"() <{value = 3 : index}> : () -> index
    %3 = "arith.constant"() <{value = 0.000000e+00 : f64}> : () -> f64
    %4 = "arith.constant"() <{value = 3.000000e+00 : f64}> : () -> f64
    "histo.generic"(%arg0, %arg1, %0, %arg2, %arg3, %arg4) <{deterministic, groups = [#histo.group<(d0, d1) -> (d0), add, min>, #histo.group<(d0, d1) -> (), max>], hint = 1 : i32, maps = [#map, #map], operandSegmentSizes = array<i32: 2, 1, 3>, overwrite, plan = #histo.plan<{tier = private, max_samples = 100, max_bins = 100, max_entries = 4}, {tier = global}>}> ({
    ^bb0(%arg5: f32, %arg6: i32, %arg7: memref<3xui32>):
      %5 = "histo.entry"() <{group = 0 : i64}> : () -> index
      %6:2 = "histo.even_bin"(%arg5, %3, %4, %2) <{fit, outliers = 1 : i32, precision = f64, rule = 2 : i32, upper = 0 : i32}> : (f32, f64, f64, index) -> (index, i1)
      %7:2 = "histo.range_bin"(%arg6, %arg7, %1) <{is_unsigned, outliers = 1 : i32, upper = 1 : i32}> : (i32, memref<3xui32>, index) -> (index, i1)
      %8:2 = "histo.even_bin"(%arg6, %3, %4, %2) <{is_unsigned, outliers = 0 : i32, upper = 1 : i32}> : (i32, f64, f64, index) -> (index, i1)
      %9 = "arith.andi"(%6#1, %7#1) : (i1, i1) -> i1
      %10 = "arith.addi"(%8#0, %5) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "histo.yield"(%6#0, %7#0, %10, %9, %8#1, %arg5, %arg6, %arg5) <{bin_counts = array<i32: 2, 1>, operandSegmentSizes = array<i32: 3, 2, 3>, update_counts = array<i32: 2, 1>}> : (index, index, index, i1, i1, f32, i32, f32) -> ()
    }) : (memref<2x?xf32>, memref<2x?xi32>, memref<3xui32>, memref<2x3x2xf32>, memref<2x3x2xi32>, memref<5xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "memref.global"() <{constant, initial_value = dense<[0, 2, 4]> : tensor<3xui32>, sym_name = "edges", sym_visibility = "private", type = memref<3xui32>}> : () -> ()
}) : () -> ()

