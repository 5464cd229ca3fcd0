// RUN: histo-opt %s --histo-raise --verify-diagnostics | FileCheck %s --implicit-check-not=histo.
// RUN: histo-opt %s --histo-raise="reassociate distinct-arguments" 2>/dev/null \
// RUN:   | grep -c histo.generic | FileCheck %s --check-prefix=ALLOWED
// ALLOWED: {{^2$}}

!ids = memref<?xi64>
!ints = memref<8xi32>
!floats = memref<8xf32>

func.func private @effect()

// CHECK: func @unsafe
func.func @unsafe(%ids: !ids, %ints: !ints, %floats: !floats, %longs: memref<8xi64>,
                  %ranks: memref<?xi16>, %n: index, %one: i32, %w: f32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index

  // expected-remark @+1 {{an output may overlap another array}}
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : !ids
    %bin = arith.index_cast %id : i64 to index
    memref.atomic_rmw addi %id, %longs[%bin] : (i64, memref<8xi64>) -> i64
  }

  // expected-remark @+1 {{it would reorder a float sum}}
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : !ids
    %bin = arith.index_cast %id : i64 to index
    %old = memref.load %floats[%bin] : !floats
    %new = arith.addf %old, %w : f32
    memref.store %new, %floats[%bin] : !floats
  }

  // expected-remark @+1 {{it uses an output for more than one update of a bin}}
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ints[%i] : !ints
    %bin = arith.index_cast %id : i32 to index
    memref.atomic_rmw addi %one, %ints[%bin] : (i32, !ints) -> i32
  }

  // expected-remark @+1 {{it also has a 'func.call'}}
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : !ids
    %bin = arith.index_cast %id : i64 to index
    memref.atomic_rmw addi %one, %ints[%bin] : (i32, !ints) -> i32
    func.call @effect() : () -> ()
  }

  // expected-remark @+1 {{a bin's running value is used for more than its update}}
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : !ids
    %bin = arith.index_cast %id : i64 to index
    %old = memref.atomic_rmw addi %one, %ints[%bin] : (i32, !ints) -> i32
    %rank = arith.trunci %old : i32 to i16
    memref.store %rank, %ranks[%i] : memref<?xi16>
  }

  // expected-remark @+1 {{it replaces a bin's value}}
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : !ids
    %bin = arith.index_cast %id : i64 to index
    %old = memref.load %ints[%c0] : !ints
    %new = arith.addi %old, %one : i32
    memref.store %new, %ints[%bin] : !ints
  }

  // expected-remark @+1 {{'arith.maxnumf' is not the add, min or max of f32}}
  scf.for %i = %c0 to %n step %c1 {
    %id = memref.load %ids[%i] : !ids
    %bin = arith.index_cast %id : i64 to index
    %old = memref.load %floats[%bin] : !floats
    %new = arith.maxnumf %old, %w : f32
    memref.store %new, %floats[%bin] : !floats
  }

  // expected-remark @+1 {{it uses a loop's index other than as a whole subscript}}
  scf.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %id = memref.load %ids[%next] : !ids
    %bin = arith.index_cast %id : i64 to index
    memref.atomic_rmw addi %one, %ints[%bin] : (i32, !ints) -> i32
  }

  // expected-remark @+1 {{it computes a value besides the bins}}
  %total = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %one) -> i32 {
    %id = memref.load %ids[%i] : !ids
    %bin = arith.index_cast %id : i64 to index
    memref.atomic_rmw addi %one, %ints[%bin] : (i32, !ints) -> i32
    %more = arith.addi %sum, %one : i32
    scf.yield %more : i32
  }

  // A copy is no scatter, and gets no remark.
  scf.for %i = %c0 to %n step %c1 {
    memref.store %one, %ints[%i] : !ints
  }
  return %total : i32
}
