// RUN: histo-opt %s | FileCheck %s
// RUN: histo-opt %s --emit-bytecode -o %t && histo-opt %t | FileCheck %s

// The version is the only byte that follows the dialect's section header.
// RUN: %python -c "import sys; b = open(sys.argv[1], 'rb').read(); assert b.count(b'\x07\x03\x07') == 1; \
// RUN:   sys.stdout.buffer.write(b.replace(b'\x07\x03\x07', b'\x07\x03\x09'))" %t > %t.later
// RUN: not histo-opt %t.later 2>&1 | FileCheck %s --check-prefix=LATER
// LATER: error: this histo reads bytecode up to version 3, not 4; use a later release

// Versions 1 and 2 could guard a variant on the data. The variants after it take any data.
// CHECK: plan #histo.plan<{tier = shared, max_bins = 9}, {tier = private}>
func.func @max_repeats(%ids: memref<?xi32>, %out: memref<?xi32>) {
  histo.bincount ins(%ids : memref<?xi32>) outs(%out : memref<?xi32>)
      plan #histo.plan<{tier = shared, max_bins = 9}, {tier = packed, max_repeats = 2}, {tier = private}>
  return
}
