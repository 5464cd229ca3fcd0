// Percentile calibration for quantization: the range that holds all but a share of
// each channel's weights at either end.

func.func @clip(%weights: tensor<?x?xf32>, %share: f64) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f64
  %rest = arith.subf %one, %share : f64
  %channels = tensor.dim %weights, %c0 : tensor<?x?xf32>
  %init = tensor.empty(%channels) : tensor<?x2xf32>
  %ends = histo.quantile linear ins(%weights : tensor<?x?xf32>) axes [1]
      at(%share, %rest : f64, f64) outs(%init : tensor<?x2xf32>) -> tensor<?x2xf32>
  return %ends : tensor<?x2xf32>
}

// RUN: histo-run %s --input=1x5xf32=9,-7,1,2,3 --input=0.125 --output %t.npy
// RUN: %npy show %t.npy | FileCheck %s
// CHECK: float32 (1, 2) {0: -3.0, 1: 6.0}
