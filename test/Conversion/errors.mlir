// RUN: split-file %s %t
// RUN: not histo-opt %t/tensors.mlir --histo-to-loops 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: not histo-opt %t/tensors.mlir --histo-generalize --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=TENSORS
// RUN: not histo-opt %t/tensors.mlir --histo-front --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not histo-opt %t/tensors.mlir --histo-front --histo-configure=chip=sm_90 --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=PLAN
// RUN: not histo-opt %t/tensors.mlir --histo-front --histo-configure=chip=sm_90 --histo-select-tier --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=FIELD
// RUN: not histo-opt %t/clash.mlir --histo-to-runtime 2>&1 | FileCheck %s --check-prefix=CLASH
// RUN: not histo-opt %t/indirect.mlir --histo-to-runtime 2>&1 | FileCheck %s --check-prefix=INDIRECT

// NAMED: is a named op; run --histo-generalize first
// TENSORS: is on tensors; bufferize it first
// TARGET: the module names no chip
// PLAN: has no plan; run the histo-select passes first
// FIELD: has a plan without 'threads'
// CLASH: 'histoFail' is a function of histo's runtime; rename this
// INDIRECT: a function that runs a histogram can only be used by a func.call

//--- tensors.mlir
func.func @f(%x: tensor<?xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
//--- clash.mlir
func.func @histoFail() {
  histo.fail unsupported "no"
  return
}
//--- indirect.mlir
func.func @f() {
  histo.fail unsupported "no"
  %self = constant @f : () -> ()
  return
}
