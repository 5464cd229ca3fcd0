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
  "func.func"() <{function_type = (memref<24xi64>) -> memref<24xi64>, sym_name = "main"}> ({
  ^bb0(%arg0: memref<24xi64>):
    %0 = "arith.constant"() <{value = 24 : index}> : () -> index
    %1 = "arith.constant"() <{value = 1 : index}> : () -> index
    %2 = "arith.constant"() <{value = 0 : index}> : () -> index
    %3 = "arith.constant"() <{value = 1 : i64}> : () -> i64
    %4 = "arith.constant"() <{value = 0 : i64}> : () -> i64
    %5 = "arith.constant"() <{value = -9223372036854775808 : i64}> : () -> i64
    %6 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i64>
    "linalg.fill"(%5, %6) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg8: i64, %arg9: i64):
      "linalg.yield"(%arg8) : (i64) -> ()
    }) : (i64, memref<i64>) -> ()
    %7 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<i64>
    "memref.copy"(%6, %7) : (memref<i64>, memref<i64>) -> ()
    "linalg.generic"(%arg0, %7) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg6: i64, %arg7: i64):
      %25 = "arith.maxsi"(%arg6, %arg7) : (i64, i64) -> i64
      "linalg.yield"(%25) : (i64) -> ()
    }) : (memref<24xi64>, memref<i64>) -> ()
    %8 = "memref.load"(%7) <{invariant = false, nontemporal = false}> : (memref<i64>) -> i64
    %9 = "memref.expand_shape"(%arg0) <{reassociation = [[0, 1]], static_output_shape = array<i64: 24, 1>}> : (memref<24xi64>) -> memref<24x1xi64>
    %10 = "arith.addi"(%8, %3) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
    %11 = "arith.maxsi"(%10, %4) : (i64, i64) -> i64
    %12 = "arith.index_cast"(%11) : (i64) -> index
    %13 = "memref.alloc"(%12) <{alignment = 64 : i64, operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xi64>
    "linalg.fill"(%4, %13) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg4: i64, %arg5: i64):
      "linalg.yield"(%arg4) : (i64) -> ()
    }) : (i64, memref<?xi64>) -> ()
    %14 = "memref.alloc"(%12) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xi64>
    "memref.copy"(%13, %14) : (memref<?xi64>, memref<?xi64>) -> ()
    "scf.for"(%2, %0, %1) ({
    ^bb0(%arg3: index):
      %21 = "memref.load"(%9, %arg3, %2) <{invariant = false, nontemporal = false}> : (memref<24x1xi64>, index, index) -> i64
      %22 = "arith.index_cast"(%21) : (i64) -> index
      %23 = "memref.load"(%14, %22) <{invariant = false, nontemporal = false}> : (memref<?xi64>, index) -> i64
      %24 = "arith.addi"(%23, %3) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      "memref.store"(%24, %14, %22) <{nontemporal = false}> : (i64, memref<?xi64>, index) -> ()
      "scf.yield"() : () -> ()
    }) : (index, index, index) -> ()
    %15 = "memref.alloc"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> memref<24xi64>
    "linalg.generic"(%arg0, %15) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg1: i64, %arg2: i64):
      %16 = "arith.cmpi"(%arg1, %4) <{predicate = 2 : i64}> : (i64, i64) -> i1
      %17 = "arith.addi"(%arg1, %11) <{overflowFlags = #arith.overflow<none>}> : (i64, i64) -> i64
      %18 = "arith.select"(%16, %17, %arg1) : (i1, i64, i64) -> i64
      %19 = "arith.index_cast"(%18) : (i64) -> index
      %20 = "memref.load"(%14, %19) <{invariant = false, nontemporal = false}> : (memref<?xi64>, index) -> i64
      "linalg.yield"(%20) : (i64) -> ()
    }) : (memref<24xi64>, memref<24xi64>) -> ()
    "func.return"(%15) : (memref<24xi64>) -> ()
  }) : () -> ()
}) : () -> ()
