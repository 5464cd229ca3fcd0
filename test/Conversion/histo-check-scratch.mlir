// RUN: histo-opt %s --histo-check-scratch --split-input-file --verify-diagnostics

module attributes {histo.target = #histo.target<chip = "sm_90", scratch_limit = 100>} {
  func.func @one_after_the_other() {
    %bytes = arith.constant 60 : index
    %first = histo.acquire_scratch %bytes : memref<?xi8>
    histo.release_scratch %first : memref<?xi8>
    %second = histo.acquire_scratch %bytes : memref<?xi8>
    histo.release_scratch %second : memref<?xi8>
    return
  }

  func.func @together() {
    %bytes = arith.constant 60 : index
    %first = histo.acquire_scratch %bytes : memref<?xi8>
    // expected-error @+1 {{temporary arrays of 120 bytes would pass the scratch limit of 100 bytes}}
    %second = histo.acquire_scratch %bytes : memref<?xi8>
    return
  }
}

// -----

module attributes {histo.target = #histo.target<chip = "sm_90">} {
  func.func @no_variant_can_run() {
    // expected-error @+1 {{the reason}}
    histo.fail unsupported "the reason"
    return
  }
}
