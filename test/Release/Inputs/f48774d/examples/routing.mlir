// The load on each of 64 experts in each layer of a mixture of experts: how many
// tokens chose it, and the sum of their gates. Both come from one pass. An id of
// -1 marks padding.

!ids = tensor<?x?xi64>
!gates = tensor<?x?xf32>

func.func @routing(%experts: !ids, %gates: !gates) -> (tensor<?x64xi32>, tensor<?x64xf32>) {
  %c0 = arith.constant 0 : index
  %layers = tensor.dim %experts, %c0 : !ids
  %counts = tensor.empty(%layers) : tensor<?x64xi32>
  %sums = tensor.empty(%layers) : tensor<?x64xf32>
  %tokens = histo.bincount overwrite ins(%experts : !ids) axes [1]
      outs(%counts : tensor<?x64xi32>) -> tensor<?x64xi32>
  %load = histo.bincount overwrite ins(%experts : !ids) weights(%gates : !gates) axes [1]
      outs(%sums : tensor<?x64xf32>) -> tensor<?x64xf32>
  return %tokens, %load : tensor<?x64xi32>, tensor<?x64xf32>
}

// RUN: %npy matrix %t.ids.npy int64 3,3,63 0,-1,-1
// RUN: %npy matrix %t.gates.npy float32 0.5,0.25,1 2,9,9
// RUN: histo-run %s --input %t.ids.npy --input %t.gates.npy --output %t.n.npy --output %t.load.npy
// RUN: %npy show %t.n.npy | FileCheck %s --check-prefix=TOKENS
// RUN: %npy show %t.load.npy | FileCheck %s --check-prefix=LOAD
// TOKENS: int32 (2, 64) {3: 2, 63: 1, 64: 1}
// LOAD: float32 (2, 64) {3: 0.75, 63: 1.0, 64: 2.0}

// RUN: histo-opt %s --histo-front | grep -c histo.generic | FileCheck %s --check-prefix=PASSES
// PASSES: {{^1$}}
