// RUN: histo-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{unknown chip 'sm_60'; use one of sm_75, sm_80,}}
module attributes {histo.target = #histo.target<chip = "sm_60">} {}
// -----
// expected-error @+1 {{write 'histo.target' as #histo.target<chip = "sm_90">}}
module attributes {histo.target = "sm_90"} {}
// -----
// expected-error @+1 {{unknown attribute "histo.chip"}}
module attributes {histo.chip = "sm_90"} {}
// -----
// expected-error @+1 {{'sms' must be from 1 to}}
#target = #histo.target<chip = "sm_90", sms = 0>
// -----
// expected-error @+1 {{'shared_bytes' must be from 16384 to}}
#target = #histo.target<chip = "sm_90", shared_bytes = 228>
// -----
// expected-error @+1 {{'l2_bytes' cannot be negative}}
#target = #histo.target<chip = "sm_90", l2_bytes = -1>

// -----

// expected-error @+1 {{'bandwidth' must be positive}}
#target = #histo.target<chip = "sm_90", bandwidth = 0>
// -----
// expected-error @+1 {{a plan needs at least one variant}}
#plan = #histo.plan<>
// -----
// expected-error @+1 {{the last variant of a plan must always run}}
#plan = #histo.plan<{max_bins = 4}>
// -----
// expected-error @+1 {{unknown plan field 'warps'; use one of tier, mapping,}}
#plan = #histo.plan<{warps = 4}>
// -----
// expected-error @+1 {{unknown tier 'fast'; use one of register, shared,}}
#plan = #histo.plan<{tier = fast}>
// -----
// expected-error @+1 {{'threads' is set twice}}
#plan = #histo.plan<{threads = 32, threads = 64}>
// -----
// expected-error @+1 {{'items' must be a positive integer, not '0'}}
#plan = #histo.plan<{items = 0}>
// -----
// expected-error @+1 {{'threads' must be a multiple of 32, up to 1024}}
#plan = #histo.plan<{threads = 100}>
// -----
// expected-error @+1 {{'replicas' must be a power of two, up to 32}}
#plan = #histo.plan<{replicas = 3}>
// -----
// expected-error @+1 {{tier 'global' has no 'replicas'; remove it or change the tier}}
#plan = #histo.plan<{tier = global, replicas = 2}>
