// RUN: histo-compile %examples/bytes.mlir --chip=sm_90 --emit=ptx | FileCheck %s --check-prefix=BYTES
// RUN: histo-compile %s --chip=sm_75 | FileCheck %s --implicit-check-not=fma.rn.f64 --implicit-check-not=.local \
// RUN:   --implicit-check-not=call.uni --implicit-check-not=approx

// BYTES: .target sm_90
// BYTES: .extern .shared
// BYTES-LABEL: .entry histo_bytes_shared_cooperative(
// BYTES: .maxntid
// BYTES: ld.global.nc{{.*}}.v4.u32
// BYTES: %envreg1
// BYTES: atom.add.release.gpu.u32
// BYTES: atom.shared.add.u32
// BYTES: ld.acquire.gpu.u32
// BYTES: red.relaxed.gpu.global.add.u64

// Without .rn, ptxas could still fuse the steps of an edge.
// CHECK: .target sm_75
// CHECK: mul.rn.f64
// CHECK: add.rn.f64
// CHECK: cvt.rn.f32.f64
func.func @f(%x: memref<?xbf16>, %lo: memref<f64>, %hi: memref<f64>, %out: memref<100xi32>) {
  histo.even ins(%x : memref<?xbf16>) range(%lo, %hi : memref<f64>) outs(%out : memref<100xi32>)
  return
}
