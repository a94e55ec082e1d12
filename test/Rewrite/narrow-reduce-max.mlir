// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-narrow-reduce-max=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @softmax(
// CHECK: %[[WIDE:.*]] = tosa.rescale %arg0
// CHECK: %[[NARROW:.*]] = tosa.reduce_max %arg0 {{.*}}-> tensor<3x1xi8>
// CHECK: %[[MAX:.*]] = tosa.rescale %[[NARROW]]
// CHECK: tosa.sub %[[WIDE]], %[[MAX]]
func.func @softmax(%x: tensor<3x2xi8>) -> tensor<3x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x2xi32>
  // expected-remark @below {{fired}}
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<3x2xi32>) -> tensor<3x1xi32>
  %y = tosa.sub %wide, %max : (tensor<3x2xi32>, tensor<3x1xi32>) -> tensor<3x2xi32>
  return %y : tensor<3x2xi32>
}

// -----

// CHECK-LABEL: func @cast(
// CHECK: tosa.reduce_max %arg0
// CHECK: tosa.cast
func.func @cast(%x: tensor<3x2xi16>) -> tensor<3x1xi32> {
  %wide = tosa.cast %x : (tensor<3x2xi16>) -> tensor<3x2xi32>
  // expected-remark @below {{fired}}
  %y = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<3x2xi32>) -> tensor<3x1xi32>
  return %y : tensor<3x1xi32>
}

// -----

// CHECK-LABEL: func @per_channel_kept(
// CHECK: tosa.reduce_max %arg0
// CHECK: tosa.rescale
func.func @per_channel_kept(%x: tensor<3x2xi8>) -> tensor<1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<[1073741824, 1073741833]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<2xi8>}> : () -> tensor<2xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<3x2xi8>, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x2xi32>
  // expected-remark @below {{fired}}
  %max = tosa.reduce_max %wide {axis = 0 : i32} : (tensor<3x2xi32>) -> tensor<1x2xi32>
  return %max : tensor<1x2xi32>
}

// -----

// CHECK-LABEL: func @per_channel_reduced(
// CHECK: tosa.rescale %arg0
// CHECK: tosa.reduce_max
func.func @per_channel_reduced(%x: tensor<3x2xi8>) -> tensor<3x1xi32> {
  %wide_mul = "tosa.const"() <{values = dense<[1073741824, 1073741833]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<2xi8>}> : () -> tensor<2xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<3x2xi8>, tensor<2xi32>, tensor<2xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x2xi32>
  // expected-remark @below {{declined: the rescale differs along the reduced axis}}
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<3x2xi32>) -> tensor<3x1xi32>
  return %max : tensor<3x1xi32>
}

// -----

// CHECK-LABEL: func @unsigned(
// CHECK: tosa.rescale %arg0
// CHECK: tosa.reduce_max
func.func @unsigned(%x: tensor<3x2xi8>) -> tensor<3x1xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x2xi32>
  // expected-remark @below {{declined: the rescale is unsigned}}
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<3x2xi32>) -> tensor<3x1xi32>
  return %max : tensor<3x1xi32>
}

// -----

// CHECK-LABEL: func @inexact(
// CHECK: tosa.rescale %arg0
// CHECK: tosa.reduce_max
func.func @inexact(%x: tensor<3x2xi8>) -> tensor<3x1xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = INEXACT_ROUND, scale32 = true} : (tensor<3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<3x2xi32>
  // expected-remark @below {{declined: inexact rounding need not keep the order}}
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<3x2xi32>) -> tensor<3x1xi32>
  return %max : tensor<3x1xi32>
}

// -----

// This wraps, so it is no candidate.
// CHECK-LABEL: func @narrowing_cast(
// CHECK: tosa.cast %arg0
// CHECK: tosa.reduce_max
func.func @narrowing_cast(%x: tensor<3x2xi16>) -> tensor<3x1xi8> {
  %low = tosa.cast %x : (tensor<3x2xi16>) -> tensor<3x2xi8>
  %y = tosa.reduce_max %low {axis = 1 : i32} : (tensor<3x2xi8>) -> tensor<3x1xi8>
  return %y : tensor<3x1xi8>
}
