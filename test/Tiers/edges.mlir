// RUN: %{emit} --plan=tier=cached,launch=plain,fill=100,edges=scratch | FileCheck %s --check-prefix=SCRATCH
// RUN: %{emit} --plan=tier=sliced,launch=plain,fill=100,edges=slice,slice=1000 \
// RUN:   | FileCheck %s --check-prefix=SLICE --implicit-check-not=acquire_scratch

// Two small kernels fill one table, before the tier's own.
// SCRATCH: gpu.func @histo_f_measure_edges
// SCRATCH: gpu.func @histo_f_index_edges
// SCRATCH: gpu.func @histo_f_cached
// SCRATCH: histo.acquire_scratch

// A block copies the edges of its slice, and has cells of 16 bits over them.
// SLICE-LABEL: gpu.func @histo_f_sliced
// SLICE:       memref.store {{.*}}xf64, #gpu.address_space<workgroup>>
// SLICE:       memref.store {{.*}}xi16, #gpu.address_space<workgroup>>
// SLICE:       histo.atomic_add block %c1_i32
func.func @f(%x: memref<?xf64>, %edges: memref<100001xf64>, %out: memref<100000xi32>) {
  histo.range ins(%x : memref<?xf64>) edges(%edges : memref<100001xf64>) outs(%out : memref<100000xi32>)
  return
}
