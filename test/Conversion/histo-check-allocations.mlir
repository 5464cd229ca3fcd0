// RUN: histo-opt %s --histo-generalize --histo-check-allocations | FileCheck %s

// A failed allocation fails the call, and the ops that would use it are skipped.
// CHECK-LABEL: func @temporary
// CHECK:         %[[COUNTS:.*]] = memref.alloc
// CHECK:         memref.extract_aligned_pointer_as_index %[[COUNTS]]
// CHECK:         histo.fail out_of_memory
// CHECK:         %[[FAILED:.*]] = histo.has_failed
// CHECK-NEXT:    scf.if %[[FAILED]]
// CHECK-NEXT:    } else {
// CHECK-NEXT:      histo.generic
func.func @temporary(%ids: memref<?xi32>, %bins: index) {
  %counts = memref.alloc(%bins) : memref<?xi32>
  histo.bincount overwrite ins(%ids : memref<?xi32>) outs(%counts : memref<?xi32>)
  return
}

// CHECK-LABEL: func @no_histo_op
// CHECK-NOT:     histo.
func.func @no_histo_op(%size: index) -> memref<?xi32> {
  %array = memref.alloc(%size) : memref<?xi32>
  return %array : memref<?xi32>
}
