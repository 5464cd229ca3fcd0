// Routing in a mixture of experts: each token has chosen some of 8 experts. The order
// lists the choices expert by expert, padded to whole tiles of 2 for a grouped matmul,
// and the position says where each choice's result will be. An id of -1 marks padding.

!choices = tensor<?x?xi64>

func.func @dispatch(%experts: !choices) -> (tensor<9xi32>, tensor<?xi32>, tensor<?x?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tile = arith.constant 2 : index
  %bins = arith.constant 8 : index
  %tokens = tensor.dim %experts, %c0 : !choices
  %each = tensor.dim %experts, %c1 : !choices
  %choices = arith.muli %tokens, %each : index
  %places = arith.addi %choices, %bins : index
  %a = tensor.empty() : tensor<9xi32>
  %b = tensor.empty(%places) : tensor<?xi32>
  %c = tensor.empty(%tokens, %each) : tensor<?x?xi32>
  %offsets, %order, %position = histo.sort_by_bin ins(%experts : !choices) bins(%bins) align(%tile)
      offsets(%a : tensor<9xi32>) order(%b : tensor<?xi32>) position(%c : tensor<?x?xi32>)
      -> tensor<9xi32>, tensor<?xi32>, tensor<?x?xi32>
  return %offsets, %order, %position : tensor<9xi32>, tensor<?xi32>, tensor<?x?xi32>
}

// RUN: histo-run %s --input=2x2xi64=7,0,7,-1 --output %t.0.npy --output %t.1.npy --output %t.2.npy
// RUN: %npy show %t.2.npy | FileCheck %s
// CHECK: int32 (2, 2) {0: 2, 2: 3, 3: -1}
