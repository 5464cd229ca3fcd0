// RUN: %{emit} --plan=tier=packed,launch=cooperative,items=8,bits=8 | FileCheck %s
// RUN: env HISTO_TIER=packed %{simulate}

// Carries go to the output, so it is cleared first. A tile's adds are all in
// flight before the first carry credits its bin and debits the next.
// CHECK-LABEL:   gpu.func @histo_f_packed_cooperative
// CHECK-NOT:     histo.atomic
// CHECK:         histo.grid_sync after
// CHECK-COUNT-8: histo.atomic_fetch_add block
// CHECK:         scf.while
// CHECK:         histo.atomic_add device %c256_i32
// CHECK:         histo.atomic_add device %c-1_i32
// CHECK:         gpu.barrier
// CHECK:         histo.atomic_add device
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
