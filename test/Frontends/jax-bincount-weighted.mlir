// Printed by jax 0.10.2; see Inputs/generate.py.
//
// RUN: split-file %s %t
// RUN: %npy save %t/0.npy int32 -2 8 2 -10 6 6 8 -7 -9 8 -10 1 -9 -4 0 -1 -2 -10 -10 -8 -10 4 1 4
// RUN: %npy save %t/1.npy float32 -1.0 0.5 1.0 -0.5 -0.25 2.0 1.25 2.0 -0.5 0.75 2.0 0.75 1.5 0.75 0.75 -0.5 1.5 -1.5 0.25 1.0 1.5 0.0 -0.5 -0.75
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/printed.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/lowered.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-run %t/raised.mlir --device=cpu --input %t/0.npy --input %t/1.npy --output %t/out.npy
// RUN: %npy show %t/out.npy | FileCheck %s
// RAISED: histo.generic
// CHECK: float32 (8,) {0: 7.25, 1: 0.25, 2: 1.0, 4: -0.75, 6: 1.75}

//--- printed.mlir
"builtin.module"() <{sym_name = "jit_weigh"}> ({
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<24xi32>, tensor<24xf32>) -> tensor<8xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg2: tensor<24xi32>, %arg3: tensor<24xf32>):
    %3 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %4 = "stablehlo.broadcast_in_dim"(%3) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<8xf32>
    %5 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %6 = "func.call"(%arg2, %5) <{callee = @clip}> : (tensor<24xi32>, tensor<i32>) -> tensor<24xi32>
    %7 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %8 = "stablehlo.broadcast_in_dim"(%7) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<24xi32>
    %9 = "stablehlo.compare"(%6, %8) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi1>
    %10 = "stablehlo.constant"() <{value = dense<8> : tensor<i32>}> : () -> tensor<i32>
    %11 = "stablehlo.broadcast_in_dim"(%10) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<24xi32>
    %12 = "stablehlo.add"(%6, %11) : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %13 = "stablehlo.select"(%9, %12, %6) : (tensor<24xi1>, tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %14 = "stablehlo.broadcast_in_dim"(%13) <{broadcast_dimensions = array<i64: 0>}> : (tensor<24xi32>) -> tensor<24x1xi32>
    %15 = "stablehlo.scatter"(%4, %14, %arg3) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg4: tensor<f32>, %arg5: tensor<f32>):
      %16 = "stablehlo.add"(%arg4, %arg5) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%16) : (tensor<f32>) -> ()
    }) : (tensor<8xf32>, tensor<24x1xi32>, tensor<24xf32>) -> tensor<8xf32>
    "func.return"(%15) : (tensor<8xf32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<24xi32>, tensor<i32>) -> tensor<24xi32>, res_attrs = [{}], sym_name = "clip", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<24xi32>, %arg1: tensor<i32>):
    %0 = "stablehlo.convert"(%arg1) : (tensor<i32>) -> tensor<i32>
    %1 = "stablehlo.broadcast_in_dim"(%0) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<24xi32>
    %2 = "stablehlo.maximum"(%1, %arg0) : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    "func.return"(%2) : (tensor<24xi32>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} : () -> ()

//--- lowered.mlir
#map = affine_map<(d0) -> ()>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<() -> ()>
module @jit_weigh attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<24xi32>, %arg1: tensor<24xf32>) -> (tensor<8xf32> {jax.result_info = "result"}) {
    %cst = arith.constant dense<0.000000e+00> : tensor<f32>
    %0 = tensor.empty() : tensor<8xf32>
    %1 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel"]} ins(%cst : tensor<f32>) outs(%0 : tensor<8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<8xf32>
    %cst_0 = arith.constant dense<0> : tensor<i32>
    %2 = call @clip(%arg0, %cst_0) : (tensor<24xi32>, tensor<i32>) -> tensor<24xi32>
    %3 = tensor.empty() : tensor<24xi32>
    %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel"]} ins(%cst_0 : tensor<i32>) outs(%3 : tensor<24xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24xi32>
    %5 = tensor.empty() : tensor<24xi1>
    %6 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel"]} ins(%2, %4 : tensor<24xi32>, tensor<24xi32>) outs(%5 : tensor<24xi1>) {
    ^bb0(%in: i32, %in_2: i32, %out: i1):
      %13 = arith.cmpi slt, %in, %in_2 : i32
      linalg.yield %13 : i1
    } -> tensor<24xi1>
    %cst_1 = arith.constant dense<8> : tensor<i32>
    %7 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel"]} ins(%cst_1 : tensor<i32>) outs(%3 : tensor<24xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24xi32>
    %8 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel"]} ins(%2, %7 : tensor<24xi32>, tensor<24xi32>) outs(%3 : tensor<24xi32>) {
    ^bb0(%in: i32, %in_2: i32, %out: i32):
      %13 = arith.addi %in, %in_2 : i32
      linalg.yield %13 : i32
    } -> tensor<24xi32>
    %9 = linalg.generic {indexing_maps = [#map1, #map1, #map1, #map1], iterator_types = ["parallel"]} ins(%6, %8, %2 : tensor<24xi1>, tensor<24xi32>, tensor<24xi32>) outs(%3 : tensor<24xi32>) {
    ^bb0(%in: i1, %in_2: i32, %in_3: i32, %out: i32):
      %13 = arith.select %in, %in_2, %in_3 : i32
      linalg.yield %13 : i32
    } -> tensor<24xi32>
    %10 = tensor.empty() : tensor<24x1xi32>
    %11 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel"]} ins(%9 : tensor<24xi32>) outs(%10 : tensor<24x1xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24x1xi32>
    %12 = "stablehlo.scatter"(%1, %11, %arg1) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %13 = "stablehlo.add"(%arg2, %arg3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%13) : (tensor<f32>) -> ()
    }) : (tensor<8xf32>, tensor<24x1xi32>, tensor<24xf32>) -> tensor<8xf32>
    return %12 : tensor<8xf32>
  }
  func.func private @clip(%arg0: tensor<24xi32>, %arg1: tensor<i32>) -> tensor<24xi32> {
    %0 = tensor.empty() : tensor<i32>
    %1 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = []} ins(%arg1 : tensor<i32>) outs(%0 : tensor<i32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<i32>
    %2 = tensor.empty() : tensor<24xi32>
    %3 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel"]} ins(%1 : tensor<i32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i32, %out: i32):
      linalg.yield %in : i32
    } -> tensor<24xi32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel"]} ins(%3, %arg0 : tensor<24xi32>, tensor<24xi32>) outs(%2 : tensor<24xi32>) {
    ^bb0(%in: i32, %in_0: i32, %out: i32):
      %5 = arith.maxsi %in, %in_0 : i32
      linalg.yield %5 : i32
    } -> tensor<24xi32>
    return %4 : tensor<24xi32>
  }
}
