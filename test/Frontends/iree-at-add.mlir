// Printed by iree-base-compiler 3.14.0; see Inputs/generate.py.
//
// RUN: split-file %s %t
// RUN: %npy save %t/0.npy int32 6 5 4 2 2 0 0 0 1 6 5 7 4 4 7 5 5 4 4 7 2 6 5 0
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/printed.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-run %t/raised.mlir --device=cpu --input %t/0.npy --output %t/out.npy
// RUN: %npy show %t/out.npy | FileCheck %s
// RAISED: histo.generic
// CHECK: int32 (8,) {0: 4, 1: 1, 2: 3, 4: 5, 5: 5, 6: 3, 7: 3}

//--- printed.mlir
#map = affine_map<(d0) -> (d0)>
"builtin.module"() <{sym_name = "jit_count"}> ({
  "func.func"() <{function_type = (tensor<24xi32>) -> tensor<8xi32>, sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg0: tensor<24xi32>):
    %0 = "arith.constant"() <{value = 8 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %2 = "arith.constant"() <{value = dense<1> : tensor<24xi32>}> : () -> tensor<24xi32>
    %3 = "arith.constant"() <{value = dense<0> : tensor<8xi32>}> : () -> tensor<8xi32>
    %4 = "tensor.empty"() : () -> tensor<24xi1>
    %5 = "linalg.generic"(%arg0, %4) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg9: i32, %arg10: i1):
      %15 = "arith.cmpi"(%arg9, %1) <{predicate = 2 : i64}> : (i32, i32) -> i1
      "linalg.yield"(%15) : (i1) -> ()
    }) : (tensor<24xi32>, tensor<24xi1>) -> tensor<24xi1>
    %6 = "tensor.empty"() : () -> tensor<24xi32>
    %7 = "linalg.generic"(%arg0, %6) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: i32, %arg8: i32):
      %14 = "arith.addi"(%arg7, %0) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%14) : (i32) -> ()
    }) : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %8 = "tensor.empty"() : () -> tensor<24xi32>
    %9 = "linalg.generic"(%5, %7, %arg0, %8) <{indexing_maps = [#map, #map, #map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg3: i1, %arg4: i32, %arg5: i32, %arg6: i32):
      %13 = "arith.select"(%arg3, %arg4, %arg5) : (i1, i32, i32) -> i32
      "linalg.yield"(%13) : (i32) -> ()
    }) : (tensor<24xi1>, tensor<24xi32>, tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %10 = "tensor.expand_shape"(%9) <{reassociation = [[0, 1]], static_output_shape = array<i64: 24, 1>}> : (tensor<24xi32>) -> tensor<24x1xi32>
    %11 = "iree_linalg_ext.scatter"(%2, %10, %3) <{dimension_map = array<i64: 0>, unique_indices = false}> ({
    ^bb0(%arg1: i32, %arg2: i32):
      %12 = "arith.addi"(%arg2, %arg1) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "iree_linalg_ext.yield"(%12) : (i32) -> ()
    }) : (tensor<24xi32>, tensor<24x1xi32>, tensor<8xi32>) -> tensor<8xi32>
    "func.return"(%11) : (tensor<8xi32>) -> ()
  }) : () -> ()
}) : () -> ()
