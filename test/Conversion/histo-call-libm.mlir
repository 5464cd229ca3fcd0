// RUN: histo-opt %s --histo-call-libm | FileCheck %s

// LLVM has an intrinsic for exp, which it can vectorise, and none for erf.
// CHECK-LABEL: func @f
// CHECK-NEXT:    math.exp
// CHECK-NEXT:    call @erff
func.func @f(%x: f32) -> f32 {
  %exp = math.exp %x : f32
  %erf = math.erf %exp : f32
  return %erf : f32
}
