// RUN: histo-opt %s --split-input-file --histo-offload --canonicalize --verify-diagnostics | FileCheck %s

// Dense dimensions become one, and the widest element decides a thread's strip.
// CHECK-LABEL: func @wide
// CHECK:      gpu.launch
// CHECK:        vector.load {{.*}} {alignment = 4 : i64} : memref<60xi8>, vector<4xi8>
// CHECK:        vector.store {{.*}} {alignment = 16 : i64} : memref<60xi32>, vector<4xi32>
// CHECK:        scf.for
// CHECK:      } {histo.on_device}
func.func @wide(%x: memref<6x10xi8>, %y: memref<6x10xi32>) attributes {histo.on_device} {
  linalg.copy ins(%x : memref<6x10xi8>) outs(%y : memref<6x10xi32>)
  return
}

// CHECK-LABEL: func @unmarked
// CHECK-NEXT: linalg.copy
func.func @unmarked(%x: memref<4xi8>, %y: memref<4xi8>) {
  linalg.copy ins(%x : memref<4xi8>) outs(%y : memref<4xi8>)
  return
}

// -----

// Stores share a launch, and a load moves into the kernel that needs it.
// CHECK-LABEL: func @scalars
// CHECK:      %[[PAIR:.*]] = memref.alloc() {histo.on_device}
// CHECK:      gpu.launch
// CHECK-NEXT:   memref.store
// CHECK-NEXT:   memref.store
// CHECK:      gpu.launch
// CHECK-NEXT:   memref.load %[[PAIR]]
// CHECK:      memref.dealloc %[[PAIR]]
func.func @scalars(%a: i32, %i: index, %j: index, %y: memref<9xi32>) attributes {histo.on_device} {
  %pair = memref.alloc() : memref<2xi32>
  memref.store %a, %pair[%i] : memref<2xi32>
  memref.store %a, %pair[%j] : memref<2xi32>
  %b = memref.load %pair[%i] : memref<2xi32>
  linalg.fill ins(%b : i32) outs(%y : memref<9xi32>)
  return
}

// -----

func.func @power(%x: memref<4xi32>) attributes {histo.on_device} {
  linalg.map ins(%x : memref<4xi32>) outs(%x : memref<4xi32>) (%a: i32, %unused: i32) {
    // expected-error @+1 {{a GPU cannot run this 'math.ipowi', as histo has no lowering of it}}
    %b = math.ipowi %a, %a : i32
    linalg.yield %b : i32
  }
  return
}

// -----

func.func @reshaped(%x: memref<4xi32>, %shape: memref<2xindex>) attributes {histo.on_device} {
  // expected-error @+1 {{as the host would touch the GPU's memory}}
  %y = memref.reshape %x(%shape) : (memref<4xi32>, memref<2xindex>) -> memref<?x?xi32>
  return
}

// -----

func.func @complex(%x: memref<4xcomplex<f32>>, %y: memref<4xcomplex<f32>>) attributes {histo.on_device} {
  // expected-error @+1 {{as histo has no such arrays there}}
  memref.copy %x, %y : memref<4xcomplex<f32>> to memref<4xcomplex<f32>>
  return
}

// -----

memref.global "private" @state : memref<4xi32> = dense<0>
func.func @global() attributes {histo.on_device} {
  // expected-error @+1 {{as the global is not a constant}}
  %x = memref.get_global @state : memref<4xi32>
  return
}

// -----

func.func private @escapes() -> memref<4xi32> attributes {histo.on_device} {
  // expected-error @+1 {{as the array outlives the block that makes it}}
  %x = memref.alloc() : memref<4xi32>
  return %x : memref<4xi32>
}

// -----

// CHECK-LABEL: func @assertions
// CHECK:      %[[WORD:.*]] = histo.status_word
// CHECK:      gpu.launch
// CHECK-NOT:    cf.assert
// CHECK:        memref.store {{.*}}, %[[WORD]]
// CHECK:      gpu.launch
// CHECK:        cf.assert %false, "fatal"
func.func @assertions(%flags: memref<1xi1>) attributes {histo.on_device} {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%flags : memref<1xi1>) {
  ^bb0(%flag: i1):
    cf.assert %flag, "reported"
    linalg.yield
  }
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%flags : memref<1xi1>) {
  ^bb0(%flag: i1):
    cf.assert %flag, "fatal" {histo.fatal}
    linalg.yield
  }
  return
}
