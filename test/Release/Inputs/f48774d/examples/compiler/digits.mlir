// The last digits of squares, and twice the count of each. It has no histo op: the
// loop is raised to one, between two kernels of the host compiler.

func.func @digits(%numbers: tensor<1048576xi32>) -> (tensor<1048576xi32>, tensor<10xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.constant 1048576 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %room = tensor.empty() : tensor<1048576xi32>
  %digits = linalg.map ins(%numbers : tensor<1048576xi32>) outs(%room : tensor<1048576xi32>)
    (%number: i32, %unused: i32) {
      %square = arith.muli %number, %number : i32
      %digit = arith.remui %square, %ten : i32
      linalg.yield %digit : i32
    }

  %bins = tensor.empty() : tensor<10xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%bins : tensor<10xi32>) -> tensor<10xi32>
  %counts = scf.for %i = %c0 to %size step %c1 iter_args(%before = %zeros) -> tensor<10xi32> {
    %digit = tensor.extract %digits[%i] : tensor<1048576xi32>
    %bin = arith.index_cast %digit : i32 to index
    %old = tensor.extract %before[%bin] : tensor<10xi32>
    %new = arith.addi %old, %one : i32
    %after = tensor.insert %new into %before[%bin] : tensor<10xi32>
    scf.yield %after : tensor<10xi32>
  }

  %twice = arith.addi %counts, %counts : tensor<10xi32>
  return %digits, %twice : tensor<1048576xi32>, tensor<10xi32>
}

// The three launch on one stream, with no wait between them.
// REQUIRES: shared-mlir
// RUN: compiler-example %s %t.o | FileCheck %s
// CHECK:      %[[FIRST:.*]] = gpu.launch_func async
// CHECK-NOT:  gpu.wait
// CHECK:      %[[STREAM:.*]] = builtin.unrealized_conversion_cast %[[FIRST]]
// CHECK:      llvm.call @histoSwapStream(%{{.*}}, %[[STREAM]])
// CHECK-NOT:  gpu.wait
// CHECK:      llvm.call @histoLaunch
// CHECK-NOT:  gpu.wait
// CHECK:      gpu.launch_func async [%[[FIRST]]]
// RUN: %if gpu && nvcc %{ compiler-example-runner | FileCheck %s --check-prefix=RIGHT %}
// RIGHT: 1000 of 1000 runs are right
