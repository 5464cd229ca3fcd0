// RUN: %{emit} --plan=tier=shared,launch=single_block | FileCheck %s
// RUN: histo-compile %s --chip=sm_90 --explain -o %t 2>&1 | FileCheck %s --check-prefix=WHY
// WHY: hold thread: integers for one bin take turns
// WHY: lookups: a warp's scattered loads

// The samples read the block's copy of the table, or else the table. Integer
// sums need no merging across the warp.
// CHECK-LABEL: gpu.func @histo_f_shared_single_block
// CHECK:       memref.memory_space_cast
// CHECK:       %[[EITHER:.*]] = arith.select {{.*}} : memref<?xi32>
// CHECK-NOT:   histo.warp_match
// CHECK:       memref.load %[[EITHER]]
// CHECK-NOT:   histo.warp_match
// CHECK:       histo.atomic_add block
func.func @f(%x: memref<?xi32>, %table: memref<?xi32>, %out: memref<4000xi32>) {
  %true = arith.constant true
  histo.generic overwrite maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : memref<?xi32>) params(%table : memref<?xi32>) outs(%out : memref<4000xi32>) {
  ^bb0(%id: i32, %entries: memref<?xi32>):
    %bin = arith.index_cast %id : i32 to index
    %weight = memref.load %entries[%bin] : memref<?xi32>
    histo.yield bin[%bin] if %true with(%weight : i32)
  }
  return
}
