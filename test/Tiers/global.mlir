// RUN: %{emit} --plan=tier=global,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=global %{simulate}

// Nothing is added before the grid has cleared the output.
// CHECK-LABEL:   gpu.func @histo_f_global_cooperative
// CHECK-NOT:     gpu.dynamic_shared_memory
// CHECK-NOT:     histo.atomic
// CHECK:         histo.grid_sync after
// CHECK-COUNT-9: histo.atomic_add device %c1_i32
// CHECK-NOT:     histo.atomic
// CHECK:         shared(%c0)
// CHECK-NOT:     histo.acquire_scratch
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
