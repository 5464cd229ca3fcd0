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
