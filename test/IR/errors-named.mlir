// RUN: histo-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: memref<?xf32>, %out: memref<4xi32>) {
  // expected-error @+1 {{must be ranked tensor or strided memref of i1 or 8/16/32/64-bit integer}}
  histo.bincount ins(%x : memref<?xf32>) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi32>, %out: memref<4xf32>) {
  // expected-error @+1 {{has no weights, so it needs counts of i32 or i64}}
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<4xf32>)
  return
}
// -----
func.func @f(%x: tensor<?xi32>, %out: memref<4xi32>) {
  // expected-error @+1 {{mixes tensors and memrefs; use one or the other}}
  histo.bincount ins(%x : tensor<?xi32>) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<1x1x1x1x1x1x1x1x1xi32>, %out: memref<4xi32>) {
  // expected-error @+1 {{has an operand of rank 9; collapse it to rank 8 or less}}
  histo.bincount ins(%x : memref<1x1x1x1x1x1x1x1x1xi32>) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi32>, %out: memref<4x4xi32>) {
  // expected-error @+1 {{needs an output of rank 1}}
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<4x4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi32>, %out: memref<0xi32>) {
  // expected-error @+1 {{needs from 1 to 2147483647 bins, but has 0}}
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<0xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi32>, %out: memref<2147483648xi32>) {
  // expected-error @+1 {{needs from 1 to 2147483647 bins, but has 2147483648}}
  histo.bincount ins(%x : memref<?xi32>) outs(%out : memref<2147483648xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %out: memref<4xi32>, %lo: memref<1xf32>, %hi: memref<1xf32>) {
  // expected-error @+1 {{needs bounds of rank 0 or of the shape of}}
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : memref<1xf32>) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %out: memref<4xi32>, %lo: i32, %hi: i32) {
  // expected-error @+1 {{has float samples, so it needs float bounds}}
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : i32) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi32>, %out: memref<4xi32>, %lo: f32, %hi: f32) {
  // expected-error @+1 {{needs integer bounds for rule 'exact'}}
  histo.even ins(%x : memref<?xi32>) range(%lo, %hi : f32) rule exact outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi64>, %out: memref<4xi32>, %lo: i32, %hi: i32) {
  // expected-error @+1 {{has bounds narrower than its samples; widen them to 'i64'}}
  histo.even ins(%x : memref<?xi64>) range(%lo, %hi : i32) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi32>, %out: memref<4xi32>, %lo: i32, %hi: i32) {
  // expected-error @+1 {{does not round under rule 'exact'; remove 'precision'}}
  histo.even ins(%x : memref<?xi32>) range(%lo, %hi : i32) precision f64 outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi32>, %out: memref<4xi32>, %lo: i32, %hi: i32) {
  // expected-error @+1 {{needs float bounds for rule 'histc'}}
  histo.even ins(%x : memref<?xi32>) range(%lo, %hi : i32) rule histc outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf64>, %out: memref<4xi32>, %lo: f64, %hi: f64) {
  // expected-error @+1 {{cannot narrow the precision of 'f64' samples}}
  histo.even ins(%x : memref<?xf64>) range(%lo, %hi : f64) precision f32 outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xi8>, %out: memref<4xi32>) {
  %lo = arith.constant 0 : i8
  %hi = arith.constant 200 : i8
  // expected-error @+1 {{needs lo < hi, but the range is from 0 to -56}}
  histo.even ins(%x : memref<?xi8>) range(%lo, %hi : i8) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xui8>, %out: memref<4xi32>) {
  %lo = arith.constant 200 : i8
  %hi = arith.constant 200 : i8
  // expected-error @+1 {{needs lo < hi, but the range is from 200 to 200}}
  histo.even ins(%x : memref<?xui8>) range(%lo, %hi : i8) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %out: memref<4xi32>) {
  %lo = arith.constant 1.0 : f64
  %hi = arith.constant 1.0000000001 : f64
  // expected-error @+1 {{needs lo < hi in 'f32'}}
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : f64) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %out: memref<4xi32>, %hi: f32) {
  %lo = arith.constant 0x7FC00000 : f32
  // expected-error @+1 {{needs bounds that are finite in 'f32'}}
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : f32) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %out: memref<4xi32>, %lo: f64) {
  %hi = arith.constant 1.0e300 : f64
  // expected-error @+1 {{needs bounds that are finite in 'f32'}}
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : f64) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %out: memref<4xi32>) {
  %lo = arith.constant -3.0e38 : f32
  %hi = arith.constant 3.0e38 : f32
  // expected-error @+1 {{has a range whose width overflows 'f32'}}
  histo.even ins(%x : memref<?xf32>) range(%lo, %hi : f32) rule histc outs(%out : memref<4xi32>)
  return
}
