// Printed by jax 0.10.2; see Inputs/generate.py.
//
// RUN: split-file %s %t
// RUN: %npy save %t/0.npy int32 6 5 4 2 2 0 0 0 1 6 5 7 4 4 7 5 5 4 4 7 2 6 5 0
// RUN: %npy save %t/1.npy int32 -2 8 2 -10 6 6 8 -7 -9 8 -10 1 -9 -4 0 -1 -2 -10 -10 -8 -10 4 1 4
// RUN: %npy save %t/2.npy float32 -1.0 0.5 1.0 -0.5 -0.25 2.0 1.25 2.0 -0.5 0.75 2.0 0.75 1.5 0.75 0.75 -0.5 1.5 -1.5 0.25 1.0 1.5 0.0 -0.5 -0.75
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/printed.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/lowered.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-run %t/raised.mlir --device=cpu --input %t/0.npy --input %t/1.npy --input %t/2.npy --output %t/out.npy
// RUN: %npy show %t/out.npy | FileCheck %s
// RAISED: histo.generic
// CHECK: float32 (8, 8) {0: 1.0, 1: 1.0, 2: 1.0, 3: 1.0, 4: -0.75, 5: 1.0, 6: 1.0, 7: 1.0, 8: 1.0, 9: 1.0, 10: 1.0, 11: 1.0, 12: 1.0, 13: 1.0, 14: 1.0, 15: 1.0, 16: 1.0, 17: 1.0, 18: 1.0, 19: 1.0, 20: 1.0, 21: 1.0, 22: -0.25, 23: 1.0, 24: 1.0, 25: 1.0, 26: 1.0, 27: 1.0, 28: 1.0, 29: 1.0, 30: 1.0, 31: 1.0, 32: 1.0, 33: 1.0, 34: 1.0, 35: 1.0, 36: 0.75, 37: 1.0, 38: 1.0, 39: 1.0, 40: 1.0, 41: -0.5, 42: 1.0, 43: 1.0, 44: 1.0, 45: 1.0, 46: 1.0, 47: -0.5, 48: 1.0, 49: 1.0, 50: 1.0, 51: 1.0, 53: 1.0, 54: -1.0, 55: 1.0, 56: 0.75, 57: 0.75, 58: 1.0, 59: 1.0, 60: 1.0, 61: 1.0, 62: 1.0, 63: 1.0}

