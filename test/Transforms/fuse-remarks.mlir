// RUN: histo-opt %s --histo-generalize --histo-fuse=explain --verify-diagnostics -o %t.explained
// RUN: grep -v '//' %s | histo-opt --histo-generalize --histo-fuse 2>&1 | diff - %t.explained

!ids = tensor<8xi32>

// What fuses in the end gets no remark.
func.func @chain(%x: !ids, %init: !ids) -> !ids {
  %0 = arith.muli %x, %x : !ids
  %1 = arith.addi %0, %x : !ids
  %2 = histo.bincount ins(%1 : !ids) outs(%init : !ids) -> !ids
  return %2 : !ids
}

func.func @unsupported(%x: !ids, %init: !ids) -> !ids {
  // expected-remark @+1 {{'math.ipowi' did not fuse, as a GPU cannot run it}}
  %0 = math.ipowi %x, %x : !ids
  %1 = histo.bincount ins(%0 : !ids) outs(%init : !ids) -> !ids
  return %1 : !ids
}

func.func @returned(%x: !ids, %init: !ids) -> (!ids, !ids) {
  // expected-remark @+1 {{'arith.muli' did not fuse, as another op needs its result}}
  %0 = arith.muli %x, %x : !ids
  %1 = histo.bincount ins(%0 : !ids) outs(%init : !ids) -> !ids
  return %0, %1 : !ids, !ids
}

func.func @reduced(%x: tensor<8x4xi32>, %zeros: !ids, %init: !ids) -> !ids {
  // expected-remark @+1 {{'linalg.reduce' did not fuse, as it is a reduction}}
  %0 = linalg.reduce { arith.addi } ins(%x : tensor<8x4xi32>) outs(%zeros : !ids) dimensions = [1]
  %1 = histo.bincount ins(%0 : !ids) outs(%init : !ids) -> !ids
  return %1 : !ids
}

func.func @filled(%x: !ids, %init: !ids) -> !ids {
  %one = arith.constant 1 : i32
  // expected-remark @+1 {{'linalg.fill' did not fuse, as not every output is filled with its combiner's identity}}
  %0 = linalg.fill ins(%one : i32) outs(%init : !ids) -> !ids
  %1 = histo.bincount ins(%x : !ids) outs(%0 : !ids) -> !ids
  return %1 : !ids
}

!many = tensor<30000xi32>
func.func @siblings(%x: !ids, %a: !many, %b: !many) -> (!many, !many) {
  %0 = histo.bincount ins(%x : !ids) outs(%a : !many) -> !many
  // expected-remark @+1 {{an earlier histogram of the same input would bring more bins than shared memory holds}}
  %1 = histo.bincount ins(%x : !ids) outs(%b : !many) -> !many
  return %0, %1 : !many, !many
}
