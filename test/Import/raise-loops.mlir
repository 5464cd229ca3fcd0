// RUN: histo-opt %s --convert-linalg-to-loops --histo-raise --verify-diagnostics | FileCheck %s --implicit-check-not=scf.for

// CHECK-LABEL: func @counts
// CHECK:      histo.generic maps {{.*}} groups [#histo.group<(d0) -> (), add>]
// CHECK-SAME:   ins(%arg0 : memref<?xi8>) outs(%arg1 : memref<256xi32>)
// CHECK-NEXT: ^bb0(%[[ID:.*]]: i8):
// CHECK-NEXT:   %[[BIN:.*]] = arith.index_castui %[[ID]]
// CHECK:        histo.yield bin[%[[BIN]]] if %true with(%c1_i32 : i32)
func.func @counts(%ids: memref<?xi8>, %out: memref<256xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %n = memref.dim %ids, %c0 : memref<?xi8>
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : memref<?xi8>
    %bin = arith.index_castui %id : i8 to index
    %old = memref.load %out[%bin] : memref<256xi32>
    %new = arith.addi %old, %one : i32
    memref.store %new, %out[%bin] : memref<256xi32>
  }
  return
}

// CHECK-LABEL: func @subtracts
// CHECK:      ^bb0(%[[ID:.*]]: i32):
// CHECK:        %[[NEGATED:.*]] = arith.subi %c0_i32, %[[ID]]
// CHECK:        with(%[[NEGATED]] : i32)
func.func @subtracts(%ids: memref<64xi32> {llvm.noalias}, %out: memref<256xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 64 : index
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : memref<64xi32>
    %bin = arith.index_cast %id : i32 to index
    %old = memref.load %out[%bin] : memref<256xi32>
    %new = arith.subi %old, %id : i32
    memref.store %new, %out[%bin] : memref<256xi32>
  }
  return
}

// Outputs with one bin and one mask make one group.
// CHECK-LABEL: func @masked_weights
// CHECK:      %[[R:.*]]:2 = histo.generic {{.*}} groups [#histo.group<(d0) -> (), add, max>]
// CHECK-NEXT: ^bb0(%[[KEEP:.*]]: i1, %{{.*}}: i32, %[[W:.*]]: f32):
// CHECK:        histo.yield bin[%{{.*}}] if %[[KEEP]] with(%[[W]], %[[W]] : f32, f32)
// CHECK:      return %[[R]]#0, %[[R]]#1
!bins = tensor<8xf32>
func.func @masked_weights(%ids: tensor<64xi32>, %w: tensor<64xf32>, %mask: tensor<64xi1>,
                          %init: !bins) -> (!bins, !bins) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 64 : index
  %0:2 = scf.for %i = %c0 to %n step %c1 iter_args(%sums = %init, %most = %init) -> (!bins, !bins) {
    %keep = tensor.extract %mask[%i] : tensor<64xi1>
    %1:2 = scf.if %keep -> (!bins, !bins) {
      %id = tensor.extract %ids[%i] : tensor<64xi32>
      %weight = tensor.extract %w[%i] : tensor<64xf32>
      %bin = arith.index_cast %id : i32 to index
      %a = tensor.extract %sums[%bin] : !bins
      %b = tensor.extract %most[%bin] : !bins
      %sum = arith.addf %a, %weight fastmath<reassoc> : f32
      %max = arith.maximumf %b, %weight : f32
      %2 = tensor.insert %sum into %sums[%bin] : !bins
      %3 = tensor.insert %max into %most[%bin] : !bins
      scf.yield %2, %3 : !bins, !bins
    } else {
      scf.yield %sums, %most : !bins, !bins
    }
    scf.yield %1#0, %1#1 : !bins, !bins
  }
  return %0#0, %0#1 : !bins, !bins
}

// Atomics have no order to keep.
// CHECK-LABEL: func @part_of_each_row
// CHECK:      memref.subview %arg0[0, 2] [4, 3] [1, 2]
// CHECK:      histo.generic {{.*}} groups [#histo.group<(d0, d1) -> (d0), add>]
func.func @part_of_each_row(%ids: memref<4x9xi32>, %out: memref<4x8xf32>, %w: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  scf.parallel (%i, %j) = (%c0, %c2) to (%c4, %c7) step (%c1, %c2) {
    %id = memref.load %ids[%i, %j] : memref<4x9xi32>
    %bin = arith.index_cast %id : i32 to index
    memref.atomic_rmw addf %w, %out[%i, %bin] : (f32, memref<4x8xf32>) -> f32
  }
  return
}

// CHECK-LABEL: func @only_the_inner_loop
// CHECK:      scf.for
// CHECK:        histo.generic
// CHECK:        call @report
func.func private @report()
func.func @only_the_inner_loop(%ids: memref<?x?xi32> {llvm.noalias}, %out: memref<8xi32>,
                               %n: index, %one: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %id = memref.load %ids[%i, %j] : memref<?x?xi32>
      %bin = arith.index_cast %id : i32 to index
      memref.atomic_rmw addi %one, %out[%bin] : (i32, memref<8xi32>) -> i32
    }
    func.call @report() : () -> ()
  }
  return
}

// CHECK-LABEL: func @linalg_atomics
// CHECK:      histo.generic
func.func @linalg_atomics(%ids: memref<?xi32>, %out: memref<8xi64>, %one: i64) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%ids : memref<?xi32>) {
  ^bb0(%id: i32):
    %bin = arith.index_cast %id : i32 to index
    memref.atomic_rmw addi %one, %out[%bin] : (i64, memref<8xi64>) -> i64
    linalg.yield
  }
  return
}
