// RUN: histo-opt %s --split-input-file --verify-diagnostics \
// RUN:   --histo-configure=chip=sm_90 --histo-select-tier

func.func @f(%x0: memref<?xi32>, %out0: memref<4xi32, 3>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  // expected-error @+1 {{memrefs with a memory space}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<?xi32>) outs(%out0 : memref<4xi32, 3>) {
  ^bb0(%s0: i32):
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
    // expected-error @+1 {{does not support this 'math.isnormal'}}
    %0 = math.isnormal %s0 : f32
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}

// -----

memref.global "private" constant @ids : memref<2xi32> = dense<[0, 1]>
func.func @f(%out0: memref<4xi32>, %n: index, %keep: i1) {
  %one = arith.constant 1 : i32
  %x0 = memref.get_global @ids : memref<2xi32>
  // expected-error @+1 {{a constant or global array}}
  histo.generic maps [affine_map<(i) -> (i)>] groups [#histo.group<(i) -> (), add>]
      ins(%x0 : memref<2xi32>) outs(%out0 : memref<4xi32>) {
  ^bb0(%s0: i32):
    histo.yield bin[%n] if %keep with(%one : i32)
  }
  return
}
