// RUN: %{emit} --plan=tier=gather,mapping=rows,width=4,tiles=small | FileCheck %s

// The sort loads the ids.
// CHECK-LABEL:   gpu.func @histo_f_count_digits
// CHECK:         memref.load {{.*}}xi16

// The lookups of all four rows come before the first store, so that they are in
// flight together.
// CHECK-LABEL:   gpu.func @histo_f_gather
// CHECK-NOT:     vector.store
// CHECK-COUNT-4: memref.load {{.*}}xf16
// CHECK-NOT:     memref.load {{.*}}xf16
// CHECK:         gpu.return
func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi16>, %scales: memref<65536xf16>,
             %out: memref<?x?xf32>) {
  histo.generic overwrite maps [affine_map<(r, c) -> (r, c)>, affine_map<(r, c) -> (r)>]
      groups [#histo.group<(r, c) -> (c), add, row_dims = 1>]
      ins(%rows, %ids : memref<?x?xf32>, memref<?xi16>) params(%scales : memref<65536xf16>)
      outs(%out : memref<?x?xf32>) {
  ^bb0(%element: f32, %id: i16, %table: memref<65536xf16>):
    %bin = arith.index_castui %id : i16 to index
    %scale = memref.load %table[%bin] : memref<65536xf16>
    %wide = arith.extf %scale : f16 to f32
    %scaled = arith.mulf %element, %wide : f32
    %always = arith.constant true
    histo.yield bin[%bin] if %always with(%scaled : f32)
  }
  return
}
