// RUN: histo-opt %s --histo-to-runtime | FileCheck %s
// RUN: histo-opt %s --histo-to-runtime --histo-to-nvvm --histo-embed-ptx | FileCheck %s --check-prefix=EMBED
// RUN: not histo-opt %s --histo-embed-ptx 2>&1 | FileCheck %s --check-prefix=EARLY

gpu.module @kernels attributes {histo.target = #histo.target<chip = "sm_80">} {
  gpu.func @first(%out: memref<?xi32>) kernel { gpu.return }
  gpu.func @second() kernel { gpu.return }
}

// CHECK-LABEL: func @host(%arg0: index, %arg1: !llvm.ptr)
// CHECK: llvm.call @histoGetStatusWord(%arg1)
// CHECK: %[[KERNEL:.*]] = llvm.mlir.addressof @first.kernel
// CHECK: llvm.call @histoGetResidentBlocks(%arg1, %[[KERNEL]],
// CHECK: llvm.call @histoExplain(%arg1,
// A memref of rank 1 is five arguments.
// CHECK-COUNT-5: llvm.getelementptr
// CHECK-NOT: llvm.getelementptr
// CHECK: llvm.call @histoLaunch(%arg1,
// CHECK: llvm.call @histoFail(%arg1,
func.func @host(%bytes: index) {
  %word = histo.status_word : memref<?xi32>
  %n = histo.resident_blocks cooperative @kernels::@first threads(64) shared(%bytes) per_sm(2)
  histo.explain "tier=shared"
  histo.launch cooperative @kernels::@first threads(64) shared(%bytes) blocks(%n)
      args(%word : memref<?xi32>)
  histo.fail unsupported "a \"quoted\" %s"
  histo.launch @kernels::@second threads(64) shared(%bytes) blocks(%n)
  return
}

// CHECK-LABEL: func @caller(%arg0: index, %arg1: !llvm.ptr)
// CHECK-NEXT: call @host(%arg0, %arg1)
func.func @caller(%bytes: index) {
  call @host(%bytes) : (index) -> ()
  return
}

// CHECK-LABEL: func @bystander()
func.func @bystander() { return }

// CHECK: constant @first.ptx("\00")
// CHECK: "a \22quoted\22 %s\00"

// EMBED-NOT: gpu.module
// EMBED: constant @first.ptx("{{.*}}.target sm_80{{.*}}.entry first(
// EMBED-NOT: .entry second
// EMBED: constant @second.ptx("{{.*}}.entry second(

// EARLY: the kernels are not ready to embed
