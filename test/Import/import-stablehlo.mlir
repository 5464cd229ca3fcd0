// RUN: rm -rf %t && split-file %s %t && cd %t

// Division and conversion never trap, and give what XLA gives.
// RUN: %npy save a.npy int32 7 -2147483648 -7 && %npy save b.npy int32 0 -1 2
// RUN: %npy save x.npy float32 nan 300 -1.5
// RUN: histo-run edges.mlir --raise --input a.npy --input b.npy --input x.npy \
// RUN:   --output q.npy --output r.npy --output c.npy
// RUN: %npy show q.npy > all && %npy show r.npy >> all && %npy show c.npy >> all
// RUN: FileCheck %s < all
// CHECK: int32 (3,) {0: -1, 1: -2147483648, 2: -3}
// CHECK: int32 (3,) {0: 7, 2: -1}
// CHECK: int8 (3,) {1: 127, 2: -1}

// Nothing verifies an unregistered op, so one that is malformed just stays.
// RUN: histo-opt malformed.mlir --allow-unregistered-dialect --histo-import-stablehlo \
// RUN:   | FileCheck %s --check-prefix=STAYS --implicit-check-not=linalg. --implicit-check-not=tensor.
// STAYS-COUNT-11: = "stablehlo.

//--- edges.mlir
!t = tensor<3xi32>
func.func @f(%a: !t, %b: !t, %x: tensor<3xf32>) -> (!t, !t, tensor<3xi8>) {
  %q = "stablehlo.divide"(%a, %b) : (!t, !t) -> !t
  %r = "stablehlo.remainder"(%a, %b) : (!t, !t) -> !t
  %c = "stablehlo.convert"(%x) : (tensor<3xf32>) -> tensor<3xi8>
  return %q, %r, %c : !t, !t, tensor<3xi8>
}

//--- malformed.mlir
!t = tensor<3xi32>
func.func @f(%a: !t, %x: tensor<3xf32>, %long: tensor<4xi32>) {
  "stablehlo.add"(%a) : (!t) -> !t
  "stablehlo.add"(%a, %x) : (!t, tensor<3xf32>) -> !t
  "stablehlo.add"(%a, %long) : (!t, tensor<4xi32>) -> !t
  "stablehlo.log"(%a) : (!t) -> !t
  "stablehlo.compare"(%a, %a) : (!t, !t) -> tensor<3xi1>
  "stablehlo.iota"() <{iota_dimension = 1}> : () -> !t
  "stablehlo.broadcast_in_dim"(%a) <{broadcast_dimensions = array<i64: 2>}> : (!t) -> !t
  "stablehlo.reshape"(%long) : (tensor<4xi32>) -> !t
  "stablehlo.slice"(%long) <{start_indices = array<i64: 2>, strides = array<i64: 1>}> : (tensor<4xi32>) -> !t
  "stablehlo.concatenate"(%a, %a) <{dimension = 0}> : (!t, !t) -> !t
  "stablehlo.reduce"(%a) : (!t) -> tensor<i32>
  return
}
