// Beside the stock GPU pipeline, in either order, histo's launches are ordered.

// DEFINE: %{lower} = histo-opt --histo-lower-to-nvvm="chip=sm_90 front=false"
// DEFINE: %{finish} = mlir-opt --gpu-to-llvm --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts
// RUN: mlir-opt %s --allow-unregistered-dialect --gpu-async-region | %{lower} | %{finish} \
// RUN:   | FileCheck %s --check-prefix=SHARES --implicit-check-not=histoWait
// RUN: %{lower} %s | mlir-opt --gpu-async-region | %{finish} | FileCheck %s --check-prefix=WAITS
// REQUIRES: shared-mlir

// SHARES:     %[[STREAM:.*]] = llvm.call @mgpuStreamCreate
// SHARES-NOT: llvm.call @mgpuStream
// SHARES:     llvm.call @mgpuMemset32({{.*}}, %[[STREAM]])
// SHARES-NOT: llvm.call @mgpuStream
// SHARES:     llvm.call @histoSwapStream(%{{.*}}, %[[STREAM]])
// SHARES:     llvm.call @histoLaunch
// SHARES:     llvm.call @histoSwapStream
// SHARES-NOT: llvm.call @mgpuStream
// SHARES:     llvm.call @mgpuMemcpy({{.*}}, %[[STREAM]])

// WAITS:      llvm.call @mgpuMemset32
// WAITS:      llvm.call @mgpuStreamSynchronize
// WAITS:      llvm.call @histoLaunch
// WAITS:      llvm.call @histoWait
// WAITS:      llvm.call @mgpuMemcpy

func.func @f(%x: memref<64xi32>, %sums: memref<64xi32>, %host: memref<64xi32>, %value: i32) {
  gpu.memset %x, %value : memref<64xi32>, i32
  "histo.scan"(%x, %sums) : (memref<64xi32>, memref<64xi32>) -> ()
  gpu.memcpy %host, %sums : memref<64xi32>, memref<64xi32>
  return
}
