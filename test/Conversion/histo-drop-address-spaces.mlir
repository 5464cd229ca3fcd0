// RUN: histo-opt %s --histo-generalize --histo-drop-address-spaces | FileCheck %s

!global = memref<4xi32, #gpu.address_space<global>>

// CHECK-LABEL: func @on_device(%arg0: memref<4xi32>, %arg1: memref<4xi32>)
// CHECK-NEXT:    histo.generic
func.func @on_device(%ids: !global, %out: memref<4xi32, 1>) attributes {histo.on_device} {
  histo.bincount ins(%ids : !global) outs(%out : memref<4xi32, 1>)
  return
}

// CHECK-LABEL: func @of_the_host(%arg0: memref<4xi32, #gpu.address_space<global>>
// CHECK-NEXT:    %[[IDS:.*]] = memref.memory_space_cast %arg0
// CHECK-NEXT:    histo.generic {{.*}} ins(%[[IDS]] : memref<4xi32>) outs(%arg1 : memref<4xi32, 3>)
func.func @of_the_host(%ids: !global, %out: memref<4xi32, 3>) {
  histo.bincount ins(%ids : !global) outs(%out : memref<4xi32, 3>)
  return
}
