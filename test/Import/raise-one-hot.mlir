// RUN: histo-opt %s --histo-raise --verify-diagnostics | FileCheck %s

#sum = {indexing_maps = [affine_map<(i, b) -> (i)>, affine_map<(i, b) -> (i)>, affine_map<(i, b) -> (b)>],
        iterator_types = ["reduction", "parallel"]}

// As torch-mlir prints it: ids in a column, against a constant range.
// CHECK-LABEL: func @apart
// CHECK-NOT:  linalg.
// CHECK:      histo.generic {{.*}} ins(%{{.*}} : tensor<?x1xi64>) outs(%arg1 : tensor<4xi32>)
// CHECK:        histo.yield bin[%{{.*}}] if %true
// CHECK-NOT:  linalg.
func.func @apart(%ids: tensor<?x1xi64>, %init: tensor<4xi32>, %room: tensor<?x4xi1>) -> tensor<4xi32> {
  %numbers = arith.constant dense<[0, 1, 2, 3]> : tensor<4xi64>
  %hits = linalg.generic {indexing_maps = [affine_map<(i, b) -> (i, 0)>, affine_map<(i, b) -> (b)>,
                                           affine_map<(i, b) -> (i, b)>],
                          iterator_types = ["parallel", "parallel"]}
      ins(%ids, %numbers : tensor<?x1xi64>, tensor<4xi64>) outs(%room : tensor<?x4xi1>) {
  ^bb0(%id: i64, %number: i64, %unused: i1):
    %hit = arith.cmpi eq, %id, %number : i64
    linalg.yield %hit : i1
  } -> tensor<?x4xi1>
  %ones = arith.extui %hits : tensor<?x4xi1> to tensor<?x4xi32>
  %counts = linalg.reduce { arith.addi } ins(%ones : tensor<?x4xi32>) outs(%init : tensor<4xi32>) dimensions = [0]
  return %counts : tensor<4xi32>
}

// CHECK-LABEL: func @selected
// CHECK:      histo.generic {{.*}} ins(%arg0, %arg1 :
func.func @selected(%ids: tensor<?xi32>, %w: tensor<?xf32>, %init: tensor<?xf32>) -> tensor<?xf32> {
  %zero = arith.constant 0.0 : f32
  %sums = linalg.generic #sum ins(%ids, %w : tensor<?xi32>, tensor<?xf32>) outs(%init : tensor<?xf32>) {
  ^bb0(%id: i32, %weight: f32, %old: f32):
    %index = linalg.index 1 : index
    %number = arith.index_cast %index : index to i32
    %hit = arith.cmpi eq, %number, %id : i32
    %update = arith.select %hit, %weight, %zero : f32
    %new = arith.addf %old, %update : f32
    linalg.yield %new : f32
  } -> tensor<?xf32>
  return %sums : tensor<?xf32>
}

// CHECK-LABEL: func @refused
// CHECK-NOT:  histo.
func.func @refused(%ids: tensor<?xi8>, %w: tensor<?xf32>, %few: tensor<9xf32>, %many: tensor<300xf32>)
    -> (tensor<9xf32>, tensor<9xf32>, tensor<300xf32>) {
  %zero = arith.constant 0.0 : f32
  // expected-remark @+1 {{a weight that is not finite would reach every bin}}
  %0 = linalg.generic #sum ins(%ids, %w : tensor<?xi8>, tensor<?xf32>) outs(%few : tensor<9xf32>) {
  ^bb0(%id: i8, %weight: f32, %old: f32):
    %index = linalg.index 1 : index
    %number = arith.index_cast %index : index to i8
    %hit = arith.cmpi eq, %number, %id : i8
    %one = arith.uitofp %hit : i1 to f32
    %update = arith.mulf %one, %weight : f32
    %new = arith.addf %old, %update : f32
    linalg.yield %new : f32
  } -> tensor<9xf32>

  // expected-remark @+1 {{it does more than weigh and sum a comparison}}
  %1 = linalg.generic #sum ins(%ids, %w : tensor<?xi8>, tensor<?xf32>) outs(%few : tensor<9xf32>) {
  ^bb0(%id: i8, %weight: f32, %old: f32):
    %index = linalg.index 1 : index
    %number = arith.index_cast %index : index to i8
    %hit = arith.cmpi eq, %number, %id : i8
    %update = arith.select %hit, %zero, %weight : f32
    %new = arith.addf %old, %update : f32
    linalg.yield %new : f32
  } -> tensor<9xf32>

  // The numbers wrap, so an id hits two bins.
  %2 = linalg.generic #sum ins(%ids, %w : tensor<?xi8>, tensor<?xf32>) outs(%many : tensor<300xf32>) {
  ^bb0(%id: i8, %weight: f32, %old: f32):
    %index = linalg.index 1 : index
    %number = arith.index_cast %index : index to i8
    %hit = arith.cmpi eq, %number, %id : i8
    %update = arith.select %hit, %weight, %zero : f32
    %new = arith.addf %old, %update : f32
    linalg.yield %new : f32
  } -> tensor<300xf32>
  return %0, %1, %2 : tensor<9xf32>, tensor<9xf32>, tensor<300xf32>
}
