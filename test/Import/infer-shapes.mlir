// RUN: tosa-compile-opt %s --split-input-file --allow-unregistered-dialect --tosac-infer-shapes=input-shapes=2x6 | FileCheck %s

// CHECK-LABEL: @inferred_sizes(%arg0: tensor<2x6xf32>) -> tensor<4x2xf32>
// CHECK-DAG: %[[SHAPE:.*]] = tosa.const_shape {values = dense<[4, 3]>
// CHECK-DAG: %[[SIZE:.*]] = tosa.const_shape {values = dense<[4, 2]>
// CHECK-DAG: tosa.reshape %arg0, %[[SHAPE]]
// CHECK: tosa.slice %{{.*}}, %{{.*}}, %[[SIZE]]
func.func @inferred_sizes(%x: tensor<?x6xf32>) -> tensor<?x?xf32> {
  %shape = tosa.const_shape {values = dense<[-1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %start = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %rest = tosa.const_shape {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<?x6xf32>, !tosa.shape<2>) -> tensor<?x3xf32>
  %1 = tosa.slice %0, %start, %rest : (tensor<?x3xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: @shape_ops(%arg0: tensor<2x6xf32>) -> tensor<12xf32>
// CHECK-NEXT: tosa.const_shape {values = dense<12>
// CHECK-NEXT: tosa.reshape
func.func @shape_ops(%x: tensor<*xf32>) -> tensor<?xf32> {
  %rows = tosa.dim %x {axis = 0 : i32} : (tensor<*xf32>) -> !tosa.shape<1>
  %columns = tosa.dim %x {axis = 1 : i32} : (tensor<*xf32>) -> !tosa.shape<1>
  %count = tosa.mul_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %0 = tosa.reshape %x, %count : (tensor<*xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @unpinned_stays_open(%arg0: tensor<2x6xf32>, %arg1: tensor<?x?xf32>) -> tensor<?x6xf32>
func.func @unpinned_stays_open(%x: tensor<?x?xf32>, %y: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %0 = tosa.concat %x, %y {axis = 0 : i32} : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// -----

// One carried value grows in each round, and the other keeps its shape.
// CHECK-LABEL: @loop({{.*}}) -> (tensor<?x6xf32>, tensor<2x6xf32>)
// CHECK: tensor.cast %arg0 : tensor<2x6xf32> to tensor<?x6xf32>
// CHECK: tosa.concat {{.*}} (tensor<?x6xf32>, tensor<2x6xf32>) -> tensor<?x6xf32>
!t = tensor<?x?xf32>
func.func @loop(%x: !t, %go: tensor<i1>) -> (!t, !t) {
  %0:2 = "tosa.while_loop"(%x, %x) ({
  ^bb0(%a: !t, %b: !t):
    tosa.yield %go : tensor<i1>
  }, {
  ^bb0(%a: !t, %b: !t):
    %1 = tosa.concat %a, %b {axis = 0 : i32} : (!t, !t) -> !t
    tosa.yield %1, %b : !t, !t
  }) : (!t, !t) -> (!t, !t)
  return %0#0, %0#1 : !t, !t
}

// -----

// CHECK-LABEL: @branches({{.*}}) -> tensor<?x6xf32>
// CHECK: tensor.cast %{{.*}} : tensor<1x6xf32> to tensor<?x6xf32>
// CHECK: tensor.cast %{{.*}} : tensor<2x6xf32> to tensor<?x6xf32>
!t = tensor<?x?xf32>
func.func @branches(%x: !t, %c: tensor<i1>) -> !t {
  %0 = "tosa.cond_if"(%c, %x) ({
  ^bb0(%a: !t):
    %1 = tosa.reduce_sum %a {axis = 0 : i32} : (!t) -> tensor<1x?xf32>
    tosa.yield %1 : tensor<1x?xf32>
  }, {
  ^bb0(%a: !t):
    tosa.yield %a : !t
  }) : (tensor<i1>, !t) -> !t
  return %0 : !t
}

// -----

// CHECK-LABEL: @foreign_ops({{.*}}) -> (tensor<6x?xf32>, tensor<12xf32>)
// CHECK: %[[OWN:.*]] = tensor.cast %arg0 : tensor<2x6xf32> to tensor<?x6xf32>
// CHECK: tosa.transpose %[[OWN]]
// CHECK: %[[OPEN:.*]] = tensor.cast %arg0 : tensor<2x6xf32> to tensor<?x?xf32>
// CHECK: "vendor.log"(%[[OPEN]])
!t = tensor<?x?xf32>
func.func @foreign_ops(%x: !t) -> (!t, tensor<?xf32>) {
  %0 = tensor.cast %x : !t to tensor<?x6xf32>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<?x6xf32>) -> !t
  "vendor.log"(%x) : (!t) -> ()
  %2 = arith.addf %x, %x : !t
  %3 = tensor.collapse_shape %2 [[0, 1]] : !t into tensor<?xf32>
  return %1, %3 : !t, tensor<?xf32>
}