//--- printed.mlir
"builtin.module"() <{sym_name = "jit_keep_least"}> ({
  "func.func"() <{arg_attrs = [{}, {}, {}], function_type = (tensor<24xi32>, tensor<24xi32>, tensor<24xf32>) -> tensor<8x8xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg0: tensor<24xi32>, %arg1: tensor<24xi32>, %arg2: tensor<24xf32>):
    %0 = "stablehlo.constant"() <{value = dense<1.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %1 = "stablehlo.broadcast_in_dim"(%0) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<8x8xf32>
    %2 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %3 = "stablehlo.broadcast_in_dim"(%2) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<24xi32>
    %4 = "stablehlo.compare"(%arg0, %3) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi1>
    %5 = "stablehlo.constant"() <{value = dense<8> : tensor<i32>}> : () -> tensor<i32>
    %6 = "stablehlo.broadcast_in_dim"(%5) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<24xi32>
    %7 = "stablehlo.add"(%arg0, %6) : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %8 = "stablehlo.select"(%4, %7, %arg0) : (tensor<24xi1>, tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %9 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %10 = "stablehlo.broadcast_in_dim"(%9) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<24xi32>
    %11 = "stablehlo.compare"(%arg1, %10) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi1>
    %12 = "stablehlo.constant"() <{value = dense<8> : tensor<i32>}> : () -> tensor<i32>
    %13 = "stablehlo.broadcast_in_dim"(%12) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<24xi32>
    %14 = "stablehlo.add"(%arg1, %13) : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %15 = "stablehlo.select"(%11, %14, %arg1) : (tensor<24xi1>, tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %16 = "stablehlo.broadcast_in_dim"(%8) <{broadcast_dimensions = array<i64: 0>}> : (tensor<24xi32>) -> tensor<24x1xi32>
    %17 = "stablehlo.broadcast_in_dim"(%15) <{broadcast_dimensions = array<i64: 0>}> : (tensor<24xi32>) -> tensor<24x1xi32>
    %18 = "stablehlo.concatenate"(%16, %17) <{dimension = 1 : i64}> : (tensor<24x1xi32>, tensor<24x1xi32>) -> tensor<24x2xi32>
    %19 = "stablehlo.scatter"(%1, %18, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %20 = "stablehlo.minimum"(%arg3, %arg4) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%20) : (tensor<f32>) -> ()
    }) : (tensor<8x8xf32>, tensor<24x2xi32>, tensor<24xf32>) -> tensor<8x8xf32>
    "func.return"(%19) : (tensor<8x8xf32>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} : () -> ()

//--- lowered.mlir
#map = affine_map<(d0, d1) -> ()>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0) -> ()>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0, d1) -> (d0)>
module @jit_keep_least attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<24xi32>, %arg1: tensor<24xi32>, %arg2: tensor<24xf32>) -> (tensor<8x8xf32> {jax.result_info = "result"}) {
    %cst = arith.constant dense<1.000000e+00> : tensor<f32>
    %0 = tensor.empty() : tensor<8x8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel"]} ins(%cst : tensor<f32>) outs(%0 : tensor<8x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8x8xf32>
    %cst_0 = arith.constant dense<0> : tensor<i32>
    %2 = tensor.empty() : tensor<24xi32>
    %3 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel"]} ins(%cst_0 : tensor<i32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24xi32>
    %4 = tensor.empty() : tensor<24xi1>
    %5 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel"]} ins(%arg0, %3 : tensor<24xi32>, tensor<24xi32>) outs(%4 : tensor<24xi1>) {
    ^bb0(%in: i32, %in_2: i32, %out: i1):
      %18 = arith.cmpi slt, %in, %in_2 : i32
      linalg.yield %18 : i1
    } -> tensor<24xi1>
    %cst_1 = arith.constant dense<8> : tensor<i32>
    %6 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel"]} ins(%cst_1 : tensor<i32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24xi32>
    %7 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel"]} ins(%arg0, %6 : tensor<24xi32>, tensor<24xi32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i32, %in_2: i32, %out: i32):
      %18 = arith.addi %in, %in_2 : i32
      linalg.yield %18 : i32
    } -> tensor<24xi32>
    %8 = linalg.generic {indexing_maps = [#map3, #map3, #map3, #map3], iterator_types = ["parallel"]} ins(%5, %7, %arg0 : tensor<24xi1>, tensor<24xi32>, tensor<24xi32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i1, %in_2: i32, %in_3: i32, %out: i32):
      %18 = arith.select %in, %in_2, %in_3 : i32
      linalg.yield %18 : i32
    } -> tensor<24xi32>
    %9 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel"]} ins(%arg1, %3 : tensor<24xi32>, tensor<24xi32>) outs(%4 : tensor<24xi1>) {
    ^bb0(%in: i32, %in_2: i32, %out: i1):
      %18 = arith.cmpi slt, %in, %in_2 : i32
      linalg.yield %18 : i1
    } -> tensor<24xi1>
    %10 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel"]} ins(%arg1, %6 : tensor<24xi32>, tensor<24xi32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i32, %in_2: i32, %out: i32):
      %18 = arith.addi %in, %in_2 : i32
      linalg.yield %18 : i32
    } -> tensor<24xi32>
    %11 = linalg.generic {indexing_maps = [#map3, #map3, #map3, #map3], iterator_types = ["parallel"]} ins(%9, %10, %arg1 : tensor<24xi1>, tensor<24xi32>, tensor<24xi32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i1, %in_2: i32, %in_3: i32, %out: i32):
      %18 = arith.select %in, %in_2, %in_3 : i32
      linalg.yield %18 : i32
    } -> tensor<24xi32>
    %12 = tensor.empty() : tensor<24x1xi32>
    %13 = linalg.generic {indexing_maps = [#map4, #map1], iterator_types = ["parallel", "parallel"]} ins(%8 : tensor<24xi32>) outs(%12 : tensor<24x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24x1xi32>
    %14 = linalg.generic {indexing_maps = [#map4, #map1], iterator_types = ["parallel", "parallel"]} ins(%11 : tensor<24xi32>) outs(%12 : tensor<24x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24x1xi32>
    %c0 = arith.constant 0 : index
    %15 = tensor.empty() : tensor<24x2xi32>
    %16 = linalg.generic {indexing_maps = [#map1], iterator_types = ["parallel", "parallel"]} outs(%15 : tensor<24x2xi32>) {
    ^bb0(%out: i32):
      %18 = linalg.index 0 : index
      %19 = linalg.index 1 : index
      %c1 = arith.constant 1 : index
      %dim = tensor.dim %13, %c1 : tensor<24x1xi32>
      %20 = arith.addi %c0, %dim : index
      %21 = arith.cmpi ult, %19, %20 : index
      %22 = scf.if %21 -> (i32) {
        %23 = arith.subi %19, %c0 : index
        %extracted = tensor.extract %13[%18, %23] : tensor<24x1xi32>
        scf.yield %extracted : i32
      } else {
        %23 = arith.subi %19, %20 : index
        %extracted = tensor.extract %14[%18, %23] : tensor<24x1xi32>
        scf.yield %extracted : i32
      }
      linalg.yield %22 : i32
    } -> tensor<24x2xi32>
    %17 = "stablehlo.scatter"(%1, %16, %arg2) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg3: tensor<f32>, %arg4: tensor<f32>):
      %18 = "stablehlo.minimum"(%arg3, %arg4) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%18) : (tensor<f32>) -> ()
    }) : (tensor<8x8xf32>, tensor<24x2xi32>, tensor<24xf32>) -> tensor<8x8xf32>
    return %17 : tensor<8x8xf32>
  }
}
