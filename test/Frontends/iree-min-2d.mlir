// Printed by iree-base-compiler 3.14.0; see Inputs/generate.py.
//
// RUN: split-file %s %t
// RUN: %npy save %t/0.npy int32 6 5 4 2 2 0 0 0 1 6 5 7 4 4 7 5 5 4 4 7 2 6 5 0
// RUN: %npy save %t/1.npy int32 0 5 6 2 7 4 4 5 5 7 4 4 7 5 6 1 0 0 0 2 2 4 5 6
// RUN: %npy save %t/2.npy float32 -1.0 0.5 1.0 -0.5 -0.25 2.0 1.25 2.0 -0.5 0.75 2.0 0.75 1.5 0.75 0.75 -0.5 1.5 -1.5 0.25 1.0 1.5 0.0 -0.5 -0.75
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/printed.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-run %t/raised.mlir --device=cpu --input %t/0.npy --input %t/1.npy --input %t/2.npy --output %t/out.npy
// RUN: %npy show %t/out.npy | FileCheck %s
// RAISED: histo.generic
// CHECK: float32 (8, 8) {0: 1.0, 1: 1.0, 2: 1.0, 3: 1.0, 4: 1.0, 5: 1.0, 6: -0.75, 7: 1.0, 8: 1.0, 9: 1.0, 10: 1.0, 11: 1.0, 12: 1.0, 13: -0.5, 14: 1.0, 15: 1.0, 16: 1.0, 17: 1.0, 18: -0.5, 19: 1.0, 20: 1.0, 21: 1.0, 22: 1.0, 23: -0.25, 24: 1.0, 25: 1.0, 26: 1.0, 27: 1.0, 28: 1.0, 29: 1.0, 30: 1.0, 31: 1.0, 32: -1.5, 33: 1.0, 34: 1.0, 35: 1.0, 36: 1.0, 37: 0.75, 38: 1.0, 39: 1.0, 40: 1.0, 41: -0.5, 42: 1.0, 43: 1.0, 44: 1.0, 45: -0.5, 46: 1.0, 47: 1.0, 48: -1.0, 49: 1.0, 50: 1.0, 51: 1.0, 53: 1.0, 54: 1.0, 55: 0.75, 56: 1.0, 57: 1.0, 58: 1.0, 59: 1.0, 60: 0.75, 61: 1.0, 62: 0.75, 63: 1.0}

//--- printed.mlir
#map = affine_map<(d0) -> (d0)>
"builtin.module"() <{sym_name = "jit_keep_least"}> ({
  "func.func"() <{function_type = (tensor<24xi32>, tensor<24xi32>, tensor<24xf32>) -> tensor<8x8xf32>, sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg0: tensor<24xi32>, %arg1: tensor<24xi32>, %arg2: tensor<24xf32>):
    %0 = "arith.constant"() <{value = 8 : i32}> : () -> i32
    %1 = "arith.constant"() <{value = 0 : i32}> : () -> i32
    %2 = "arith.constant"() <{value = dense<1.000000e+00> : tensor<8x8xf32>}> : () -> tensor<8x8xf32>
    %3 = "tensor.empty"() : () -> tensor<24xi1>
    %4 = "linalg.generic"(%arg0, %3) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg19: i32, %arg20: i1):
      %27 = "arith.cmpi"(%arg19, %1) <{predicate = 2 : i64}> : (i32, i32) -> i1
      "linalg.yield"(%27) : (i1) -> ()
    }) : (tensor<24xi32>, tensor<24xi1>) -> tensor<24xi1>
    %5 = "tensor.empty"() : () -> tensor<24xi32>
    %6 = "linalg.generic"(%arg0, %5) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg17: i32, %arg18: i32):
      %26 = "arith.addi"(%arg17, %0) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%26) : (i32) -> ()
    }) : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %7 = "tensor.empty"() : () -> tensor<24xi32>
    %8 = "linalg.generic"(%4, %6, %arg0, %7) <{indexing_maps = [#map, #map, #map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg13: i1, %arg14: i32, %arg15: i32, %arg16: i32):
      %25 = "arith.select"(%arg13, %arg14, %arg15) : (i1, i32, i32) -> i32
      "linalg.yield"(%25) : (i32) -> ()
    }) : (tensor<24xi1>, tensor<24xi32>, tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %9 = "tensor.empty"() : () -> tensor<24xi1>
    %10 = "linalg.generic"(%arg1, %9) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg11: i32, %arg12: i1):
      %24 = "arith.cmpi"(%arg11, %1) <{predicate = 2 : i64}> : (i32, i32) -> i1
      "linalg.yield"(%24) : (i1) -> ()
    }) : (tensor<24xi32>, tensor<24xi1>) -> tensor<24xi1>
    %11 = "tensor.empty"() : () -> tensor<24xi32>
    %12 = "linalg.generic"(%arg1, %11) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg9: i32, %arg10: i32):
      %23 = "arith.addi"(%arg9, %0) <{overflowFlags = #arith.overflow<none>}> : (i32, i32) -> i32
      "linalg.yield"(%23) : (i32) -> ()
    }) : (tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %13 = "tensor.empty"() : () -> tensor<24xi32>
    %14 = "linalg.generic"(%10, %12, %arg1, %13) <{indexing_maps = [#map, #map, #map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 3, 1>}> ({
    ^bb0(%arg5: i1, %arg6: i32, %arg7: i32, %arg8: i32):
      %22 = "arith.select"(%arg5, %arg6, %arg7) : (i1, i32, i32) -> i32
      "linalg.yield"(%22) : (i32) -> ()
    }) : (tensor<24xi1>, tensor<24xi32>, tensor<24xi32>, tensor<24xi32>) -> tensor<24xi32>
    %15 = "tensor.expand_shape"(%8) <{reassociation = [[0, 1]], static_output_shape = array<i64: 24, 1>}> : (tensor<24xi32>) -> tensor<24x1xi32>
    %16 = "tensor.expand_shape"(%14) <{reassociation = [[0, 1]], static_output_shape = array<i64: 24, 1>}> : (tensor<24xi32>) -> tensor<24x1xi32>
    %17 = "tensor.empty"() : () -> tensor<24x2xi32>
    %18 = "tensor.insert_slice"(%15, %17) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, static_offsets = array<i64: 0, 0>, static_sizes = array<i64: 24, 1>, static_strides = array<i64: 1, 1>}> : (tensor<24x1xi32>, tensor<24x2xi32>) -> tensor<24x2xi32>
    %19 = "tensor.insert_slice"(%16, %18) <{operandSegmentSizes = array<i32: 1, 1, 0, 0, 0>, static_offsets = array<i64: 0, 1>, static_sizes = array<i64: 24, 1>, static_strides = array<i64: 1, 1>}> : (tensor<24x1xi32>, tensor<24x2xi32>) -> tensor<24x2xi32>
    %20 = "iree_linalg_ext.scatter"(%arg2, %19, %2) <{dimension_map = array<i64: 0, 1>, unique_indices = false}> ({
    ^bb0(%arg3: f32, %arg4: f32):
      %21 = "arith.minimumf"(%arg4, %arg3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "iree_linalg_ext.yield"(%21) : (f32) -> ()
    }) : (tensor<24xf32>, tensor<24x2xi32>, tensor<8x8xf32>) -> tensor<8x8xf32>
    "func.return"(%20) : (tensor<8x8xf32>) -> ()
  }) : () -> ()
}) : () -> ()
