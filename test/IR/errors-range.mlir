// RUN: histo-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: memref<?xf32>, %edges: memref<2x2xf32>, %out: memref<3xi32>) {
  // expected-error @+1 {{needs edges of rank 1}}
  histo.range ins(%x : memref<?xf32>) edges(%edges : memref<2x2xf32>) outs(%out : memref<3xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %edges: memref<3xf32>, %out: memref<3xi32>) {
  // expected-error @+1 {{needs one more edge than its 3 bins, but has 3}}
  histo.range ins(%x : memref<?xf32>) edges(%edges : memref<3xf32>) outs(%out : memref<3xi32>)
  return
}
// -----
func.func @f(%x: memref<?xf32>, %edges: memref<1xf32>, %out: memref<?xi32>) {
  // expected-error @+1 {{needs from 2 to 2147483648 edges, but has 1}}
  histo.range ins(%x : memref<?xf32>) edges(%edges : memref<1xf32>) outs(%out : memref<?xi32>)
  return
}
// -----
func.func @f(%x: tensor<?xf32>, %out: tensor<2xi32>) {
  %edges = arith.constant dense<[0, 5, -1]> : tensor<3xi8>
  // expected-error @+1 {{needs edges that never decrease and are not NaN; change edge 2}}
  histo.range ins(%x : tensor<?xf32>) edges(%edges : tensor<3xi8>) outs(%out : tensor<2xi32>) -> tensor<2xi32>
  return
}
// -----
func.func @f(%x: tensor<?xf32>, %out: tensor<2xi32>) {
  %edges = arith.constant dense<[0x7FC00000, 1.0, 2.0]> : tensor<3xf32>
  %one = arith.constant 1 : i32
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : tensor<?xf32>) params(%edges : tensor<3xf32>) outs(%out : tensor<2xi32>) {
  ^bb0(%sample: f32, %e: tensor<3xf32>):
    // expected-error @+1 {{change edge 0}}
    %bin, %keep = histo.range_bin %sample edges(%e) : f32, tensor<3xf32>
    histo.yield bin[%bin] if %keep with(%one : i32)
  } -> tensor<2xi32>
  return
}
// -----
func.func @f(%x: memref<?xf32>, %edges: memref<3xf32>, %out: memref<2xi32>, %one: i32) {
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : memref<?xf32>) params(%edges : memref<3xf32>) outs(%out : memref<2xi32>) {
  ^bb0(%sample: f32, %e: memref<3xf32>):
    %cast = memref.cast %e : memref<3xf32> to memref<?xf32>
    // expected-error @+1 {{needs edges that are a whole parameter of histo.generic}}
    %bin, %keep = histo.range_bin %sample edges(%cast) : f32, memref<?xf32>
    histo.yield bin[%bin] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x: memref<?xi32>, %edges: memref<3xf32>, %out: memref<2xi32>, %one: i32) {
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : memref<?xi32>) params(%edges : memref<3xf32>) outs(%out : memref<2xi32>) {
  ^bb0(%sample: i32, %e: memref<3xf32>):
    %n = arith.index_cast %sample : i32 to index
    // expected-error @+1 {{needs 'bins' from outside histo.generic}}
    %bin, %keep = histo.range_bin %sample edges(%e) bins(%n) : i32, memref<3xf32>
    histo.yield bin[%bin] if %keep with(%one : i32)
  }
  return
}
// -----
func.func @f(%x: memref<?xf32>, %edges: memref<3xf32>, %out: memref<2xi32>, %one: i32) {
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x : memref<?xf32>) params(%edges : memref<3xf32>) outs(%out : memref<2xi32>) {
  ^bb0(%sample: f32, %e: memref<3xf32>):
    // expected-error @+1 {{has a float sample; remove 'unsigned'}}
    %bin, %keep = histo.range_bin unsigned %sample edges(%e) : f32, memref<3xf32>
    histo.yield bin[%bin] if %keep with(%one : i32)
  }
  return
}
