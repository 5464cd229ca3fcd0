#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0) -> (d0)>
module attributes {histo.target = #histo.target<chip = "sm_90", scratch_limit = 100000000, tuning = <version 1, chip = "sm_90", byte_fs = 317, [<plan = <{tier = cached, cache = cuckoo}>, start_ns = 9454, bin_fs = 814, flat_fs = 11166, hot_fs = 2392>, <plan = <{tier = sliced}>, start_ns = 14487, bin_fs = 0, flat_fs = 600, hot_fs = 429>, <plan = <{tier = packed, bits = 8}>, start_ns = 17917, bin_fs = 0, flat_fs = 825, hot_fs = 4018>, <plan = <{tier = partitioned}>, start_ns = 20608, bin_fs = 1902, flat_fs = 3591, hot_fs = 1931>]>>} {
  func.func @planned(%arg0: tensor<2x?xf32>, %arg1: tensor<2x?xi32>, %arg2: tensor<5xui8>) -> (tensor<300xi32>, tensor<3xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<2x4xi32>, tensor<2x4xi32>, tensor<?xi32>, tensor<1048576xi32>) {
    %c1 = arith.constant 1 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 2.000000e+00 : f32
    %cst_1 = arith.constant dense<[0.000000e+00, 5.000000e-01, 1.000000e+00, 2.000000e+00]> : tensor<4xf32>
    %0 = tensor.empty() : tensor<300xi32>
    %1 = histo.generic overwrite maps [#map] groups [#histo.group<(d0, d1) -> (), add>] ins(%arg1 : tensor<2x?xi32>) outs(%0 : tensor<300xi32>) plan #histo.plan<{tier = shared, launch = single_block, threads = 1024, items = 12, blocks_per_sm = 1, replicas = 2, hold = hot, max_samples = 4}, {tier = packed, launch = plain, threads = 1024, items = 12, blocks_per_sm = 1, slice = 300, bits = 4, max_samples = 8}, {tier = cached, launch = cooperative, threads = 1024, items = 12, blocks_per_sm = 1, replicas = 1, cache = cuckoo, slots = 64, aggregate = run, spill = output, max_samples = 16}, {tier = cached, launch = cooperative, threads = 1024, items = 12, blocks_per_sm = 1, replicas = 1, cache = single, slots = 16384, aggregate = warp, spill = private, max_samples = 32}, {tier = cached, launch = cooperative, threads = 1024, items = 12, blocks_per_sm = 1, hold = none, cache = none, aggregate = none, spill = output, max_samples = 64}, {tier = private, launch = plain, threads = 1024, items = 12, blocks_per_sm = 1, max_samples = 128}, {tier = global, mapping = flat, launch = plain, threads = 256, items = 8, blocks_per_sm = 2}> {
    ^bb0(%arg3: i32):
      %18 = arith.index_cast %arg3 : i32 to index
      %c1_i32 = arith.constant 1 : i32
      %true = arith.constant true
      histo.yield bin[%18] if %true with(%c1_i32 : i32)
    } -> tensor<300xi32>
    %2 = arith.truncf %arg0 : tensor<2x?xf32> to tensor<2x?xf16>
    %3 = tensor.empty() : tensor<3xi32>
    %c3 = arith.constant 3 : index
    %4 = histo.generic overwrite maps [#map] groups [#histo.group<(d0, d1) -> (), add>] ins(%arg0 : tensor<2x?xf32>) params(%cst_1 : tensor<4xf32>) outs(%3 : tensor<3xi32>) plan #histo.plan<{tier = register, launch = single_block, threads = 1024, items = 12, blocks_per_sm = 1, edges = shared, cells = 16, max_samples = 64}, {tier = shared, launch = plain, threads = 1024, items = 12, blocks_per_sm = 1, replicas = 1, edges = global, cells = 24}> {
    ^bb0(%arg3: f32, %arg4: tensor<4xf32>):
      %bin, %keep = histo.range_bin %arg3 edges(%arg4) bins(%c3) : f32, tensor<4xf32>
      %c1_i32 = arith.constant 1 : i32
      histo.yield bin[%bin] if %keep with(%c1_i32 : i32)
    } -> tensor<3xi32>
    %5 = tensor.empty() : tensor<3xi32>
    %c3_2 = arith.constant 3 : index
    %6 = histo.generic overwrite maps [#map1] groups [#histo.group<(d0) -> (), add>] ins(%arg2 : tensor<5xui8>) outs(%5 : tensor<3xi32>) plan #histo.plan<{tier = values, launch = plain, threads = 1024, items = 48, blocks_per_sm = 1, replicas = 32, slice = 256}> {
    ^bb0(%arg3: i8):
      %bin, %keep = histo.even_bin unsigned %arg3 range(%cst, %cst_0) bins(%c3_2) : i8, f32
      %c1_i32 = arith.constant 1 : i32
      histo.yield bin[%bin] if %keep with(%c1_i32 : i32)
    } -> tensor<3xi32>
    %7 = tensor.empty() : tensor<2x4xi32>
    %8 = histo.generic overwrite maps [#map] groups [#histo.group<(d0, d1) -> (d0), add>] ins(%arg1 : tensor<2x?xi32>) outs(%7 : tensor<2x4xi32>) plan #histo.plan<{tier = shared, mapping = warp, launch = single_block, threads = 256, items = 12, blocks_per_sm = 4, replicas = 1}, {tier = shared, mapping = block, launch = plain, threads = 256, items = 12, blocks_per_sm = 4, replicas = 1}> {
    ^bb0(%arg3: i32):
      %18 = arith.index_cast %arg3 : i32 to index
      %c1_i32 = arith.constant 1 : i32
      %true = arith.constant true
      histo.yield bin[%18] if %true with(%c1_i32 : i32)
    } -> tensor<2x4xi32>
    %9 = tensor.empty() : tensor<2x4xi32>
    %c4 = arith.constant 4 : index
    %10 = histo.generic overwrite maps [#map] groups [#histo.group<(d0, d1) -> (d0), add>] ins(%arg0 : tensor<2x?xf32>) outs(%9 : tensor<2x4xi32>) plan #histo.plan<{tier = register, mapping = thread, launch = single_block, threads = 256, items = 8, blocks_per_sm = 4}> {
    ^bb0(%arg3: f32):
      %bin, %keep = histo.even_bin %arg3 range(%cst, %cst_0) bins(%c4) : f32, f32
      %c1_i32 = arith.constant 1 : i32
      histo.yield bin[%bin] if %keep with(%c1_i32 : i32)
    } -> tensor<2x4xi32>
    %11 = histo.generic maps [#map] groups [#histo.group<(d0, d1) -> (d0), add>] ins(%arg1 : tensor<2x?xi32>) outs(%8 : tensor<2x4xi32>) plan #histo.plan<{tier = partitioned, launch = cooperative, threads = 256, items = 32, blocks_per_sm = 3, slice = 8192}> {
    ^bb0(%arg3: i32):
      %18 = arith.index_cast %arg3 : i32 to index
      %c1_i32 = arith.constant 1 : i32
      %true = arith.constant true
      histo.yield bin[%18] if %true with(%c1_i32 : i32)
    } -> tensor<2x4xi32>
    %dim = tensor.dim %arg1, %c1 : tensor<2x?xi32>
    %12 = tensor.empty(%dim) : tensor<?xi32>
    %13 = histo.generic overwrite maps [#map] groups [#histo.group<(d0, d1) -> (d1), add>] ins(%arg1 : tensor<2x?xi32>) outs(%12 : tensor<?xi32>) plan #histo.plan<{tier = register, mapping = columns, window = 32, width = 4, launch = plain, threads = 256, items = 12, blocks_per_sm = 4}, {tier = register, mapping = columns, window = 32, launch = plain, threads = 256, items = 8, blocks_per_sm = 4}> {
    ^bb0(%arg3: i32):
      %c0_i32 = arith.constant 0 : i32
      %18 = arith.cmpi ne, %arg3, %c0_i32 : i32
      %c1_i32 = arith.constant 1 : i32
      histo.yield bin[] if %18 with(%c1_i32 : i32)
    } -> tensor<?xi32>
    %14 = tensor.empty() : tensor<1048576xi32>
    %15 = histo.generic overwrite maps [#map] groups [#histo.group<(d0, d1) -> (), add>] ins(%arg1 : tensor<2x?xi32>) outs(%14 : tensor<1048576xi32>) plan #histo.plan<{tier = packed, launch = cooperative, threads = 1024, items = 12, blocks_per_sm = 1, slice = 209716, bits = 8, max_repeats = 2}, {tier = cached, launch = cooperative, threads = 1024, items = 12, blocks_per_sm = 1, replicas = 1, cache = cuckoo, slots = 16384, aggregate = run, spill = output}> {
    ^bb0(%arg3: i32):
      %18 = arith.index_cast %arg3 : i32 to index
      %c1_i32 = arith.constant 1 : i32
      %true = arith.constant true
      histo.yield bin[%18] if %true with(%c1_i32 : i32)
    } -> tensor<1048576xi32>
    %16 = tensor.empty() : tensor<2x4xi32>
    %17 = histo.generic overwrite maps [#map] groups [#histo.group<(d0, d1) -> (d0), add>] ins(%arg1 : tensor<2x?xi32>) outs(%16 : tensor<2x4xi32>) plan #histo.plan<{tier = global, launch = plain, threads = 1024, items = 12, blocks_per_sm = 1}> {
    ^bb0(%arg3: i32):
      %18 = arith.index_cast %arg3 : i32 to index
      %c1_i32 = arith.constant 1 : i32
      %true = arith.constant true
      histo.yield bin[%18] if %true with(%c1_i32 : i32)
    } -> tensor<2x4xi32>
    return %1, %4, %6, %17, %10, %11, %13, %15 : tensor<300xi32>, tensor<3xi32>, tensor<3xi32>, tensor<2x4xi32>, tensor<2x4xi32>, tensor<2x4xi32>, tensor<?xi32>, tensor<1048576xi32>
  }
}

