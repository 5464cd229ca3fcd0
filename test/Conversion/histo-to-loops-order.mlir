// The plain loops that define sorts, rows and quantiles, run on the CPU.

// RUN: histo-opt %s --histo-generalize --histo-to-loops -o %t.mlir
// RUN: not grep -E 'histo\.(generic|run_tasks)' %t.mlir
// RUN: histo-run %t.mlir --device=cpu --input=4xi32=1,0,1,9 --input=4x1xf32=4,-1,2,8 \
// RUN:   --input=6xi32=7 --input=2x1xf32=7 --input=1xf32=7 \
// RUN:   --output %t.order.npy --output %t.sums.npy --output %t.median.npy
// RUN: %npy show %t.order.npy > %t.txt
// RUN: %npy show %t.sums.npy >> %t.txt
// RUN: %npy show %t.median.npy >> %t.txt
// RUN: FileCheck %s < %t.txt
// CHECK: int32 (6,) {0: 1, 1: -1, 3: 2, 4: -1, 5: -1}
// CHECK: float32 (2, 1) {0: -1.0, 1: 6.0}
// CHECK: float32 (1,) {0: 3.0}

func.func @f(%ids: memref<4xi32>, %rows: memref<4x1xf32>, %order: memref<6xi32>,
             %sums: memref<2x1xf32>, %median: memref<1xf32>) {
  %c2 = arith.constant 2 : index
  %half = arith.constant 0.5 : f64
  histo.sort_by_bin ins(%ids : memref<4xi32>) bins(%c2) align(%c2) order(%order : memref<6xi32>)
  histo.segment add overwrite ins(%rows : memref<4x1xf32>) ids(%ids : memref<4xi32>)
      outs(%sums : memref<2x1xf32>)
  histo.quantile linear ins(%rows : memref<4x1xf32>) at(%half : f64) outs(%median : memref<1xf32>)
  return
}
