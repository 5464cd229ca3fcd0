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
// -----
func.func @f(%x: memref<4xf32>, %o: memref<4xi32>) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{needs a range or edges, unless it sorts plain ids}}
  histo.sort_by_bin ins(%x : memref<4xf32>) bins(%c2) order(%o : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<4xi32>, %n: index) {
  // expected-error @+1 {{needs counts, offsets, an order, a position or tile bins}}
  histo.sort_by_bin ins(%x : memref<4xi32>) bins(%n)
  return
}
// -----
func.func @f(%x: memref<4xi32>, %o: memref<5xi32>) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{needs an order of at least 6 elements}}
  histo.sort_by_bin ins(%x : memref<4xi32>) bins(%c2) align(%c2) order(%o : memref<5xi32>)
  return
}
// -----
func.func @f(%x: memref<4xi32>, %o: memref<2xi32>) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{needs offsets of the shape of 'tensor<3xi32>'}}
  histo.sort_by_bin ins(%x : memref<4xi32>) bins(%c2) offsets(%o : memref<2xi32>)
  return
}
// -----
func.func @f(%x: memref<4xi32>, %n: index) {
  %c0 = arith.constant 0 : index
  // expected-error @+1 {{needs an alignment from 1 to}}
  histo.sort_by_bin ins(%x : memref<4xi32>) bins(%n) align(%c0) position(%x : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<2147483648xi8>, %n: index, %o: memref<?xi64>) {
  // expected-error @+1 {{may need 2147483648 places}}
  histo.sort_by_bin ins(%x : memref<2147483648xi8>) bins(%n) order(%o : memref<?xi64>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %e: memref<4xf32>, %o: memref<4xi32>) {
  %c2 = arith.constant 2 : index
  // expected-error @+1 {{needs one more edge than its 2 bins}}
  histo.sort_by_bin ins(%x : memref<4xf32>) edges(%e : memref<4xf32>) bins(%c2) order(%o : memref<4xi32>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %i: memref<4xi32>) {
  // expected-error @+1 {{needs rows of rank 2}}
  histo.segment add ins(%x : memref<4xf32>) ids(%i : memref<4xi32>) outs(%x : memref<4xf32>)
  return
}
// -----
func.func @f(%x: memref<4x2xf32>, %i: memref<3xi32>) {
  // expected-error @+1 {{needs ids of the shape of 'tensor<4xi32>'}}
  histo.segment add ins(%x : memref<4x2xf32>) ids(%i : memref<3xi32>) outs(%x : memref<4x2xf32>)
  return
}
// -----
func.func @f(%x: memref<4x2xf32>, %i: memref<4xi32>, %o: memref<9x2xi32>) {
  // expected-error @+1 {{has float rows, so it needs an output of floats}}
  histo.segment max ins(%x : memref<4x2xf32>) ids(%i : memref<4xi32>) outs(%o : memref<9x2xi32>)
  return
}
// -----
func.func @f(%x: memref<4xi32>, %q: f64, %o: memref<1xi32>) {
  // expected-error @+1 {{cannot give 'linear' quantiles of 'i32' as 'i32'}}
  histo.quantile linear ins(%x : memref<4xi32>) at(%q : f64) outs(%o : memref<1xi32>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %o: memref<1xf32>) {
  %q = arith.constant 50.0 : f64
  // expected-error @+1 {{needs fractions from 0 to 1}}
  histo.quantile lower ins(%x : memref<4xf32>) at(%q : f64) outs(%o : memref<1xf32>)
  return
}
// -----
func.func @f(%x: memref<3x4xf32>, %q: f64, %o: memref<3xf32>) {
  // expected-error @+1 {{needs an output of the shape of 'tensor<3x1xf32>'}}
  histo.quantile lower ins(%x : memref<3x4xf32>) axes [1] at(%q : f64) outs(%o : memref<3xf32>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %o: memref<1xi64>) {
  // expected-error @+1 {{can locate only with a method that picks one sample, and without 'nans omit'}}
  histo.quantile rank locate ins(%x : memref<4xf32>) at(%q : f64) nans omit outs(%o : memref<1xi64>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %a: memref<1xf64>) {
  // expected-error @+1 {{needs scalar fractions, or one array of rank 1}}
  histo.quantile lower ins(%x : memref<4xf32>) at(%q, %a : f64, memref<1xf64>) outs(%x : memref<4xf32>)
  return
}
// -----
func.func @f(%ids: memref<4xi32>, %bins: index) {
  // expected-error @+1 {{this op has no plan 'grid'}}
  histo.sort_by_bin ins(%ids : memref<4xi32>) bins(%bins) order(%ids : memref<4xi32>) plan grid
  return
}
// -----
// expected-error @+1 {{a group has more 'row_dims' than batch dimensions}}
#group = #histo.group<(i, j) -> (j), add, row_dims = 2>
// -----
func.func @f(%x: memref<4xi32>, %sums: memref<1x1x4xi32>, %true: i1) {
  // expected-error @+1 {{needs an output of rank 1 to 2}}
  histo.generic_scan maps [affine_map<(i) -> (i)>] ins(%x : memref<4xi32>) outs(%sums : memref<1x1x4xi32>) {
  ^bb0(%addend: i32):
    histo.yield bin[] if %true with(%addend : i32)
  }
  return
}
// -----
func.func @f(%x: memref<4xi32>, %sums: memref<4xi64>, %true: i1) {
  histo.generic_scan maps [affine_map<(i) -> (i)>] ins(%x : memref<4xi32>) outs(%sums : memref<4xi64>) {
  ^bb0(%addend: i32):
    // expected-error @+1 {{needs updates of type ('i64')}}
    histo.yield bin[] if %true with(%addend : i32)
  }
  return
}
// -----
func.func @f(%x: memref<4xi32>, %bins: index, %true: i1) {
  histo.generic_sort maps [affine_map<(i) -> (i)>] ins(%x : memref<4xi32>) bins(%bins) order(%x : memref<4xi32>) {
  ^bb0(%id: i32):
    // expected-error @+1 {{needs one index for each of the 1 binned dimensions}}
    histo.yield bin[] if %true
  }
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %out: memref<1xf32>, %true: i1) {
  // expected-error @+1 {{needs a region that yields one sample}}
  histo.generic_quantile linear maps [affine_map<(i) -> (i)>] ins(%x : memref<4xf32>) at(%q : f64) outs(%out : memref<1xf32>) {
  ^bb0(%sample: f32):
    histo.yield bin[] if %true
  }
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %o: memref<1xf32>) {
  // expected-error @+1 {{has weights, so its method must be 'inverted_cdf'}}
  histo.quantile linear ins(%x : memref<4xf32>) weights(%x : memref<4xf32>) at(%q : f64) outs(%o : memref<1xf32>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %o: memref<1xf32>) {
  // expected-error @+1 {{needs a mask of i1}}
  histo.quantile lower ins(%x : memref<4xf32>) mask(%x : memref<4xf32>) at(%q : f64) outs(%o : memref<1xf32>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %o: memref<1xf32>) {
  // expected-error @+1 {{needs ids that are integers}}
  histo.quantile lower ins(%x : memref<4xf32>) ids(%x : memref<4xf32>) at(%q : f64) outs(%o : memref<1xf32>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %w: memref<5xf32>, %o: memref<1xf32>) {
  // expected-error @+1 {{weights}}
  histo.quantile inverted_cdf ins(%x : memref<4xf32>) weights(%w : memref<5xf32>) at(%q : f64) outs(%o : memref<1xf32>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %q: f64, %i: memref<4xi32>, %o: memref<3x1xf32>) {
  // expected-error @+1 {{has bins, so it can neither weigh nor locate}}
  histo.quantile inverted_cdf ins(%x : memref<4xf32>) weights(%x : memref<4xf32>) ids(%i : memref<4xi32>)
      at(%q : f64) outs(%o : memref<3x1xf32>)
  return
}
// -----
func.func @f(%x: memref<4x2xf16>, %i: memref<4xi32>, %o: memref<9x2xf16>) {
  // expected-error @+1 {{is deterministic, so it needs totals of f32 or f64}}
  histo.segment add deterministic ins(%x : memref<4x2xf16>) ids(%i : memref<4xi32>) outs(%o : memref<9x2xf16>)
  return
}
// -----
func.func @f(%x: memref<4xf32>, %w: memref<4xf32>, %q: f64, %o: memref<1xi64>) {
  // expected-error @+1 {{has weights, so it can locate only with 'nans last'}}
  histo.quantile inverted_cdf locate ins(%x : memref<4xf32>) weights(%w : memref<4xf32>)
      at(%q : f64) outs(%o : memref<1xi64>)
  return
}
