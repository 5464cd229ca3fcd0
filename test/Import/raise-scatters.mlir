// RUN: histo-opt %s --allow-unregistered-dialect --histo-raise --verify-diagnostics | FileCheck %s

!bins = tensor<8xi32>
!ids = tensor<64x1xi32>
!updates = tensor<64xi32>
!one = tensor<i32>
#points = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>

// Constants move into the op, and then nothing foreign is left.
// CHECK-LABEL: func @constants
// CHECK-NOT:  stablehlo
// CHECK:      histo.generic overwrite {{.*}} ins(%arg0 : tensor<64x1xi32>)
// CHECK:        with(%c1_i32 : i32)
// CHECK-NOT:  stablehlo
func.func @constants(%ids: !ids) -> !bins {
  %zeros = "stablehlo.constant"() <{value = dense<0> : !bins}> : () -> !bins
  %one = "stablehlo.constant"() <{value = dense<1> : !one}> : () -> !one
  %ones = "stablehlo.broadcast_in_dim"(%one) : (!one) -> !updates
  %0 = "stablehlo.scatter"(%zeros, %ids, %ones) <{scatter_dimension_numbers = #points}> ({
  ^bb0(%old: !one, %update: !one):
    %new = "stablehlo.add"(%old, %update) : (!one, !one) -> !one
    "stablehlo.return"(%new) : (!one) -> ()
  }) : (!bins, !ids, !updates) -> !bins
  return %0 : !bins
}

// The update comes first here.
// CHECK-LABEL: func @iree
// CHECK:      histo.generic maps {{.*}} min>] ins(%arg0, %arg1 : {{.*}}) outs(%arg2 :
// CHECK-NEXT: ^bb0(%{{.*}}: i32, %[[UPDATE:.*]]: i32):
// CHECK:        %[[SQUARE:.*]] = arith.muli %[[UPDATE]], %[[UPDATE]]
// CHECK:        with(%[[SQUARE]] : i32)
func.func @iree(%ids: !ids, %updates: !updates, %init: !bins) -> !bins {
  %0 = "iree_linalg_ext.scatter"(%updates, %ids, %init) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%update: i32, %old: i32):
    %square = arith.muli %update, %update : i32
    %new = arith.minsi %square, %old : i32
    "iree_linalg_ext.yield"(%new) : (i32) -> ()
  }) : (!updates, !ids, !bins) -> !bins
  return %0 : !bins
}

// CHECK-LABEL: func @refused
// CHECK-NOT:  histo.
func.func @refused(%ids: !ids, %updates: !updates, %init: !bins, %rows: tensor<64x2xi32>,
                   %table: tensor<8x3xi32>, %w: tensor<64xf32>, %sums: tensor<8xf32>) {
  // expected-remark @+1 {{it replaces a bin's value}}
  "stablehlo.scatter"(%init, %ids, %updates) <{scatter_dimension_numbers = #points}> ({
  ^bb0(%old: !one, %update: !one):
    "stablehlo.return"(%update) : (!one) -> ()
  }) : (!bins, !ids, !updates) -> !bins

  // expected-remark @+1 {{'stablehlo.multiply' is not the add, min or max of i32}}
  "stablehlo.scatter"(%init, %ids, %updates) <{scatter_dimension_numbers = #points}> ({
  ^bb0(%old: !one, %update: !one):
    %new = "stablehlo.multiply"(%old, %update) : (!one, !one) -> !one
    "stablehlo.return"(%new) : (!one) -> ()
  }) : (!bins, !ids, !updates) -> !bins

  // expected-remark @+1 {{'stablehlo.subtract' is not the add, min or max of i32}}
  "stablehlo.scatter"(%init, %ids, %updates) <{scatter_dimension_numbers = #points}> ({
  ^bb0(%old: !one, %update: !one):
    %new = "stablehlo.subtract"(%update, %old) : (!one, !one) -> !one
    "stablehlo.return"(%new) : (!one) -> ()
  }) : (!bins, !ids, !updates) -> !bins

  // expected-remark @+1 {{it scatters slices that are not whole rows}}
  "stablehlo.scatter"(%table, %ids, %rows) <{scatter_dimension_numbers = #stablehlo.scatter<
      update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: !one, %update: !one):
    %new = "stablehlo.add"(%old, %update) : (!one, !one) -> !one
    "stablehlo.return"(%new) : (!one) -> ()
  }) : (tensor<8x3xi32>, !ids, tensor<64x2xi32>) -> tensor<8x3xi32>

  // expected-remark @+1 {{it would reorder a float sum}}
  "tm_tensor.scatter"(%w, %ids, %sums) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%update: f32, %old: f32):
    %new = arith.addf %old, %update : f32
    "tm_tensor.yield"(%new) : (f32) -> ()
  }) : (tensor<64xf32>, !ids, tensor<8xf32>) -> tensor<8xf32>

  // expected-remark @+1 {{not in a form that histo knows}}
  "tm_tensor.scatter"(%updates, %ids, %init) <{dimension_map = array<i64: 5>}> ({
  ^bb0(%update: i32, %old: i32):
    %new = arith.addi %old, %update : i32
    "tm_tensor.yield"(%new) : (i32) -> ()
  }) : (!updates, !ids, !bins) -> !bins

  // expected-remark @+1 {{it is not a scatter of one tensor of updates}}
  "stablehlo.scatter"() : () -> ()
  return
}

// A row is a batch dimension that follows the bins.
// CHECK-LABEL: func @rows
// CHECK-NEXT: histo.generic {{.*}}#histo.group<(d0, d1, d2) -> (d2), add, row_dims = 1>
// CHECK-SAME:   outs(%arg2 : tensor<8x2xi32>)
// CHECK-NOT:  linalg.transpose
func.func @rows(%ids: !ids, %rows: tensor<64x2xi32>, %table: tensor<8x2xi32>) -> tensor<8x2xi32> {
  %0 = "tm_tensor.scatter"(%rows, %ids, %table) <{dimension_map = array<i64: 0>}> ({
  ^bb0(%update: i32, %old: i32):
    %new = arith.addi %old, %update : i32
    "tm_tensor.yield"(%new) : (i32) -> ()
  }) : (tensor<64x2xi32>, !ids, tensor<8x2xi32>) -> tensor<8x2xi32>
  return %0 : tensor<8x2xi32>
}
