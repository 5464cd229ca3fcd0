// RUN: histo-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: memref<2x4xi32>, %sums: memref<3x4xi32>) {
  // expected-error @+1 {{needs an input and an output with the same rows}}
  histo.scan ins(%x : memref<2x4xi32>) outs(%sums : memref<3x4xi32>)
  return
}
// -----
func.func @f(%x: memref<i32>) {
  // expected-error @+1 {{needs an input and an output with the same rows}}
  histo.scan ins(%x : memref<i32>) outs(%x : memref<i32>)
  return
}
// -----
func.func @f(%x: memref<4xi32>, %sums: memref<5xi32>) {
  // expected-error @+1 {{needs rows of 4 in its output}}
  histo.scan ins(%x : memref<4xi32>) outs(%sums : memref<5xi32>)
  return
}
// -----
func.func @f(%x: memref<4xi64>, %sums: memref<5xi32>) {
  // expected-error @+1 {{cannot sum 'i64' in 'i32'}}
  histo.scan exclusive ins(%x : memref<4xi64>) outs(%sums : memref<5xi32>)
  return
}
