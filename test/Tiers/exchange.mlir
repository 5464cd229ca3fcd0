// RUN: %{emit} --plan=tier=exchange,launch=cooperative,items=8 | FileCheck %s
// RUN: env HISTO_TIER=exchange %{simulate}

// A round files its keys, with the cache for overflow. It awaits the round before
// and loads that, sends its own files and signals, and counts what it loaded.
// CHECK-LABEL:   gpu.func @histo_f_exchange_cooperative
// CHECK:         histo.grid_sync
// CHECK-COUNT-8: histo.atomic_fetch_add block
// CHECK:         histo.atomic_cas block
// CHECK:         histo.await
// CHECK:         gpu.barrier
// CHECK:         memref.load {{.*}} : memref<?xvector<4xi32>>
// CHECK:         memref.store {{.*}} : memref<?xvector<4xi32>>
// CHECK:         gpu.barrier
// CHECK:         histo.signal
// CHECK-COUNT-8: histo.atomic_add block %c1_i32
// CHECK:         histo.await
// CHECK-NOT:     histo.grid_sync
// CHECK:         histo.atomic_add device
// CHECK-LABEL:   func @f
// CHECK:         histo.acquire_scratch
func.func @f(%x: memref<?xi16>, %out: memref<4xi32>) {
  histo.bincount overwrite ins(%x : memref<?xi16>) outs(%out : memref<4xi32>)
  return
}
