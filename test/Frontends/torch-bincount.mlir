// Printed by torch-mlir 20261001; see Inputs/generate.py.
//
// RUN: split-file %s %t
// RUN: %npy save %t/0.npy int64 6 5 4 2 2 0 0 0 1 6 5 7 4 4 7 5 5 4 4 7 2 6 5 0
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/printed.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-run %t/raised.mlir --device=cpu --input %t/0.npy --output %t/out.npy
// RUN: %npy show %t/out.npy | FileCheck %s
// RAISED: histo.generic
// CHECK: int64 (24,) {0: 3, 1: 5, 2: 5, 3: 3, 4: 3, 5: 4, 6: 4, 7: 4, 8: 1, 9: 3, 10: 5, 11: 3, 12: 5, 13: 5, 14: 3, 15: 5, 16: 5, 17: 5, 18: 5, 19: 3, 20: 3, 21: 3, 22: 5, 23: 4}

//--- printed.mlir
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0) -> ()>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<24xi64>) -> tensor<24xi64>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<24xi64>):
    %0 = "arith.constant"() <{value = 1 : i64}> : () -> i64
    %1 = "arith.constant"() <{value = 0 : i64}> : () -> i64
    %2 = "arith.constant"() <{value = -9223372036854775808 : i64}> : () -> i64
    %3 = "arith.constant"() <{value = 0 : index}> : () -> index
    %4 = "tensor.empty"() : () -> tensor<i64>
    %5 = "linalg.fill"(%2, %4) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg9: i64, %arg10: i64):
      "linalg.yield"(%arg9) : (i64) -> ()
    }) : (i64, tensor<i64>) -> tensor<i64>
    %6 = "linalg.generic"(%arg0, %5) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: i64, %arg8: i64):
      %25 = "arith.maxsi"(%arg7, %arg8) : (i64, i64) -> i64
      "linalg.yield"(%25) : (i64) -> ()
    }) : (tensor<24xi64>, tensor<i64>) -> tensor<i64>
    %7 = "tensor.extract"(%6) : (tensor<i64>) -> i64
    %8 = "tensor.expand_shape"(%arg0) <{reassociation = [[0, 1]], static_output_shape = array<i64: 24, 1>}> : (tensor<24xi64>) -> tensor<24x1xi64>
    %9 = "tensor.empty"() : () -> tensor<24xi64>
    %10 = "arith.addi"(%7, %0) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
    %11 = "arith.maxsi"(%10, %1) : (i64, i64) -> i64
    %12 = "arith.index_cast"(%11) : (i64) -> index
    %13 = "tensor.empty"(%12) : (index) -> tensor<?xi64>
    %14 = "linalg.fill"(%1, %13) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg5: i64, %arg6: i64):
      "linalg.yield"(%arg5) : (i64) -> ()
    }) : (i64, tensor<?xi64>) -> tensor<?xi64>
    %15 = "tm_tensor.scatter"(%9, %8, %14) <{dimension_map = array<i64: 0>, operandSegmentSizes = array<i32: 2, 1>, unique_indices = false}> ({
    ^bb0(%arg3: i64, %arg4: i64):
      %24 = "arith.addi"(%arg4, %0) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "tm_tensor.yield"(%24) : (i64) -> ()
    }) : (tensor<24xi64>, tensor<24x1xi64>, tensor<?xi64>) -> tensor<?xi64>
    %16 = "linalg.generic"(%arg0, %9) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1: i64, %arg2: i64):
      %17 = "arith.cmpi"(%arg1, %1) <{predicate = 2 : i64}> : (i64, i64) -> i1
      %18 = "tensor.dim"(%15, %3) : (tensor<?xi64>, index) -> index
      %19 = "arith.index_cast"(%18) : (index) -> i64
      %20 = "arith.addi"(%arg1, %19) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      %21 = "arith.select"(%17, %20, %arg1) : (i1, i64, i64) -> i64
      %22 = "arith.index_cast"(%21) : (i64) -> index
      %23 = "tensor.extract"(%15, %22) : (tensor<?xi64>, index) -> i64
      "linalg.yield"(%23) : (i64) -> ()
    }) : (tensor<24xi64>, tensor<24xi64>) -> tensor<24xi64>
    "func.return"(%16) : (tensor<24xi64>) -> ()
  }) : () -> ()
}) : () -> ()
