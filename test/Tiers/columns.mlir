// RUN: %{emit} --plan=tier=shared,mapping=columns,window=8,width=4,items=4,launch=single_block \
// RUN:   | FileCheck %s
// RUN: histo-compile %s --chip=sm_90 --explain -o %t 2>&1 | FileCheck %s --check-prefix=WHY
// WHY: a load reads several narrow samples, if the rows are aligned

// One load reads four columns. Few lanes share a column, so a maximum is not
// read first.
// CHECK-LABEL:   gpu.func @histo_f_shared_single_block
// CHECK:         histo.wide_load {{.*}}vector<1xi32>
// CHECK-NOT:     histo.atomic_load
// CHECK-COUNT-4: histo.atomic_max block
// CHECK-NOT:     histo.atomic
// CHECK:         gpu.return
func.func @f(%x: memref<?x28xi8>, %w: memref<?xi32>, %out: memref<28x256xi32>) {
  %true = arith.constant true
  histo.generic overwrite maps [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>]
      groups [#histo.group<(i, j) -> (j), max>]
      ins(%x, %w : memref<?x28xi8>, memref<?xi32>) outs(%out : memref<28x256xi32>) {
  ^bb0(%id: i8, %weight: i32):
    %bin = arith.index_castui %id : i8 to index
    histo.yield bin[%bin] if %true with(%weight : i32)
  }
  return
}
