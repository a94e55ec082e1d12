// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-repeat-input-channels=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @thrice(
// CHECK: tosa.tile
// CHECK: tosa.depthwise_conv2d{{.*}}tensor<3x3x6x1xi8>
func.func @thrice(%x: tensor<1x4x4x2xi8>) -> tensor<1x2x2x6xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<3x3x2x3xi8>}> : () -> tensor<3x3x2x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<6xi32>}> : () -> tensor<6xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<3x3x2x3xi8>, tensor<6xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x6xi32>
  return %y : tensor<1x2x2x6xi32>
}
