// RUN: histo-opt %s --histo-generalize --histo-to-threads --canonicalize --cse | FileCheck %s
// RUN: histo-opt %s --histo-lower-to-threads | FileCheck %s --check-prefix=RUNTIME

// CHECK-LABEL: func @count
// CHECK:       histo.thread_count
// CHECK:       %[[COUNTERS:.*]] = memref.alloc(%{{.*}}) : memref<?xi32>
// CHECK:       histo.run_tasks
// CHECK:         %[[SLOTS:.*]] = memref.alloca() : memref<128xi32>
// The loop that bins has no branch.
// CHECK:         memref.load %reinterpret_cast
// CHECK-NOT:     scf.if
// CHECK:         memref.store %{{.*}}, %[[SLOTS]]
// CHECK:         memref.prefetch
// CHECK:         memref.load %[[SLOTS]]
// CHECK:         memref.store %{{.*}}, %[[COUNTERS]]
// CHECK:       histo.has_failed
// CHECK:       histo.run_tasks
// CHECK:         memref.store %{{.*}}, %arg1
// CHECK:       histo.explain "loops"

// RUNTIME-LABEL: func @count
// RUNTIME:         constant @histo.task
// RUNTIME:         llvm.call @histoRunTasks
// RUNTIME:         memref.dealloc
// RUNTIME:       func private @histo.task(%{{.*}}: !llvm.ptr, %{{.*}}: index, %{{.*}}: !llvm.ptr)
func.func @count(%x: memref<?xi32>, %out: memref<8xi64>) {
  histo.bincount overwrite ins(%x : memref<?xi32>) outs(%out : memref<8xi64>)
  return
}
