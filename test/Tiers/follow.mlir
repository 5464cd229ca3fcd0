// RUN: %{emit} --plan=tier=exchange,launch=cooperative,follow=1024 | FileCheck %s

// The outputs are clear before a window flushes into them. A round adds in the
// window; then the blocks agree on what is left, and the tier takes that.
// CHECK-LABEL: gpu.func @histo_f_exchange_cooperative
// CHECK:       histo.grid_sync
// CHECK:       histo.atomic_swap block
// CHECK:       histo.atomic_load device
// CHECK:       histo.atomic_add block %c1_i32
// CHECK:       histo.atomic_add device
// CHECK:       histo.grid_sync
// CHECK:       histo.atomic_fetch_add block
// CHECK:       histo.signal
func.func @f(%x: memref<?xi32>, %out: memref<100000xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<100000xi32>)
  return
}
