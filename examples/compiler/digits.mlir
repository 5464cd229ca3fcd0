// The last digits of the squares of 0 to 999. It has no histo op: the loop is
// raised to one, which takes in the second linalg op and the fill.

#each = affine_map<(i) -> (i)>

func.func @digits() -> tensor<10xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 1000 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %room = tensor.empty() : tensor<1000xi32>
  %numbers = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel"]}
      outs(%room : tensor<1000xi32>) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %number = arith.index_cast %i : index to i32
    linalg.yield %number : i32
  } -> tensor<1000xi32>
  %digits = linalg.map ins(%numbers : tensor<1000xi32>) outs(%room : tensor<1000xi32>)
    (%number: i32, %unused: i32) {
      %square = arith.muli %number, %number : i32
      %digit = arith.remui %square, %ten : i32
      linalg.yield %digit : i32
    }

  %bins = tensor.empty() : tensor<10xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%bins : tensor<10xi32>) -> tensor<10xi32>
  %counts = scf.for %i = %c0 to %size step %c1 iter_args(%before = %zeros) -> tensor<10xi32> {
    %digit = tensor.extract %digits[%i] : tensor<1000xi32>
    %bin = arith.index_cast %digit : i32 to index
    %old = tensor.extract %before[%bin] : tensor<10xi32>
    %new = arith.addi %old, %one : i32
    %after = tensor.insert %new into %before[%bin] : tensor<10xi32>
    scf.yield %after : tensor<10xi32>
  }
  return %counts : tensor<10xi32>
}

// REQUIRES: shared-mlir
// RUN: compiler-example %s | FileCheck %s
// CHECK-NOT:  linalg.{{map|fill}}
// CHECK:      histo.generic overwrite
// CHECK:        arith.remui
// CHECK-NOT:  scf.for
// CHECK:      counts: 100 200 0 0 200 100 200 0 0 200
