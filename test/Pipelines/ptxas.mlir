// REQUIRES: ptxas
// RUN: cat %s %examples/*.mlir > %t.mlir
// DEFINE: %{chip} =
// DEFINE: %{assemble} = histo-compile %t.mlir --chip=%{chip} -o %t.ptx && \
// DEFINE:   ptxas -arch=%{chip} --warning-as-error %t.ptx -o %t.cubin
// REDEFINE: %{chip} = sm_75
// RUN: %{assemble}
// REDEFINE: %{chip} = sm_80
// RUN: %{assemble}
// REDEFINE: %{chip} = sm_90
// RUN: %{assemble}
// REDEFINE: %{chip} = sm_100
// RUN: %{assemble}
// RUN: sh -ec 'for chip in sm_86 sm_87 sm_89 sm_103 sm_110 sm_120 sm_121; do \
// RUN:   histo-compile %examples/histc.mlir --chip=$chip -o %t.ptx; \
// RUN:   ptxas -arch=$chip %t.ptx -o %t.cubin; done'

// The types and rules that the examples leave out.
func.func @others(%bools: memref<?xi1>, %halves: memref<?xf16>, %brains: memref<?xbf16>,
                  %longs: memref<?xui64>, %out: memref<50xi32>, %lo: bf16, %hi: bf16,
                  %first: memref<i64>, %last: memref<i64>) {
  histo.bincount ins(%bools : memref<?xi1>) outs(%out : memref<50xi32>)
  histo.even ins(%halves : memref<?xf16>) range(%lo, %hi : bf16) rule scale outs(%out : memref<50xi32>)
  histo.even ins(%brains : memref<?xbf16>) range(%lo, %hi : bf16) outs(%out : memref<50xi32>)
  histo.even ins(%longs : memref<?xui64>) range(%first, %last : memref<i64>) outs(%out : memref<50xi32>)
  return
}

func.func @sums(%ids: memref<?xi32>, %w: memref<?xf64>, %out: memref<?xf64>, %x: memref<?xi8>,
                %narrow: memref<9xi8>, %counts: memref<?xi64>) {
  histo.bincount deterministic ins(%ids : memref<?xi32>) weights(%w : memref<?xf64>)
      outs(%out : memref<?xf64>) plan #histo.plan<{tier = sliced}>
  histo.bincount ins(%ids : memref<?xi32>) weights(%x : memref<?xi8>) outs(%narrow : memref<9xi8>)
  histo.bincount ins(%ids : memref<?xi32>) outs(%counts : memref<?xi64>)
      plan #histo.plan<{tier = packed}>
  return
}

func.func @policies(%x: tensor<?xi64>, %out: tensor<3xi64>) -> tensor<3xi64> {
  %edges = arith.constant dense<[0.0, 1.0, 10.0, 100.0]> : tensor<4xf16>
  %0 = histo.range ins(%x : tensor<?xi64>) edges(%edges : tensor<4xf16>) outs(%out : tensor<3xi64>)
      plan #histo.plan<{cache = single, aggregate = warp, spill = private}> -> tensor<3xi64>
  return %0 : tensor<3xi64>
}
