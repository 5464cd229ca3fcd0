// The confusion matrix of a segmentation into 21 classes, with a row for each true
// label. Pixels whose true label is %ignored are left out.

#each = affine_map<(i) -> (i)>

func.func @confusion(%truth: tensor<?xi64>, %guess: tensor<?xi64>, %ignored: i64) -> tensor<21x21xi64> {
  %one = arith.constant 1 : i64
  %init = tensor.empty() : tensor<21x21xi64>
  %matrix = histo.generic overwrite maps [#each, #each] groups [#histo.group<(i) -> (), add>]
      ins(%truth, %guess : tensor<?xi64>, tensor<?xi64>) outs(%init : tensor<21x21xi64>) {
  ^bb0(%label: i64, %prediction: i64):
    %row = arith.index_cast %label : i64 to index
    %column = arith.index_cast %prediction : i64 to index
    %keep = arith.cmpi ne, %label, %ignored : i64
    histo.yield bin[%row, %column] if %keep with(%one : i64)
  } -> tensor<21x21xi64>
  return %matrix : tensor<21x21xi64>
}

// RUN: %npy save %t.truth.npy int64 1 1 20 0 2
// RUN: %npy save %t.guess.npy int64 1 2 20 5 21
// RUN: histo-run %s --input %t.truth.npy --input %t.guess.npy --input 0 --output %t.npy
// RUN: %npy show %t.npy | FileCheck %s
// CHECK: int64 (21, 21) {22: 1, 23: 1, 440: 1}
