// Two histograms as plain loops, for histo-raise to find.

func.func @count(%ids: memref<65536xi32>, %bytes: memref<65536xi8>,
                 %of_ids: memref<64xi64> {llvm.noalias},
                 %of_bytes: memref<256xi64> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 65536 : index
  %one = arith.constant 1 : i64
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : memref<65536xi32>
    %bin = arith.index_cast %id : i32 to index
    %old = memref.atomic_rmw addi %one, %of_ids[%bin] : (i64, memref<64xi64>) -> i64
  }
  scf.for %i = %c0 to %n step %c1 {
    %byte = memref.load %bytes[%i] : memref<65536xi8>
    %bin = arith.index_castui %byte : i8 to index
    %old = memref.atomic_rmw addi %one, %of_bytes[%bin] : (i64, memref<256xi64>) -> i64
  }
  return
}

// binding.c lowers it through MLIR's C API.
// REQUIRES: shared-mlir
// RUN: xargs -0 binding-example < %s | FileCheck %s --implicit-check-not=atomic_rmw
// CHECK: llvm.call @histoLaunch
