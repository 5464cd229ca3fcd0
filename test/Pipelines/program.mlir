// One pipeline does all that the programs do, for a GPU and for the CPU.

// RUN: histo-opt %s --histo-program='chip=sm_90 function=count' | FileCheck %s --check-prefixes=CHECK,GPU
// RUN: histo-opt %s --histo-program=function=count | FileCheck %s --check-prefixes=CHECK,CPU

// CHECK-NOT: @doubled
// CHECK:     llvm.func @count(
// GPU:         llvm.call @histoLaunch
// CPU:         llvm.call @histoRunTasks
func.func @doubled(%ids: tensor<?xi32>) -> tensor<?xi32> {
  %0 = arith.addi %ids, %ids : tensor<?xi32>
  return %0 : tensor<?xi32>
}

func.func @count(%ids: tensor<?xi32>, %init: tensor<8xi32>) -> tensor<8xi32> {
  %0 = call @doubled(%ids) : (tensor<?xi32>) -> tensor<?xi32>
  %1 = histo.bincount ins(%0 : tensor<?xi32>) outs(%init : tensor<8xi32>) -> tensor<8xi32>
  return %1 : tensor<8xi32>
}
