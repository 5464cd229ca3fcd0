// How often each byte value occurs, as torch.bincount counts it.
//
//   histo-run examples/bytes.mlir --input ANY_FILE

func.func @bytes(%data: tensor<?xui8>) -> tensor<256xi64> {
  %init = tensor.empty() : tensor<256xi64>
  %counts = histo.bincount overwrite ins(%data : tensor<?xui8>)
      outs(%init : tensor<256xi64>) -> tensor<256xi64>
  return %counts : tensor<256xi64>
}

// RUN: printf 'abcab' > %t
// RUN: histo-run %s --input %t | FileCheck %s
// CHECK:      97  2
// CHECK-NEXT: 98  2
// CHECK-NEXT: 99  1
