// DEFINE: %{plan} = --histo-generalize --histo-select-tier=explain=false \
// DEFINE:   --histo-select-tiling=explain=false --histo-select-cache
// RUN: histo-opt %s --histo-configure=chip=sm_90 %{plan} 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t
// RUN: histo-opt %s --histo-configure=chip=sm_86 %{plan} 2>&1 | FileCheck %s --check-prefix=SMALL

// CHECK-LABEL: func @replicas
// CHECK: replicas = 1, max_samples = 2097152}, {{{.*}} replicas = 32}>
// CHECK: replicas = 1}>
// WHY: remark: 1 replica: up to 2097152 samples
// WHY: remark: 32 replicas: bytes outrun one copy
// WHY: remark: 1 replica: wide samples
func.func @replicas(%bytes: memref<?xui8>, %ids: memref<?xi32>, %out: memref<256xi32>) {
  histo.bincount ins(%bytes : memref<?xui8>) outs(%out : memref<256xi32>)
  histo.bincount ins(%ids : memref<?xi32>) outs(%out : memref<256xi32>)
  return
}

// The slots are sized together with the replicas and the occupancy.
// CHECK-LABEL: func @cache
// CHECK: aggregate = run, cache = cuckoo, follow = 32768, replicas = 1, slots = 16384, spill = output}
// CHECK: aggregate = run, cache = single, follow = 16384, replicas = 4, slots = 4096, spill = output}
// CHECK: blocks_per_sm = 1, aggregate = warp, cache = none, spill = private}
// WHY: remark: follow 32768: ids that come in order
// WHY: remark: cache cuckoo
// WHY: remark: 16384 slots: the most that fit
// SMALL: remark: 8192 slots
func.func @cache(%x: memref<?xi32>, %out: memref<100000xi32>) {
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<100000xi32>)
      plan #histo.plan<{tier = cached}>
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<100000xi32>)
      plan #histo.plan<{cache = single, replicas = 4, blocks_per_sm = 2}>
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<100000xi32>)
      plan #histo.plan<{cache = none, aggregate = warp, spill = private}>
  return
}

// CHECK-LABEL: func @edges
// CHECK: cells = 3200, edges = shared, replicas = 1}
// CHECK: {tier = sliced, {{[^}]*}} edges = slice, slice = 10000,
// CHECK: {tier = exchange, {{[^}]*}} edges = scratch,
// CHECK-SAME: {tier = global, {{[^}]*}} edges = global}>
// WHY: remark: edges shared, 3200 cells
// WHY: remark: edges slice: a block needs only those of its own bins
// WHY: remark: edges scratch, 1025 cells: one load then places most samples
// WHY: remark: edges global, 4096 cells: for edges that do not fit beside the counters
func.func @edges(%x: memref<?xf32>, %edges: memref<?xf32>, %few: memref<100xi32>,
                 %more: memref<20000xi32>, %many: memref<1000000xi32>) {
  histo.range ins(%x : memref<?xf32>) edges(%edges : memref<?xf32>) outs(%few : memref<100xi32>)
  histo.range ins(%x : memref<?xf32>) edges(%edges : memref<?xf32>) outs(%more : memref<20000xi32>)
  histo.range ins(%x : memref<?xf32>) edges(%edges : memref<?xf32>) outs(%many : memref<1000000xi32>)
  return
}
