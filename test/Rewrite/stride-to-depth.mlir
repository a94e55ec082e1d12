// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-stride-to-depth=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @stacked(
// CHECK: tosa.conv2d{{.*}}stride = array<i64: 1, 1>{{.*}}(tensor<1x4x4x12xi8>, tensor<2x2x2x12xi8>
func.func @stacked(%x: tensor<1x7x7x3xi8>) -> tensor<1x3x3x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x3x3x3xi8>}> : () -> tensor<2x3x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x7x7x3xi8>, tensor<2x3x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x2xi32>
  return %y : tensor<1x3x3x2xi32>
}

// -----

// CHECK-LABEL: func @summed(
// CHECK: tosa.depthwise_conv2d{{.*}}tensor<1x2x3x1xi8>
// CHECK: tosa.depthwise_conv2d{{.*}}tensor<1x1x3x1xi8>
// CHECK: tosa.add
func.func @summed(%x: tensor<1x1x7x3xi8>) -> tensor<1x1x3x3xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<1x3x3x1xi8>}> : () -> tensor<1x3x3x1xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<3xi32>}> : () -> tensor<3xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x7x3xi8>, tensor<1x3x3x1xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x3x3xi32>
  return %y : tensor<1x1x3x3xi32>
}

// -----

func.func @dilated(%x: tensor<1x1x7x3xi8>) -> tensor<1x1x2x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the axis has a dilation too}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x7x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x2xi32>
  return %y : tensor<1x1x2x2xi32>
}
