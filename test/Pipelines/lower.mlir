// RUN: histo-opt --histo-lower-to-nvvm=chip=sm_90 %s | FileCheck %s --implicit-check-not=gpu.module
// RUN: histo-opt --histo-lower-to-nvvm="chip=sm_90 embed-ptx=false" %s | FileCheck %s --check-prefix=NVVM
// RUN: histo-opt --histo-lower-to-nvvm=chip=sm_90 --plan=tier=global %s \
// RUN:   | FileCheck %s --check-prefix=FORCED --implicit-check-not=tier=shared
// RUN: histo-opt --histo-lower-to-nvvm="chip=sm_90 plan=tier=global,threads=64" %s \
// RUN:   | FileCheck %s --check-prefix=FORCED --implicit-check-not=tier=shared
// RUN: histo-opt --histo-lower-to-nvvm=chip=sm_90 --histo-host-to-llvm %s \
// RUN:   | FileCheck %s --check-prefix=LLVM --implicit-check-not=unrealized_conversion_cast
// RUN: histo-opt --histo-lower-to-loops --histo-host-to-llvm %s \
// RUN:   | FileCheck %s --check-prefix=LLVM --implicit-check-not=unrealized_conversion_cast
// RUN: not histo-opt --histo-lower-to-nvvm %s 2>&1 | FileCheck %s --check-prefix=CHIP

// CHECK: func @f(%arg0: memref<?xui8>, %arg1: index, %arg2: memref<?xi64> {histo.output, histo.result = 0 : i64}, %arg3: !llvm.ptr)
// CHECK: llvm.call @histoLaunch
// CHECK: .target sm_90
// NVVM: nvvm.kernel
// FORCED: tier=global
// LLVM: llvm.func @f.sizes(
// LLVM: llvm.func @f(
// CHIP: the module names no chip
func.func @f(%x: tensor<?xui8>, %n: index) -> tensor<?xi64> {
  %init = tensor.empty(%n) : tensor<?xi64>
  %0 = histo.bincount overwrite ins(%x : tensor<?xui8>) outs(%init : tensor<?xi64>) -> tensor<?xi64>
  return %0 : tensor<?xi64>
}
