// Narrow rows are sorted once their sums in f64 would outgrow the target's L2.

// DEFINE: %{device} =
// DEFINE: %{plan} = sed 's/ DEVICE>/%{device}>/' %s | histo-opt --histo-generalize --histo-select-tier=explain=false
// RUN: %{plan} | FileCheck %s -DLEAST=6553601
// REDEFINE: %{device} = , l2_bytes = 1048576
// RUN: %{plan} | FileCheck %s -DLEAST=131073
// REDEFINE: %{device} = , l2_bytes = 0
// RUN: %{plan} | FileCheck %s -DLEAST=1

// CHECK: {tier = gather, mapping = rows, launch = plain, min_samples_per_bin = 4, min_entries = 8, min_results = [[LEAST]]}
module attributes {histo.target = #histo.target<chip = "sm_90" DEVICE>} {
  func.func @f(%rows: memref<?x?xf32>, %ids: memref<?xi32>, %out: memref<?x?xf32>) {
    histo.segment add ins(%rows : memref<?x?xf32>) ids(%ids : memref<?xi32>) outs(%out : memref<?x?xf32>)
    return
  }
}
