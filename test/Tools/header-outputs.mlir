// An argument is an output if anything that may alias it is written.

// RUN: histo-compile %s --chip=cpu --emit=header | FileCheck %s

// CHECK-LABEL: HistoStatus either(
// CHECK-NEXT:  {{^ *}}const uint8_t *arg0
// CHECK-NEXT:  {{^ *}}int32_t *arg1
// CHECK-NEXT:  {{^ *}}int32_t *arg2
func.func @either(%x: memref<?xui8>, %a: memref<4xi32>, %b: memref<4xi32>, %first: i1) {
  %out = arith.select %first, %a, %b : memref<4xi32>
  histo.bincount ins(%x : memref<?xui8>) outs(%out : memref<4xi32>)
  return
}
