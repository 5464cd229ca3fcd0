// DEFINE: %{plan} = histo-opt %s --histo-generalize --histo-configure=chip=sm_90
// RUN: %{plan} --histo-select-tier 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=WHY < %t
// WHY: remark: tier gather: wide rows repay a sort
// WHY: remark: tier scan: a thread scans a short row
// WHY: remark: tier block_sort: one block sorts few samples
// WHY: remark: tier grid_select: many blocks count ranges of keys

// A forced plan reaches the ops that have a tier with its fields, and no others.
// RUN: %{plan} --histo-configure=plan=tier=grid_select | FileCheck %s --check-prefix=FORCED
// FORCED-NOT: plan #
// FORCED-COUNT-5: histo.generic_quantile {{.*}} plan #histo.plan<{tier = grid_select}>
// RUN: not %{plan} --histo-configure=plan=tier=gather,slots=64 2>&1 | FileCheck %s --check-prefix=FOREIGN
// FOREIGN: tier 'gather' has no 'slots'
// RUN: not histo-compile %examples/percentiles.mlir --plan=tier=shared 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: cannot follow the plan {{.*}}: this tier is for another kind of op

// A tuning gives fields, and the size at which one tier overtakes another.
// RUN: sed 's/byte_fs = [0-9]*, \[/&<plan = <{tier=select}>, start_ns = 1000, bin_fs = 0, flat_fs = 2000, hot_fs = 0>, \
// RUN:   <plan = <{tier=grid_select, items=16}>, start_ns = 6000, bin_fs = 0, flat_fs = 1000, hot_fs = 0>,/' \
// RUN:   %S/Inputs/version1.tuning > %t.tuning
// RUN: %{plan} --histo-configure=tuning=%t.tuning --histo-select-tier --histo-select-tiling 2> %t \
// RUN:   | FileCheck %s --check-prefix=TUNED
// TUNED: {tier = select, mapping = block, {{[^}]*}} max_samples = 5000000}, {tier = grid_select, mapping = block, {{[^}]*}} items = 16,

// CHECK-LABEL: func @rows
// CHECK: plan #histo.plan<{tier = gather, mapping = rows, width = 2, launch = plain, min_points = 2097152, min_entries = 16},
// CHECK-SAME: {tier = gather, mapping = rows, launch = plain, min_points = 2097152, min_entries = 16},
// CHECK-SAME: {tier = shared, mapping = columns, window = 32, launch = plain, {{[a-z_0-9=, ]*}} min_samples_per_bin = 64, max_results = 12288},
// CHECK-SAME: {tier = shared, mapping = columns, window = 4,
// CHECK-SAME: {tier = atomics, mapping = rows, launch = plain}>
// CHECK: plan #histo.plan<{tier = shared, mapping = columns, window = 32, launch = plain, blocks_per_sm = 1, sums = wide},
// CHECK-SAME: {tier = atomics, mapping = rows, launch = plain, spill = wide, sums = wide},
// CHECK-SAME: {tier = atomics, mapping = rows, launch = plain, sums = wide}>
func.func @rows(%rows: memref<?x?xf64>, %ids: memref<?xi32>, %out: memref<?x?xf64>,
                %points: memref<9000x3xf32>, %labels: memref<9000xi32>, %centres: memref<10x3xf32>) {
  histo.segment add ins(%rows : memref<?x?xf64>) ids(%ids : memref<?xi32>) outs(%out : memref<?x?xf64>)
  histo.segment add ins(%points : memref<9000x3xf32>) ids(%labels : memref<9000xi32>) outs(%centres : memref<10x3xf32>)
  return
}

// CHECK-LABEL: func @scan
// CHECK: plan #histo.plan<{tier = scan, mapping = thread, launch = single_block}>
func.func @scan(%x: memref<?x16xi32>, %sums: memref<?x16xi64>) {
  histo.scan ins(%x : memref<?x16xi32>) outs(%sums : memref<?x16xi64>)
  return
}

// CHECK-LABEL: func @sort
// CHECK: plan #histo.plan<{tier = block_sort, launch = single_block, max_samples = 512, min_samples = 1},
// CHECK-SAME: {tier = block_sort, launch = single_block, max_samples = 4096, min_samples = 1},
// CHECK-SAME: {tier = radix_sort, launch = plain}>
func.func @sort(%ids: memref<?xi32>, %order: memref<?xi32>) {
  %bins = arith.constant 256 : index
  histo.sort_by_bin ins(%ids : memref<?xi32>) bins(%bins) order(%order : memref<?xi32>)
  return
}

// CHECK-LABEL: func @quantiles
// CHECK: plan #histo.plan<{tier = network, mapping = thread, launch = single_block, keys = 16, max_samples = 16},
// CHECK-SAME: {tier = network, mapping = block, launch = single_block, max_samples = 512},
// CHECK-SAME: {tier = select, mapping = warp, launch = single_block, max_samples = 2048},
// CHECK-SAME: {tier = grid_select, mapping = block, launch = plain},
// CHECK-SAME: {tier = select, mapping = block, launch = single_block}>
// CHECK: plan #histo.plan<{tier = network, mapping = block, launch = single_block}>
func.func @quantiles(%x: memref<?x?xf32>, %short: memref<?x256xf32>, %q: f64, %out: memref<?x1xf32>) {
  histo.quantile linear ins(%x : memref<?x?xf32>) axes [1] at(%q : f64) outs(%out : memref<?x1xf32>)
  histo.quantile linear ins(%short : memref<?x256xf32>) axes [1] at(%q : f64) outs(%out : memref<?x1xf32>)
  return
}

// Many fractions are sorted for, unless narrow keys each get a cell.
// CHECK-LABEL: func @fractions
// CHECK: plan #histo.plan<{tier = grid_select,
// CHECK: plan #histo.plan<{tier = sort_select, mapping = block, launch = plain}, {tier = grid_select,
// CHECK: plan #histo.plan<{tier = grid_select,
func.func @fractions(%x: memref<9000000xf32>, %narrow: memref<9000000xi16>, %few: memref<1000xf64>,
                     %many: memref<9000xf64>, %a: memref<1000xf32>, %b: memref<9000xf32>, %c: memref<9000xi16>) {
  histo.quantile lower ins(%x : memref<9000000xf32>) at(%few : memref<1000xf64>) outs(%a : memref<1000xf32>)
  histo.quantile lower ins(%x : memref<9000000xf32>) at(%many : memref<9000xf64>) outs(%b : memref<9000xf32>)
  histo.quantile lower ins(%narrow : memref<9000000xi16>) at(%many : memref<9000xf64>) outs(%c : memref<9000xi16>)
  return
}
