// RUN: %{emit} --plan=tier=shared_rows | FileCheck %s

// Rows are summed in f64 in shared memory, and reach the output only at the end.
// CHECK-LABEL: gpu.func @histo_f_shared_rows_plain
// CHECK:       gpu.barrier
// CHECK:       histo.atomic_swap block {{.*}} : memref<?xf64, #gpu.address_space<workgroup>>
// CHECK-NOT:   device
// CHECK:       gpu.barrier
// CHECK:       histo.atomic_add device {{.*}} : memref<?xf32
// CHECK-LABEL: func.func @f
// CHECK:       histo.resident_blocks
// CHECK:       histo.fail unsupported "{{.*}}there are more than 12288 elements in the output"
func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %out: memref<?x?xf32>) {
  histo.segment add overwrite ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>)
      outs(%out : memref<?x?xf32>)
  return
}
