// RUN: histo-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // expected-error @+1 {{names no kernel: @kernels::@k}}
  %0 = histo.resident_blocks @kernels::@k threads(32) shared(%n) per_sm(1)
  return
}
// -----
gpu.module @kernels {
  gpu.func @k(%x: f32) kernel { gpu.return }
}
func.func @f(%n: index) {
  // expected-error @+1 {{needs arguments of type ('f32')}}
  histo.launch @kernels::@k threads(32) shared(%n) blocks(%n) args(%n : index)
  return
}

// -----

func.func @tasks(%count: index) {
  // expected-error @+1 {{needs a region that takes the task, as an index}}
  histo.run_tasks %count {
  ^bb0(%task: i32):
  }
  return
}
