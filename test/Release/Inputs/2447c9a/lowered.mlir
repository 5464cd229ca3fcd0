module attributes {gpu.container_module, histo.target = #histo.target<chip = "sm_90">} {
  gpu.module @kernels attributes {histo.target = #histo.target<chip = "sm_90">} {
    gpu.func @count(%arg0: memref<?xf32>, %arg1: memref<?xi32>) kernel {
      %thread_id_x = gpu.thread_id  x
      %true = arith.constant true
      %c-1_i32 = arith.constant -1 : i32
      %0 = histo.grid_arrive
      %1 = histo.wide_load %arg0[%thread_id_x] if %true : memref<?xf32> -> vector<4xi32>
      %2 = histo.wide_load keep %arg0[%thread_id_x] if %true : memref<?xf32> -> vector<2xi32>
      %3 = vector.extract %1[0] : i32 from vector<4xi32>
      %4 = vector.extract %2[1] : i32 from vector<2xi32>
      histo.grid_sync after %0
      %5 = histo.warp_ballot %true among %c-1_i32
      %6 = histo.warp_match %3 among %5
      %7 = histo.warp_shuffle %6 from %4 among %5
      %8 = histo.pin %7
      %9 = histo.atomic_fetch_add block %8, %arg1[%thread_id_x] : memref<?xi32>
      %10 = histo.atomic_load block %arg1[%thread_id_x] : memref<?xi32>
      %11 = histo.atomic_cas device %10 to %9, %arg1[%thread_id_x] : memref<?xi32>
      histo.atomic_add device %11, %arg1[%thread_id_x] : memref<?xi32>
      histo.grid_sync
      gpu.return
    }
  }
  func.func @on_gpu(%arg0: memref<?xf32>) {
    %0 = histo.held_scratch
    %1 = histo.status_word : memref<?xi32>
    %2 = histo.acquire_scratch %0 : memref<?xi8>
    %3 = histo.resident_blocks cooperative @kernels::@count threads(1024) shared(%0) per_sm(2)
    histo.explain "tier=shared" skipped "too many bins"
    histo.explain "tier=global"
    histo.launch cooperative @kernels::@count threads(1024) shared(%0) blocks(%3) args(%arg0, %1 : memref<?xf32>, memref<?xi32>)
    histo.release_scratch %2 : memref<?xi8>
    histo.fail unsupported "no room"
    return
  }
  func.func @on_cpu(%arg0: memref<?xi1>) {
    %0 = histo.thread_count
    histo.run_tasks %0 {
    ^bb0(%arg1: index):
      histo.fail invalid_argument "no bins"
      %1 = histo.has_failed
      memref.store %1, %arg0[%arg1] : memref<?xi1>
    }
    return
  }
}

