// A target can describe any device of a chip.

// DEFINE: %{device} =
// DEFINE: %{plan} = sed 's/ DEVICE>/%{device}>/' %s | histo-opt --histo-generalize \
// DEFINE:   --histo-configure=chip=sm_90 --histo-select-tier=explain=false

// REDEFINE: %{device} = , sms = 132, l2_bytes = 52428800
// RUN: %{plan} | FileCheck %s --check-prefix=H100
// H100: #histo.target<chip = "sm_90", sms = 132, l2_bytes = 52428800>
// H100: <{tier = shared, launch = roll_call}, {tier = shared, launch = plain,
// H100: {tier = sliced, launch = roll_call}
// H100: <{tier = exchange

// Three slices need three SMs.
// REDEFINE: %{device} = , sms = 2
// RUN: %{plan} | FileCheck %s --check-prefix=UNSLICED --implicit-check-not=sliced
// UNSLICED: tier = partitioned

// Each slice would read the samples from memory.
// REDEFINE: %{device} = , sms = 132, l2_bytes = 1048576
// RUN: %{plan} | FileCheck %s --check-prefix=UNSLICED --implicit-check-not=sliced

// Slow memory hides the work of more slices.
// REDEFINE: %{device} = , bandwidth = 200
// RUN: %{plan} | FileCheck %s --check-prefix=SLOW
// SLOW: memref<600000xi32>) {{.*}}<{tier = sliced

// REDEFINE: %{device} = , shared_bytes = 32768
// RUN: %{plan} | FileCheck %s --check-prefix=SMALL --implicit-check-not='tier = shared'
// SMALL: <{tier = sliced

// REDEFINE: %{device} = , features = none
// RUN: %{plan} | FileCheck %s --check-prefix=PLAIN --implicit-check-not=cooperative \
// RUN:   --implicit-check-not=roll_call
// PLAIN: <{tier = shared, launch = plain,
// PLAIN: <{tier = cached, launch = plain,
// RUN: sed 's/ DEVICE>/%{device}>/' %s | not histo-compile - --plan=tier=partitioned 2>&1 \
// RUN:   | FileCheck %s --check-prefix=FORCED
// FORCED: error: {{.*}} the target has no cooperative launch

// Another chip is another device.
// RUN: %{plan} --histo-configure=chip=sm_80 | FileCheck %s --check-prefix=OTHER
// OTHER: #histo.target<chip = "sm_80">

!ids = memref<268435456xi32>
module attributes {histo.target = #histo.target<chip = "sm_90" DEVICE>} {
  func.func @f(%x: !ids, %few: memref<20000xi32>, %many: memref<170000xi32>,
               %more: memref<600000xi32>) {
    histo.bincount overwrite ins(%x : !ids) outs(%few : memref<20000xi32>)
    histo.bincount overwrite ins(%x : !ids) outs(%many : memref<170000xi32>)
    histo.bincount overwrite ins(%x : !ids) outs(%more : memref<600000xi32>)
    return
  }
}
