// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-depthwise-to-mul=policy=always --tosac-remark-decisions | FileCheck %s

// The weights' zero point is subtracted at compile time.
// CHECK-LABEL: func @quantised(
// CHECK: tosa.cast %arg0
// CHECK: dense<-5> : tensor<1x1x1x1xi32>
// CHECK: tosa.sub
// CHECK: dense<{{\[+}}-131, 7]]]]>
// CHECK: tosa.mul
// CHECK: tosa.add
func.func @quantised(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi32> {
  %w = "tosa.const"() <{values = dense<[[[[-128], [10]]]]> : tensor<1x1x2x1xi8>}> : () -> tensor<1x1x2x1xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<1x1x2x1xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @multiplier(
// CHECK-NOT: tosa.sub
// CHECK: tosa.mul {{.*}}-> tensor<?x2x3xf32>
// CHECK: tosa.reshape {{.*}}-> tensor<?x4x4x6xf32>
// CHECK: tosa.add
func.func @multiplier(%x: tensor<?x4x4x2xf32>, %w: tensor<1x1x2x3xf32>) -> tensor<?x4x4x6xf32> {
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<6xf32>}> : () -> tensor<6xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x4x4x2xf32>, tensor<1x1x2x3xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x4x4x6xf32>
  return %y : tensor<?x4x4x6xf32>
}

// -----

// CHECK-LABEL: func @padded_and_strided(
// CHECK: %[[X_ZP:[0-9]+]] = {{.*}}dense<-5>
// CHECK: tosa.pad %arg0, {{.*}}, %[[X_ZP]]
// CHECK: tosa.slice
// CHECK: tosa.mul {{.*}}-> tensor<1x3x3x2xi32>
func.func @padded_and_strided(%x: tensor<1x4x4x2xi8>, %w: tensor<1x1x2x1xi8>) -> tensor<1x3x3x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 2, 2>} : (tensor<1x4x4x2xi8>, tensor<1x1x2x1xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x2xi32>
  return %y : tensor<1x3x3x2xi32>
}

// -----

// CHECK-LABEL: func @zero_points_at_run_time(
// CHECK: tosa.cast %arg3
// CHECK: tosa.sub
// CHECK: tosa.cast %arg4
// CHECK: tosa.sub
// CHECK: tosa.mul
func.func @zero_points_at_run_time(%x: tensor<1x4x4x2xi8>, %w: tensor<1x1x2x1xi8>, %bias: tensor<2xi32>, %x_zp: tensor<1xi8>, %w_zp: tensor<1xi8>) -> tensor<1x4x4x2xi32> {
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<1x1x2x1xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @constant_i4(
// CHECK: dense<{{\[+}}-7, 7]]]]> : tensor<1x1x1x2xi32>
// CHECK: tosa.mul
func.func @constant_i4(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi32> {
  %w = "tosa.const"() <{values = dense<[[[[-7], [7]]]]> : tensor<1x1x2x1xi4>}> : () -> tensor<1x1x2x1xi4>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<1x1x2x1xi4>, tensor<2xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @i4_at_run_time(
// CHECK: tosa.depthwise_conv2d
func.func @i4_at_run_time(%x: tensor<1x4x4x2xi8>, %w: tensor<1x1x2x1xi4>) -> tensor<1x4x4x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
  // expected-remark @below {{declined: i4 has no cast}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<1x1x2x1xi4>, tensor<2xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @i48(
// CHECK: tosa.depthwise_conv2d
func.func @i48(%x: tensor<1x4x4x2xi16>, %w: tensor<1x1x2x1xi8>) -> tensor<1x4x4x2xi48> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi48>}> : () -> tensor<2xi48>
  %x_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the output type is i48, must be i32 or a float}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi16>, tensor<1x1x2x1xi8>, tensor<2xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x4x4x2xi48>
  return %y : tensor<1x4x4x2xi48>
}

// -----

// CHECK-LABEL: func @multiplier_on_open_extents(
// CHECK: tosa.depthwise_conv2d
func.func @multiplier_on_open_extents(%x: tensor<?x?x4x2xf32>, %w: tensor<1x1x2x3xf32>) -> tensor<?x?x4x6xf32> {
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<6xf32>}> : () -> tensor<6xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{declined: the number of open extents is 2}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x?x4x2xf32>, tensor<1x1x2x3xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x4x6xf32>
  return %y : tensor<?x?x4x6xf32>
}

// -----

// This is no candidate.
// CHECK-LABEL: func @larger_kernel(
// CHECK: tosa.depthwise_conv2d
func.func @larger_kernel(%x: tensor<1x4x4x2xi8>, %w: tensor<1x3x2x1xi8>) -> tensor<1x4x2x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<1x3x2x1xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x2x2xi32>
  return %y : tensor<1x4x2x2xi32>
}
