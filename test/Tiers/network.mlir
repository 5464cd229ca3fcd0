// RUN: %{emit} --plan=tier=network,mapping=thread,keys=16 | FileCheck %s --check-prefix=THREAD
// RUN: %{emit} --plan=tier=network,mapping=block | FileCheck %s

// A thread sorts alone, in registers.
// THREAD-LABEL: gpu.func @histo_f_network_thread
// THREAD-NOT:   histo.warp_shuffle
// THREAD:       arith.minui
// THREAD-NOT:   histo.warp_shuffle
// THREAD:       gpu.return

// The threads of a group exchange keys. It takes no scratch memory.
// CHECK-LABEL: gpu.func @histo_f_network_block
// CHECK:       histo.warp_shuffle
// CHECK-LABEL: func.func @f
// CHECK-NOT:   histo.acquire_scratch
func.func @f(%x: memref<?x?xf32>, %q: memref<?xf64>, %out: memref<?x?xf32>) {
  histo.quantile lower ins(%x : memref<?x?xf32>) axes [1] at(%q : memref<?xf64>) outs(%out : memref<?x?xf32>)
  return
}
