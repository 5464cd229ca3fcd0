#map = affine_map<(d0, d1) -> (d0, d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<2x?xf32>, tensor<2x?xi32>) -> (tensor<4xi32>, tensor<2x4xf64>, tensor<2x1xi64>, tensor<7xi32>, tensor<2x4xi64>, tensor<4xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<6xi32>, tensor<3xf32>), sym_name = "named"}> ({
  ^bb0(%arg14: tensor<2x?xf32>, %arg15: tensor<2x?xi32>):
    %76 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %77 = "arith.constant"() <{value = 2.000000e+00 : f32}> : () -> f32
    %78 = "arith.constant"() <{value = -1 : i64}> : () -> i64
    %79 = "arith.constant"() <{value = 5 : i64}> : () -> i64
    %80 = "arith.constant"() <{value = dense<[0.000000e+00, 5.000000e-01, 5.000000e-01, 2.000000e+00]> : tensor<4xf64>}> : () -> tensor<4xf64>
    %81 = "arith.trunci"(%arg15) <{overflowFlags = #arith.overflow<none>}> : (tensor<2x?xi32>) -> tensor<2x?xi1>
    %82 = "tensor.empty"() : () -> tensor<4xi32>
    %83 = "histo.bincount"(%arg15, %82) <{hint = 0 : i32, operandSegmentSizes = array<i32: 1, 0, 0, 1>, overwrite}> : (tensor<2x?xi32>, tensor<4xi32>) -> tensor<4xi32>
    %84 = "tensor.empty"() : () -> tensor<2x4xf64>
    %85 = "histo.bincount"(%arg15, %arg14, %81, %84) <{axes = array<i64: -1>, deterministic, hint = 1 : i32, operandSegmentSizes = array<i32: 1, 1, 1, 1>, overwrite}> : (tensor<2x?xi32>, tensor<2x?xf32>, tensor<2x?xi1>, tensor<2x4xf64>) -> tensor<2x4xf64>
    %86 = "tensor.empty"() : () -> tensor<2x1xi64>
    %87 = "histo.count_nonzero"(%arg14, %86) <{axes = array<i64: 1>, hint = 2 : i32, operandSegmentSizes = array<i32: 1, 0, 0, 1>, overwrite}> : (tensor<2x?xf32>, tensor<2x1xi64>) -> tensor<2x1xi64>
    %88 = "tensor.empty"() : () -> tensor<7xi32>
    %89 = "histo.even"(%arg14, %76, %77, %88) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 2 : i32, overwrite, precision = f64, rule = 0 : i32, upper = 1 : i32}> : (tensor<2x?xf32>, f32, f32, tensor<7xi32>) -> tensor<7xi32>
    %90 = "tensor.empty"() : () -> tensor<2xf32>
    %91 = "tensor.empty"() : () -> tensor<2xf32>
    %92:2 = "histo.minmax"(%arg14, %81, %90, %91) <{axes = array<i64: 1>, overwrite}> : (tensor<2x?xf32>, tensor<2x?xi1>, tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
    %93 = "tensor.empty"() : () -> tensor<2x4xi64>
    %94 = "histo.even"(%arg14, %92#0, %92#1, %93) <{axes = array<i64: 1>, fit, operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 0 : i32, overwrite, rule = 2 : i32, upper = 0 : i32}> : (tensor<2x?xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2x4xi64>) -> tensor<2x4xi64>
    %95 = "tensor.empty"() : () -> tensor<4xi32>
    %96 = "histo.even"(%arg14, %76, %77, %95) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 1 : i32, overwrite, rule = 3 : i32, upper = 0 : i32}> : (tensor<2x?xf32>, f32, f32, tensor<4xi32>) -> tensor<4xi32>
    %97 = "histo.bincount"(%arg15, %96) <{operandSegmentSizes = array<i32: 1, 0, 0, 1>}> : (tensor<2x?xi32>, tensor<4xi32>) -> tensor<4xi32>
    %98 = "tensor.empty"() : () -> tensor<3xi32>
    %99 = "histo.even"(%arg15, %78, %79, %98) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 0, 1>, outliers = 0 : i32, overwrite, rule = 1 : i32, upper = 0 : i32}> : (tensor<2x?xi32>, i64, i64, tensor<3xi32>) -> tensor<3xi32>
    %100 = "tensor.empty"() : () -> tensor<2x4xi32>
    %101 = "histo.even"(%arg14, %100) <{axes = array<i64: 1>, operandSegmentSizes = array<i32: 1, 0, 0, 0, 0, 1>, outliers = 0 : i32, overwrite, upper = 0 : i32}> : (tensor<2x?xf32>, tensor<2x4xi32>) -> tensor<2x4xi32>
    %102 = "tensor.empty"() : () -> tensor<6xi32>
    %103 = "histo.range"(%arg14, %80, %102) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 1>, outliers = 2 : i32, overwrite, upper = 1 : i32}> : (tensor<2x?xf32>, tensor<4xf64>, tensor<6xi32>) -> tensor<6xi32>
    %104 = "tensor.empty"() : () -> tensor<3xf32>
    %105 = "histo.range"(%arg14, %80, %arg15, %104) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 1>, outliers = 0 : i32, overwrite, upper = 0 : i32}> : (tensor<2x?xf32>, tensor<4xf64>, tensor<2x?xi32>, tensor<3xf32>) -> tensor<3xf32>
    "func.return"(%83, %85, %87, %89, %94, %97, %99, %101, %103, %105) : (tensor<4xi32>, tensor<2x4xf64>, tensor<2x1xi64>, tensor<7xi32>, tensor<2x4xi64>, tensor<4xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<6xi32>, tensor<3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (memref<2x?xf32>, memref<2x?xi32>, memref<2x3x2xf32>, memref<2x3x2xi32>, memref<5xf32>) -> (), sym_name = "generic"}> ({
  ^bb0(%arg6: memref<2x?xf32>, %arg7: memref<2x?xi32>, %arg8: memref<2x3x2xf32>, %arg9: memref<2x3x2xi32>, %arg10: memref<5xf32>):
    %65 = "memref.get_global"() <{name = @edges}> : () -> memref<3xui32>
    %66 = "arith.constant"() <{value = 2 : index}> : () -> index
    %67 = "arith.constant"() <{value = 3 : index}> : () -> index
    %68 = "arith.constant"() <{value = 0.000000e+00 : f64}> : () -> f64
    %69 = "arith.constant"() <{value = 3.000000e+00 : f64}> : () -> f64
    "histo.generic"(%arg6, %arg7, %65, %arg8, %arg9, %arg10) <{deterministic, groups = [#histo.group<(d0, d1) -> (d0), add, min>, #histo.group<(d0, d1) -> (), max>], hint = 1 : i32, maps = [#map, #map], operandSegmentSizes = array<i32: 2, 1, 3>, overwrite, plan = #histo.plan<{tier = private, max_samples = 100, max_bins = 100, max_entries = 4}, {tier = global}>}> ({
    ^bb0(%arg11: f32, %arg12: i32, %arg13: memref<3xui32>):
      %70 = "histo.entry"() <{group = 0 : i64}> : () -> index
      %71:2 = "histo.even_bin"(%arg11, %68, %69, %67) <{fit, outliers = 1 : i32, precision = f64, rule = 2 : i32, upper = 0 : i32}> : (f32, f64, f64, index) -> (index, i1)
      %72:2 = "histo.range_bin"(%arg12, %arg13, %66) <{is_unsigned, outliers = 1 : i32, upper = 1 : i32}> : (i32, memref<3xui32>, index) -> (index, i1)
      %73:2 = "histo.even_bin"(%arg12, %68, %69, %67) <{is_unsigned, outliers = 0 : i32, upper = 1 : i32}> : (i32, f64, f64, index) -> (index, i1)
      %74 = "arith.andi"(%71#1, %72#1) : (i1, i1) -> i1
      %75 = "arith.addi"(%73#0, %70) <{overflowFlags = #arith.overflow<none>}> : (index, index) -> index
      "histo.yield"(%71#0, %72#0, %75, %74, %73#1, %arg11, %arg12, %arg11) <{bin_counts = array<i32: 2, 1>, operandSegmentSizes = array<i32: 3, 2, 3>, update_counts = array<i32: 2, 1>}> : (index, index, index, i1, i1, f32, i32, f32) -> ()
    }) : (memref<2x?xf32>, memref<2x?xi32>, memref<3xui32>, memref<2x3x2xf32>, memref<2x3x2xi32>, memref<5xf32>) -> ()
    "func.return"() : () -> ()
  }) : () -> ()
  "memref.global"() <{constant, initial_value = dense<[0, 2, 4]> : tensor<3xui32>, sym_name = "edges", sym_visibility = "private", type = memref<3xui32>}> : () -> ()
  "func.func"() <{function_type = (tensor<2x?xf32>, tensor<2x?xi32>) -> (tensor<4xi32>, tensor<5xi64>, tensor<16xi32>, tensor<2x?xi32>, tensor<12xi64>, tensor<6xi32>, tensor<4xi64>, tensor<5xi32>), sym_name = "sorted"}> ({
  ^bb0(%arg4: tensor<2x?xf32>, %arg5: tensor<2x?xi32>):
    %43 = "arith.constant"() <{value = 1 : index}> : () -> index
    %44 = "arith.constant"() <{value = 2 : index}> : () -> index
    %45 = "arith.constant"() <{value = 3 : index}> : () -> index
    %46 = "arith.constant"() <{value = 4 : index}> : () -> index
    %47 = "arith.constant"() <{value = 6 : index}> : () -> index
    %48 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %49 = "arith.constant"() <{value = 2.000000e+00 : f32}> : () -> f32
    %50 = "arith.constant"() <{value = dense<[0.000000e+00, 5.000000e-01, 1.000000e+00, 2.000000e+00]> : tensor<4xf64>}> : () -> tensor<4xf64>
    %51 = "tensor.dim"(%arg5, %43) : (tensor<2x?xi32>, index) -> index
    %52 = "tensor.empty"() : () -> tensor<4xi32>
    %53 = "tensor.empty"() : () -> tensor<5xi64>
    %54 = "tensor.empty"() : () -> tensor<16xi32>
    %55 = "tensor.empty"(%51) : (index) -> tensor<2x?xi32>
    %56:4 = "histo.sort_by_bin"(%arg5, %46, %44, %52, %53, %54, %55) <{operandSegmentSizes = array<i32: 1, 0, 0, 0, 1, 1, 1, 1, 1, 1>, outliers = 0 : i32, plan = 0 : i32, upper = 0 : i32}> : (tensor<2x?xi32>, index, index, tensor<4xi32>, tensor<5xi64>, tensor<16xi32>, tensor<2x?xi32>) -> (tensor<4xi32>, tensor<5xi64>, tensor<16xi32>, tensor<2x?xi32>)
    %57 = "tensor.empty"() : () -> tensor<12xi64>
    %58 = "histo.sort_by_bin"(%arg4, %48, %49, %45, %57) <{operandSegmentSizes = array<i32: 1, 1, 1, 0, 1, 0, 0, 0, 1, 0>, outliers = 1 : i32, plan = 1 : i32, precision = f64, rule = 2 : i32, upper = 1 : i32}> : (tensor<2x?xf32>, f32, f32, index, tensor<12xi64>) -> tensor<12xi64>
    %59 = "tensor.empty"() : () -> tensor<6xi32>
    %60 = "histo.sort_by_bin"(%arg4, %50, %47, %59) <{operandSegmentSizes = array<i32: 1, 0, 0, 1, 1, 0, 1, 0, 0, 0>, outliers = 2 : i32, plan = 2 : i32, upper = 0 : i32}> : (tensor<2x?xf32>, tensor<4xf64>, index, tensor<6xi32>) -> tensor<6xi32>
    %61 = "tensor.empty"() : () -> tensor<4xi64>
    %62 = "histo.scan"(%56#0, %61) : (tensor<4xi32>, tensor<4xi64>) -> tensor<4xi64>
    %63 = "tensor.empty"() : () -> tensor<5xi32>
    %64 = "histo.scan"(%56#0, %63) <{exclusive}> : (tensor<4xi32>, tensor<5xi32>) -> tensor<5xi32>
    "func.return"(%56#0, %56#1, %56#2, %56#3, %58, %60, %62, %64) : (tensor<4xi32>, tensor<5xi64>, tensor<16xi32>, tensor<2x?xi32>, tensor<12xi64>, tensor<6xi32>, tensor<4xi64>, tensor<5xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x?xf32>, tensor<2x?xi32>) -> (tensor<3x6xf32>, tensor<3x6xf64>, tensor<3x6xi64>, tensor<3x6xi32>), sym_name = "rows"}> ({
  ^bb0(%arg2: tensor<2x?xf32>, %arg3: tensor<2x?xi32>):
    %34 = "arith.constant"() <{value = dense<2> : tensor<2xi64>}> : () -> tensor<2xi64>
    %35 = "tensor.empty"() : () -> tensor<3x6xf32>
    %36 = "histo.segment"(%arg2, %34, %35) <{combiner = 0 : i32, overwrite, plan = 0 : i32}> : (tensor<2x?xf32>, tensor<2xi64>, tensor<3x6xf32>) -> tensor<3x6xf32>
    %37 = "tensor.empty"() : () -> tensor<3x6xf64>
    %38 = "histo.segment"(%arg2, %34, %37) <{combiner = 0 : i32, deterministic, overwrite, plan = 1 : i32}> : (tensor<2x?xf32>, tensor<2xi64>, tensor<3x6xf64>) -> tensor<3x6xf64>
    %39 = "arith.constant"() <{value = dense<1> : tensor<3x6xi64>}> : () -> tensor<3x6xi64>
    %40 = "histo.segment"(%arg3, %34, %39) <{combiner = 2 : i32, plan = 2 : i32}> : (tensor<2x?xi32>, tensor<2xi64>, tensor<3x6xi64>) -> tensor<3x6xi64>
    %41 = "arith.constant"() <{value = dense<0> : tensor<3x6xi32>}> : () -> tensor<3x6xi32>
    %42 = "histo.segment"(%arg3, %34, %41) <{combiner = 1 : i32}> : (tensor<2x?xi32>, tensor<2xi64>, tensor<3x6xi32>) -> tensor<3x6xi32>
    "func.return"(%36, %38, %40, %42) : (tensor<3x6xf32>, tensor<3x6xf64>, tensor<3x6xi64>, tensor<3x6xi32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x?xf32>, tensor<2x?xi32>) -> (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<1xi64>), sym_name = "quantiles"}> ({
  ^bb0(%arg0: tensor<2x?xf32>, %arg1: tensor<2x?xi32>):
    %0 = "arith.constant"() <{value = 3.000000e-01 : f64}> : () -> f64
    %1 = "arith.constant"() <{value = 7.500000e-01 : f64}> : () -> f64
    %2 = "arith.constant"() <{value = 7.000000e+00 : f64}> : () -> f64
    %3 = "arith.constant"() <{value = dense<[3.000000e-01, 7.500000e-01]> : tensor<2xf64>}> : () -> tensor<2xf64>
    %4 = "tensor.empty"() : () -> tensor<2x2xf32>
    %5 = "histo.quantile"(%arg0, %3, %4) <{axes = array<i64: 1>, method = 0 : i32, nans = 0 : i32}> : (tensor<2x?xf32>, tensor<2xf64>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %6 = "tensor.empty"() : () -> tensor<2x2xf32>
    %7 = "histo.quantile"(%arg0, %0, %1, %6) <{axes = array<i64: 1>, method = 1 : i32, nans = 1 : i32, plan = 0 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %8 = "tensor.empty"() : () -> tensor<2x2xf32>
    %9 = "histo.quantile"(%arg0, %0, %1, %8) <{axes = array<i64: 1>, method = 2 : i32, nans = 1 : i32, plan = 1 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %10 = "tensor.empty"() : () -> tensor<2x2xf32>
    %11 = "histo.quantile"(%arg0, %3, %10) <{axes = array<i64: 1>, method = 3 : i32, nans = 1 : i32, plan = 2 : i32}> : (tensor<2x?xf32>, tensor<2xf64>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %12 = "tensor.empty"() : () -> tensor<2x2xf32>
    %13 = "histo.quantile"(%arg0, %0, %1, %12) <{axes = array<i64: 1>, method = 4 : i32, nans = 1 : i32, plan = 3 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %14 = "tensor.empty"() : () -> tensor<2x2xf32>
    %15 = "histo.quantile"(%arg0, %0, %1, %14) <{axes = array<i64: 1>, method = 5 : i32, nans = 1 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %16 = "tensor.empty"() : () -> tensor<2x2xf32>
    %17 = "histo.quantile"(%arg0, %3, %16) <{axes = array<i64: 1>, method = 6 : i32, nans = 1 : i32, plan = 0 : i32}> : (tensor<2x?xf32>, tensor<2xf64>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %18 = "tensor.empty"() : () -> tensor<2x2xf32>
    %19 = "histo.quantile"(%arg0, %0, %1, %18) <{axes = array<i64: 1>, method = 7 : i32, nans = 1 : i32, plan = 1 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %20 = "tensor.empty"() : () -> tensor<2x2xf32>
    %21 = "histo.quantile"(%arg0, %0, %1, %20) <{axes = array<i64: 1>, method = 8 : i32, nans = 1 : i32, plan = 2 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %22 = "tensor.empty"() : () -> tensor<2x2xf32>
    %23 = "histo.quantile"(%arg0, %3, %22) <{axes = array<i64: 1>, method = 9 : i32, nans = 1 : i32, plan = 3 : i32}> : (tensor<2x?xf32>, tensor<2xf64>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %24 = "tensor.empty"() : () -> tensor<2x2xf32>
    %25 = "histo.quantile"(%arg0, %0, %1, %24) <{axes = array<i64: 1>, method = 10 : i32, nans = 1 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %26 = "tensor.empty"() : () -> tensor<2x2xf32>
    %27 = "histo.quantile"(%arg0, %0, %1, %26) <{axes = array<i64: 1>, method = 11 : i32, nans = 1 : i32, plan = 0 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %28 = "tensor.empty"() : () -> tensor<2x2xf32>
    %29 = "histo.quantile"(%arg0, %3, %28) <{axes = array<i64: 1>, method = 12 : i32, nans = 1 : i32, plan = 1 : i32}> : (tensor<2x?xf32>, tensor<2xf64>, tensor<2x2xf32>) -> tensor<2x2xf32>
    %30 = "tensor.empty"() : () -> tensor<2x2xf32>
    %31 = "histo.quantile"(%arg0, %0, %1, %30) <{axes = array<i64: 1>, method = 13 : i32, nans = 1 : i32, plan = 2 : i32}> : (tensor<2x?xf32>, f64, f64, tensor<2x2xf32>) -> tensor<2x2xf32>
    %32 = "tensor.empty"() : () -> tensor<1xi64>
    %33 = "histo.quantile"(%arg0, %2, %32) <{locate, method = 14 : i32, nans = 2 : i32}> : (tensor<2x?xf32>, f64, tensor<1xi64>) -> tensor<1xi64>
    "func.return"(%5, %7, %9, %11, %13, %15, %17, %19, %21, %23, %25, %27, %29, %31, %33) : (tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>, tensor<1xi64>) -> ()
  }) : () -> ()
}) : () -> ()

