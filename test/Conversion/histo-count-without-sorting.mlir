// RUN: histo-opt %s --histo-generalize --histo-configure=chip=sm_90 --histo-count-without-sorting | FileCheck %s

// CHECK-LABEL: func @counts
// CHECK-NOT:   sort
// CHECK:       histo.generic overwrite
// CHECK-NOT:   {{sort|scan}}
// CHECK:       return
func.func @counts(%ids: memref<?xi32>, %counts: memref<1000xi32>) {
  %bins = arith.constant 1000 : index
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) counts(%counts : memref<1000xi32>)
  return
}

// CHECK-LABEL: func @offsets
// CHECK-NOT:   sort
// CHECK:       histo.generic overwrite
// CHECK:       histo.generic_scan
func.func @offsets(%ids: memref<?xi32>, %offsets: memref<1001xi32>) {
  %bins = arith.constant 1000 : index
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) offsets(%offsets : memref<1001xi32>)
  return
}

// CHECK-LABEL: func @order
// CHECK:       histo.generic_sort
func.func @order(%ids: memref<?xi32>, %bins: index, %order: memref<?xi32>) {
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) order(%order : memref<?xi32>)
  return
}
