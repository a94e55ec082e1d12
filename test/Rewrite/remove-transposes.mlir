// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-remove-transposes=policy=always --tosac-remark-decisions | FileCheck %s

// The constant is transposed at compile time.
// CHECK-LABEL: func @elementwise(
// CHECK-NOT: tosa.transpose
// CHECK: tosa.add %arg0, {{.*}}tensor<1x1x1x2xf32>
// CHECK: %[[Y:.*]] = tosa.tanh
// CHECK: return %[[Y]]
func.func @elementwise(%x: tensor<1x4x5x2xf32>) -> tensor<1x4x5x2xf32> {
  // expected-remark @below {{fired}}
  %nchw = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x5x2xf32>) -> tensor<1x2x4x5xf32>
  %c = "tosa.const"() <{values = dense<[[[[1.0]], [[2.0]]]]> : tensor<1x2x1x1xf32>}> : () -> tensor<1x2x1x1xf32>
  %sum = tosa.add %nchw, %c : (tensor<1x2x4x5xf32>, tensor<1x2x1x1xf32>) -> tensor<1x2x4x5xf32>
  %e = tosa.tanh %sum : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5xf32>
  %y = tosa.transpose %e {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x4x5xf32>) -> tensor<1x4x5x2xf32>
  return %y : tensor<1x4x5x2xf32>
}

// -----

// Zero points, a table and a shift have no layout.
// CHECK-LABEL: func @parameters(
// CHECK-NOT: tosa.transpose
// CHECK: tosa.negate %arg0
// CHECK: tosa.table {{.*}}tensor<256xi8>) -> tensor<2x3xi8>
// CHECK: %[[Y:.*]] = tosa.mul
// CHECK: return %[[Y]]
func.func @parameters(%x: tensor<2x3xi8>) -> tensor<2x3xi32> {
  // expected-remark @below {{fired}}
  %t = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<3x2xi8>
  %zp = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %minus = tosa.negate %t, %zp, %zp : (tensor<3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3x2xi8>
  %entries = "tosa.const"() <{values = dense<5> : tensor<256xi8>}> : () -> tensor<256xi8>
  %found = tosa.table %minus, %entries : (tensor<3x2xi8>, tensor<256xi8>) -> tensor<3x2xi8>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %square = tosa.mul %found, %found, %no_shift : (tensor<3x2xi8>, tensor<3x2xi8>, tensor<1xi8>) -> tensor<3x2xi32>
  %y = tosa.transpose %square {perms = array<i32: 1, 0>} : (tensor<3x2xi32>) -> tensor<2x3xi32>
  return %y : tensor<2x3xi32>
}

// -----

// CHECK-LABEL: func @merged(
// CHECK: %[[Y:.*]] = tosa.transpose %arg0 {perms = array<i32: 3, 0, 2, 1>}
// CHECK: return %[[Y]]
func.func @merged(%x: tensor<1x4x5x2xf32>) -> tensor<2x1x5x4xf32> {
  // expected-remark @below {{fired}}
  %nchw = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x5x2xf32>) -> tensor<1x2x4x5xf32>
  %y = tosa.transpose %nchw {perms = array<i32: 1, 0, 3, 2>} : (tensor<1x2x4x5xf32>) -> tensor<2x1x5x4xf32>
  return %y : tensor<2x1x5x4xf32>
}

// -----

