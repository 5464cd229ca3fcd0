// RUN: histo-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs at least one input and one output}}
"histo.generic"() <{maps = [], groups = [], operandSegmentSizes = array<i32: 0, 0, 0>}> ({
  llvm.unreachable
}) : () -> ()
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs one map for each input, but has 2 for 1}}
  histo.generic maps [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs one combiner for each output, but has 2 for 1}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add, min>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?x?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs a map with 2 results for 'memref<?x?xi32>'}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?x?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs maps that each pick distinct dimensions}}
  histo.generic maps [affine_map<(i) -> (i + 1)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{of one index space of rank 1; change}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i, j) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{has no operand that gives the size of d1}}
  histo.generic maps [affine_map<(i, j) -> (i)>] groups [#histo.group<(i, j) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<5xi32>, %out0: memref<3x4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{has operands that disagree on the size of d0: 5 and 3}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (i), add>]
      ins(%x0 : memref<5xi32>) outs(%out0 : memref<3x4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<i32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs an output of rank 1 or more for the batch map}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (i), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<i32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %out1: memref<5xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{has outputs of different shapes in one group}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add, add>]
      ins(%x0 : memref<?xi32>) outs(%out0, %out1 : memref<4xi32>, memref<5xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<0xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs from 1 to 2147483647 bins, but has 0}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<0xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs region arguments of type ('i32')}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: f32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{needs a region that ends with histo.yield}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    llvm.unreachable
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    // expected-error @+1 {{needs one 'bin' clause for each of the 1 groups}}
    histo.yield bin[%n] if %keep with(%one : i32), bin[] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4x4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4x4xi32>) {
  ^bb0(%s0: i32):
    // expected-error @+1 {{needs one index for each of the 2 binned dimensions of group 0}}
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi64>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi64>) {
  ^bb0(%s0: i32):
    // expected-error @+1 {{needs updates of type ('i64') for group 0}}
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    // expected-error @+1 {{uses an array from outside histo.generic; pass it in 'params'}}
    %0 = memref.load %x0[%n] : memref<?xi32>
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    // expected-error @+1 {{has a side effect; move it out of histo.generic}}
    histo.fail unsupported "no"
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    cf.assert %keep, "allowed" {histo.fatal}
    // expected-error @+1 {{has a side effect; move it out of histo.generic}}
    cf.assert %keep, "refused"
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : index
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    // expected-error @+1 {{needs from 1 to 2147483647 bins, but has 0}}
    %0:2 = histo.even_bin %s0 range(%s0, %one) bins(%zero) : i32, i32
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x0: memref<?xf32>, %out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xf32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: f32):
    // expected-error @+1 {{has a float sample; remove 'unsigned'}}
    %0:2 = histo.even_bin unsigned %s0 range(%s0, %s0) bins(%n) : f32, f32
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
