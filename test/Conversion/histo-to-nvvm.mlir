// RUN: histo-opt %s --pass-pipeline='builtin.module(gpu.module(histo-to-nvvm))' | FileCheck %s

gpu.module @histo attributes {histo.target = #histo.target<chip = "sm_90">} {
  // CHECK-LABEL: llvm.func @barrier
  // CHECK: nvvm.barrier0
  // CHECK: nvvm.read.ptx.sreg.envreg1
  // CHECK: "atom.add.release.gpu.u32 $0, [$1], $2;", "=r,l,r,~{memory}"
  // CHECK: "ld.acquire.gpu.u32 $0, [$1];", "=r,l,~{memory}"
  // CHECK: nvvm.barrier0
  gpu.func @barrier() kernel {
    histo.grid_sync
    gpu.return
  }

  // CHECK-LABEL: llvm.func @memory
  // CHECK: ld.global.nc{{.*}}.v4.u32
  // CHECK: llvm.atomicrmw add {{.*}} syncscope("block") monotonic : !llvm.ptr<3>, i32
  // CHECK: red.relaxed.gpu.global.add.u64
  gpu.func @memory(%x: memref<?xf16>, %out: memref<?xi64>, %i: index, %mask: i1, %n: i64)
      workgroup(%counters: memref<8xi32, #gpu.address_space<workgroup>>) kernel {
    %words = histo.wide_load %x[%i] if %mask : memref<?xf16> -> vector<4xi32>
    %word = vector.extract %words[2] : i32 from vector<4xi32>
    histo.atomic_add block %word, %counters[%i] : memref<8xi32, #gpu.address_space<workgroup>>
    histo.atomic_add device %n, %out[%i] : memref<?xi64>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @extremes
  // CHECK: llvm.atomicrmw umin {{.*}} syncscope("device") monotonic
  // CHECK: llvm.atomicrmw max {{.*}} syncscope("block") monotonic
  gpu.func @extremes(%x: memref<?xi64>, %i: index, %value: i64) kernel {
    histo.atomic_min device unsigned %value, %x[%i] : memref<?xi64>
    histo.atomic_max block %value, %x[%i] : memref<?xi64>
    gpu.return
  }

  // A masked load starts from the registers that it leaves unchanged.
  // CHECK-LABEL: llvm.func @masked
  // CHECK: llvm.inline_asm {{.*}}ld.global.nc{{.*}}0,1,2,3
  gpu.func @masked(%x: memref<?xi32>, %i: index, %mask: i1, %old: vector<4xi32>) kernel {
    %words = histo.wide_load %x[%i] if %mask else %old : memref<?xi32> -> vector<4xi32>
    %word = vector.extract %words[2] : i32 from vector<4xi32>
    memref.store %word, %x[%i] : memref<?xi32>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @probe
  // CHECK: llvm.load {{.*}} atomic syncscope("block") monotonic
  // CHECK: llvm.cmpxchg {{.*}} syncscope("block") monotonic monotonic
  // CHECK: nvvm.vote.sync ballot
  // CHECK: nvvm.match.sync any
  gpu.func @probe(%keys: memref<?xi32>, %i: index, %bin: i32, %missed: i1) kernel {
    %owner = histo.atomic_load block %keys[%i] : memref<?xi32>
    %rival = histo.atomic_cas block %owner to %bin, %keys[%i] : memref<?xi32>
    %missing = histo.warp_ballot %missed among %rival
    %peers = histo.warp_match %bin among %missing
    gpu.return
  }

  // CHECK-LABEL: llvm.func @swap
  // CHECK: llvm.atomicrmw xchg {{.*}} syncscope("block") monotonic : !llvm.ptr, f64
  gpu.func @swap(%sums: memref<?xf64>, %i: index, %sum: f64) kernel {
    %old = histo.atomic_swap block %sum, %sums[%i] : memref<?xf64>
    gpu.return
  }

  // CHECK-LABEL: llvm.func @no_libdevice
  // CHECK: llvm.intr.fabs
  // CHECK: llvm.intr.maxnum
  gpu.func @no_libdevice(%x: f32) kernel {
    %0 = math.absf %x : f32
    %1 = arith.maxnumf %0, %x : f32
    gpu.return
  }
}

// CHECK: gpu.func @not_ours
gpu.module @host_compilers {
  gpu.func @not_ours() kernel { gpu.return }
}
