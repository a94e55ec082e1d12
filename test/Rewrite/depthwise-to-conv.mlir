// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-depthwise-to-conv=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @two_groups(
// CHECK: tosa.conv2d{{.*}}tensor<16x3x3x16xi8>
// CHECK: tosa.conv2d{{.*}}tensor<4x3x3x4xi8>
// CHECK: tosa.concat
func.func @two_groups(%x: tensor<1x4x4x20xi8>) -> tensor<1x2x2x20xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<3x3x20x1xi8>}> : () -> tensor<3x3x20x1xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<20xi32>}> : () -> tensor<20xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x20xi8>, tensor<3x3x20x1xi8>, tensor<20xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x20xi32>
  return %y : tensor<1x2x2x20xi32>
}

// -----

// CHECK-LABEL: func @floats(
// CHECK-COUNT-2: tosa.conv2d{{.*}}tensor<1x3x3x1xf32>
func.func @floats(%x: tensor<1x4x4x2xf32>) -> tensor<1x2x2x2xf32> {
  %w = "tosa.const"() <{values = dense<2.0> : tensor<3x3x2x1xf32>}> : () -> tensor<3x3x2x1xf32>
  %bias = "tosa.const"() <{values = dense<7.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xf32>, tensor<3x3x2x1xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  return %y : tensor<1x2x2x2xf32>
}
