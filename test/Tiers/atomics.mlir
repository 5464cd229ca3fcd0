// RUN: %{emit} --plan=tier=atomics,spill=wide | FileCheck %s

// A bin claims a slot of the cache, or else goes to the copy of the output in f64.
// CHECK-LABEL: gpu.func @histo_f_clear
// CHECK-LABEL: gpu.func @histo_f_atomics_plain
// CHECK:       histo.atomic_cas block
// CHECK:       histo.atomic_add device {{.*}} : memref<?xf64>
// CHECK-LABEL: gpu.func @histo_f_merge
// CHECK:       arith.truncf {{.*}} : f64 to f32
func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %out: memref<?x?xf32>) {
  histo.segment add overwrite ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>)
      outs(%out : memref<?x?xf32>)
  return
}
