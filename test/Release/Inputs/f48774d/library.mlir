func.func @sums(%x: tensor<?xf32>, %lo: f32, %hi: f32, %bins: index) -> tensor<?xf32> {
  %init = tensor.empty(%bins) : tensor<?xf32>
  %sums = histo.even overwrite deterministic ins(%x : tensor<?xf32>)
      weights(%x : tensor<?xf32>) range(%lo, %hi : f32) outs(%init : tensor<?xf32>)
      plan #histo.plan<{tier = private, launch = cooperative, items = 4}> -> tensor<?xf32>
  return %sums : tensor<?xf32>
}

func.func @strided(%ids: memref<?xui8, strided<[?]>>, %counts: memref<3xi64>) {
  histo.bincount ins(%ids : memref<?xui8, strided<[?]>>) outs(%counts : memref<3xi64>)
      plan #histo.plan<{tier = shared, launch = plain, items = 1}>
  return
}

func.func @median(%x: tensor<?xf32>, %q: tensor<1xf64>) -> tensor<1xf32> {
  %init = tensor.empty() : tensor<1xf32>
  %0 = histo.quantile linear ins(%x : tensor<?xf32>) at(%q : tensor<1xf64>)
      outs(%init : tensor<1xf32>) plan warp -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

func.func @order(%ids: memref<?xui8>, %order: memref<?xi32>) {
  %bins = arith.constant 10 : index
  histo.sort_by_bin ins(%ids : memref<?xui8>) bins(%bins) order(%order : memref<?xi32>) plan block
  return
}

func.func @rows(%rows: memref<2x2xf32>, %ids: memref<2xui8>, %sums: memref<3x2xf32>) {
  histo.segment add ins(%rows : memref<2x2xf32>) ids(%ids : memref<2xui8>) outs(%sums : memref<3x2xf32>)
  return
}
