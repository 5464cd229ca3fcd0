// RUN: histo-opt %s --histo-load-bools-as-bytes | FileCheck %s

// CHECK-LABEL: func @mask
// CHECK:         %[[BYTE:.*]] = memref.load {{.*}} : memref<?xi8>
// CHECK:         arith.cmpi {{.*}}, %[[BYTE]], %c0_i8
func.func @mask(%mask: memref<?xi1>, %i: index) -> i1 {
  %bit = memref.load %mask[%i] : memref<?xi1>
  return %bit : i1
}

// CHECK-LABEL: func @on_the_stack
// CHECK:         memref.load {{.*}} : memref<i1>
func.func @on_the_stack() -> i1 {
  %flag = memref.alloca() : memref<i1>
  %bit = memref.load %flag[] : memref<i1>
  return %bit : i1
}
