// RUN: histo-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: memref<2x3xi32>, %out: memref<2x4xi32>) {
  // expected-error @+1 {{has no axis 2 in its input of rank 2}}
  histo.bincount ins(%x : memref<2x3xi32>) axes [2] outs(%out : memref<2x4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<2x4xi32>) {
  // expected-error @+1 {{has no axis -3}}
  histo.bincount ins(%x : memref<2x3xi32>) axes [-3] outs(%out : memref<2x4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<2x4xi32>) {
  // expected-error @+1 {{names axis 1 twice}}
  histo.bincount ins(%x : memref<2x3xi32>) axes [1, -1] outs(%out : memref<2x4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<4xi32>) {
  // expected-error @+1 {{needs an output of rank 2}}
  histo.bincount ins(%x : memref<2x3xi32>) axes [1] outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<3x4xi32>) {
  // expected-error @+1 {{needs an output of the shape of 'tensor<2x?xi32>'}}
  histo.bincount ins(%x : memref<2x3xi32>) axes [1] outs(%out : memref<3x4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %w: memref<3x2xf32>, %out: memref<4xf32>) {
  // expected-error @+1 {{needs weights of the shape of 'tensor<2x3xf32>'}}
  histo.bincount ins(%x : memref<2x3xi32>) weights(%w : memref<3x2xf32>) outs(%out : memref<4xf32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %w: memref<2x3xf32>, %out: memref<4xi64>) {
  // expected-error @+1 {{has float weights, so it needs an output of f32 or f64}}
  histo.bincount ins(%x : memref<2x3xi32>) weights(%w : memref<2x3xf32>) outs(%out : memref<4xi64>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %m: memref<2xi1>, %out: memref<4xi32>) {
  // expected-error @+1 {{needs a mask of the shape}}
  histo.bincount ins(%x : memref<2x3xi32>) mask(%m : memref<2xi1>) outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<2xi64>) {
  // expected-error @+1 {{needs an output of the shape of 'tensor<3xi64>'}}
  histo.count_nonzero ins(%x : memref<2x3xi32>) axes [0] outs(%out : memref<2xi64>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<2x3xi64>) {
  // expected-error @+1 {{counts over axis 0, so its output needs size 1 there}}
  histo.count_nonzero ins(%x : memref<2x3xi32>) axes [0] outs(%out : memref<2x3xi64>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<3xi32>) {
  // expected-error @+1 {{needs room in its output for a bin beside the 3 flow bins}}
  histo.even ins(%x : memref<2x3xi32>) range(auto) outliers flow outs(%out : memref<3xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<4xi32>) {
  // expected-error @+1 {{would drop the greatest sample}}
  histo.even ins(%x : memref<2x3xi32>) range(auto) upper open outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %out: memref<4xi32>) {
  // expected-error @+1 {{needs float bounds and rule}}
  histo.even ins(%x : memref<2x3xi32>) range(auto) rule exact outs(%out : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %b: memref<3xf64>, %out: memref<2x4xi32>) {
  // expected-error @+1 {{needs bounds of rank 0 or of the shape of 'tensor<2xf64>'}}
  histo.even ins(%x : memref<2x3xi32>) axes [1] range(%b, %b : memref<3xf64>) outs(%out : memref<2x4xi32>)
  return
}
// -----
func.func @f(%x: memref<2x3xi32>, %b: memref<2xf64>) {
  // expected-error @+1 {{needs outputs of the shape of 'tensor<f64>'}}
  histo.minmax ins(%x : memref<2x3xi32>) outs(%b, %b : memref<2xf64>, memref<2xf64>)
  return
}
// -----
func.func @f(%x: memref<2xi32>, %out: memref<65536x65536xi32>, %n: index, %keep: i1) {
  // expected-error @+1 {{has binned dimensions whose product passes 2147483647}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : memref<2xi32>) outs(%out : memref<65536x65536xi32>) {
  ^bb0(%id: i32):
    histo.yield bin[%n, %n] if %keep with(%id : i32)
  }
  return
}
// -----
func.func @f(%x: memref<2xi32>, %out: memref<4xi32>, %keep: i1) {
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : memref<2xi32>) outs(%out : memref<4xi32>) {
  ^bb0(%id: i32):
    // expected-error @+1 {{needs a group below 1}}
    %entry = histo.entry group 1
    histo.yield bin[%entry] if %keep with(%id : i32)
  }
  return
}
