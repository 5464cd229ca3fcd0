// RUN: histo-opt %s --split-input-file --plan=tier=shared,launch=cooperative \
// RUN:   --histo-generalize --histo-offload --histo-configure=chip=sm_90 \
// RUN:   --histo-select-tier=explain=0 --histo-select-tiling=explain=0 \
// RUN:   --histo-select-cache=explain=0 --histo-to-gpu | FileCheck %s

// The histogram's kernel runs the loop, which reads and writes none of its
// arrays. The loop keeps its own kernel, for when that grid is too small.
// CHECK-LABEL: gpu.func @histo_apart_shared_cooperative
// CHECK:       arith.sitofp
// CHECK:       gpu.return
func.func @apart(%x: memref<?xi32>, %out: memref<4xi32> {llvm.noalias},
                 %ramp: memref<?xf32> {llvm.noalias}) attributes {histo.on_device} {
  linalg.map outs(%ramp : memref<?xf32>) (%old: f32) {
    %index = linalg.index 0 : index
    %integer = arith.index_cast %index : index to i32
    %real = arith.sitofp %integer : i32 to f32
    linalg.yield %real : f32
  }
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<4xi32>)
  return
}

// -----

// These arguments may overlap, so the order of the two ops has to stay.
// CHECK-LABEL: gpu.func @histo_overlapping_shared_cooperative
// CHECK-NOT:   arith.sitofp
// CHECK:       gpu.return
func.func @overlapping(%x: memref<?xi32>, %out: memref<4xi32>,
                       %ramp: memref<?xf32>) attributes {histo.on_device} {
  linalg.map outs(%ramp : memref<?xf32>) (%old: f32) {
    %index = linalg.index 0 : index
    %integer = arith.index_cast %index : index to i32
    %real = arith.sitofp %integer : i32 to f32
    linalg.yield %real : f32
  }
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<4xi32>)
  return
}
