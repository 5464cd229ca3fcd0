// RUN: histo-opt %s --allow-unregistered-dialect --split-input-file --verify-diagnostics \
// RUN:   --histo-check-input --histo-check-input=inlined

func.func @region() {
  // expected-error @below {{histo cannot run a 'other.loop'; lower it first}}
  "other.loop"() ({ "other.end"() : () -> () }) : () -> ()
  return
}

// -----

func.func @plain() {
  // expected-error @below {{histo cannot run a 'other.op'; lower it first}}
  "other.op"() : () -> ()
  return
}

// -----

// expected-error @below {{the constants take more than 256 MiB}}
memref.global "private" constant @large : memref<100000000xi32> = dense<1>
