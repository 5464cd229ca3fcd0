// RUN: split-file %s %t
// RUN: not histo-opt %t/tensors.mlir --histo-to-loops 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: not histo-opt %t/tensors.mlir --histo-generalize --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=TENSORS
// RUN: not histo-opt %t/tensors.mlir --histo-front --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not histo-opt %t/tensors.mlir --histo-front --histo-configure=chip=sm_90 --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=PLAN
// RUN: not histo-opt %t/tensors.mlir --histo-front --histo-configure=chip=sm_90 --histo-select-tier --histo-to-gpu 2>&1 | FileCheck %s --check-prefix=FIELD
// RUN: not histo-opt %t/sums.mlir --histo-lower-to-nvvm=chip=sm_90 2>&1 | FileCheck %s --check-prefix=SUMS
// RUN: not histo-opt %t/clash.mlir --histo-to-runtime 2>&1 | FileCheck %s --check-prefix=CLASH
// RUN: not histo-opt %t/indirect.mlir --histo-to-runtime 2>&1 | FileCheck %s --check-prefix=INDIRECT

// NAMED: is a named op; run --histo-generalize first
// TENSORS: is on tensors; bufferize it first
// TARGET: the module names no chip
// PLAN: has no plan; run the histo-select passes first
// FIELD: has a plan without 'threads'
// SUMS: needs the same 'sums' in each variant
// CLASH: 'histoFail' is a function of histo's runtime; rename this
// INDIRECT: a function that runs a histogram can only be used by a func.call

//--- tensors.mlir
func.func @f(%x: tensor<?xi32>, %init: tensor<4xi32>) -> tensor<4xi32> {
  %0 = histo.bincount ins(%x : tensor<?xi32>) outs(%init : tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}
//--- sums.mlir
func.func @f(%x: memref<?xi32>, %w: memref<?xf32>, %out: memref<4xf32>) {
  histo.bincount ins(%x : memref<?xi32>) weights(%w : memref<?xf32>) outs(%out : memref<4xf32>)
      plan #histo.plan<{tier = shared, max_samples = 9}, {tier = global, sums = wide}>
  return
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
