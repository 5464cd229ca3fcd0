// Printed by torch-mlir 20261001; see Inputs/generate.py.
//
// RUN: split-file %s %t
// RUN: %npy save %t/0.npy int64 6 5 4 2 2 0 0 0 1 6 5 7 4 4 7 5 5 4 4 7 2 6 5 0
// RUN: %npy save %t/1.npy float32 -1.0 0.5 1.0 -0.5 -0.25 2.0 1.25 2.0 -0.5 0.75 2.0 0.75 1.5 0.75 0.75 -0.5 1.5 -1.5 0.25 1.0 1.5 0.0 -0.5 -0.75
// RUN: histo-opt --allow-unregistered-dialect --histo-raise=reassociate %t/printed.mlir -o %t/raised.mlir
// RUN: FileCheck %s --check-prefix=RAISED --implicit-check-not=.scatter --implicit-check-not=scf.for < %t/raised.mlir
// RUN: histo-run %t/raised.mlir --device=cpu --input %t/0.npy --input %t/1.npy --output %t/out.npy
// RUN: %npy show %t/out.npy | FileCheck %s
// RAISED: histo.generic
// CHECK: float32 (8,) {0: 4.5, 1: -0.5, 2: 0.75, 4: 2.0, 5: 3.0, 6: -0.25, 7: 2.5}

//--- printed.mlir
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<24xi64>, tensor<24xf32>) -> tensor<8xf32>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<24xi64>, %arg1: tensor<24xf32>):
    %0 = "arith.constant"() <{value = dense<0.000000e+00> : tensor<8xf32>}> : () -> tensor<8xf32>
    %1 = "tensor.expand_shape"(%arg0) <{reassociation = [[0, 1]], static_output_shape = array<i64: 24, 1>}> : (tensor<24xi64>) -> tensor<24x1xi64>
    %2 = "tensor.expand_shape"(%arg1) <{reassociation = [[0, 1]], static_output_shape = array<i64: 24, 1>}> : (tensor<24xf32>) -> tensor<24x1xf32>
    %3 = "tm_tensor.scatter"(%2, %1, %0) <{dimension_map = array<i64: 0>, operandSegmentSizes = array<i32: 2, 1>, unique_indices = false}> ({
    ^bb0(%arg2: f32, %arg3: f32):
      %4 = "arith.addf"(%arg3, %arg2) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "tm_tensor.yield"(%4) : (f32) -> ()
    }) : (tensor<24x1xf32>, tensor<24x1xi64>, tensor<8xf32>) -> tensor<8xf32>
    "func.return"(%3) : (tensor<8xf32>) -> ()
  }) : () -> ()
}) : () -> ()