// CHECK-LABEL: func @axes_follow(
// CHECK-NOT: tosa.transpose
// CHECK: dense<[0, 0, 1, 2, 3, 4, 0, 0]>
// CHECK: dense<[0, 2, 3, 1]>
// CHECK: dense<[1, 4, 5, 1]>
// CHECK: %[[Y:.*]] = tosa.concat {{.*}}axis = 3
// CHECK: return %[[Y]]
func.func @axes_follow(%x: tensor<1x4x5x2xf32>) -> tensor<1x4x5x3xf32> {
  // expected-remark @below {{fired}}
  %nchw = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x5x2xf32>) -> tensor<1x2x4x5xf32>
  %amounts = tosa.const_shape {values = dense<[0, 0, 0, 0, 1, 2, 3, 4]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %nchw, %amounts, %fill : (tensor<1x2x4x5xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x2x7x12xf32>
  %start = tosa.const_shape {values = dense<[0, 1, 2, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[1, 1, 4, 5]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %part = tosa.slice %padded, %start, %size : (tensor<1x2x7x12xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x1x4x5xf32>
  %both = tosa.concat %part, %nchw {axis = 1 : i32} : (tensor<1x1x4x5xf32>, tensor<1x2x4x5xf32>) -> tensor<1x3x4x5xf32>
  %y = tosa.transpose %both {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x3x4x5xf32>) -> tensor<1x4x5x3xf32>
  return %y : tensor<1x4x5x3xf32>
}

// -----

// After a spatial sum only axes of size 1 are left to move.
// CHECK-LABEL: func @ends_in_a_reshape(
// CHECK-NOT: tosa.transpose
// CHECK: tosa.reduce_sum %arg0 {axis = 1
// CHECK: tosa.reduce_sum {{.*}}{axis = 2
// CHECK: tosa.reshape
func.func @ends_in_a_reshape(%x: tensor<1x4x5x2xf32>) -> tensor<1x2x1x1xf32> {
  // expected-remark @below {{fired}}
  %nchw = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x5x2xf32>) -> tensor<1x2x4x5xf32>
  %rows = tosa.reduce_sum %nchw {axis = 2 : i32} : (tensor<1x2x4x5xf32>) -> tensor<1x2x1x5xf32>
  %y = tosa.reduce_sum %rows {axis = 3 : i32} : (tensor<1x2x1x5xf32>) -> tensor<1x2x1x1xf32>
  return %y : tensor<1x2x1x1xf32>
}

// -----

// CHECK-LABEL: func @needed_in_both_orders(
// CHECK: %[[Y:.*]] = tosa.exp %arg0
// CHECK: %[[E:.*]] = tosa.transpose %[[Y]]
// CHECK: return %[[E]], %[[Y]]
func.func @needed_in_both_orders(%x: tensor<1x4x5x2xf32>) -> (tensor<1x2x4x5xf32>, tensor<1x4x5x2xf32>) {
  // expected-remark @below {{fired}}
  %nchw = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x5x2xf32>) -> tensor<1x2x4x5xf32>
  %e = tosa.exp %nchw : (tensor<1x2x4x5xf32>) -> tensor<1x2x4x5xf32>
  %y = tosa.transpose %e {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x2x4x5xf32>) -> tensor<1x4x5x2xf32>
  return %e, %y : tensor<1x2x4x5xf32>, tensor<1x4x5x2xf32>
}

// -----

// CHECK-LABEL: func @nothing_to_cancel(
// CHECK: tosa.transpose %arg0
func.func @nothing_to_cancel(%x: tensor<1x4x5x2xf32>, %other: tensor<1x2x4x5xf32>) -> tensor<1x2x4x5xf32> {
  // expected-remark @below {{declined: reordering the ops on either side would not save a transpose}}
  %nchw = tosa.transpose %x {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x4x5x2xf32>) -> tensor<1x2x4x5xf32>
  %y = tosa.add %nchw, %other : (tensor<1x2x4x5xf32>, tensor<1x2x4x5xf32>) -> tensor<1x2x4x5xf32>
  return %y : tensor<1x2x4x5xf32>
}

// -----

// One transpose of the broadcast result would outweigh both of these.
// CHECK-LABEL: func @would_move_more(
// CHECK: tosa.transpose %arg0
// CHECK: tosa.transpose %arg1
func.func @would_move_more(%a: tensor<2x3x1xf32>, %b: tensor<1x3x9xf32>) -> tensor<9x3x2xf32> {
  // expected-remark @below {{declined: reordering the ops on either side would not save a transpose}}
  %left = tosa.transpose %a {perms = array<i32: 2, 1, 0>} : (tensor<2x3x1xf32>) -> tensor<1x3x2xf32>
  // expected-remark @below {{declined: reordering the ops on either side would not save a transpose}}
  %right = tosa.transpose %b {perms = array<i32: 2, 1, 0>} : (tensor<1x3x9xf32>) -> tensor<9x3x1xf32>
  %y = tosa.add %left, %right : (tensor<1x3x2xf32>, tensor<9x3x1xf32>) -> tensor<9x3x2xf32>
  return %y : tensor<9x3x2xf32>
}

// -----

// CHECK-LABEL: func @added_to_itself(
// CHECK: tosa.transpose %arg0
func.func @added_to_itself(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  // expected-remark @below {{declined: reordering the ops on either side would not save a transpose}}
  %t = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %y = tosa.add %x, %t : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return %y : tensor<3x3xf32>
}

// -----

// It is bound to the last axis.
// CHECK-LABEL: func @per_channel_rescale(
// CHECK: tosa.transpose
// CHECK: tosa.rescale
// CHECK: tosa.transpose
func.func @per_channel_rescale(%x: tensor<3x2xi8>) -> tensor<3x2xi8> {
  // expected-remark @below {{declined: reordering the ops on either side would not save a transpose}}
  %t = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<3x2xi8>) -> tensor<2x3xi8>
  %r_mul = "tosa.const"() <{values = dense<[1073741824, 1073741825, 1073741826]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %r_shift = "tosa.const"() <{values = dense<30> : tensor<3xi8>}> : () -> tensor<3xi8>
  %r_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.rescale %t, %r_mul, %r_shift, %r_in_zp, %r_out_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<2x3xi8>, tensor<3xi32>, tensor<3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
  // expected-remark @below {{declined: reordering the ops on either side would not save a transpose}}
  %y = tosa.transpose %r {perms = array<i32: 1, 0>} : (tensor<2x3xi8>) -> tensor<3x2xi8>
  return %y : tensor<3x2xi8>
}
