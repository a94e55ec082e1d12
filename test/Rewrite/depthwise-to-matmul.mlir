// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-depthwise-to-matmul=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @by_channel(
// CHECK: tosa.matmul{{.*}}(tensor<5x2x3xi8>, tensor<5x3x1xi8>
func.func @by_channel(%x: tensor<1x4x1x5xi8>) -> tensor<1x2x1x5xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<3x1x5x1xi8>}> : () -> tensor<3x1x5x1xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<5xi32>}> : () -> tensor<5xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x1x5xi8>, tensor<3x1x5x1xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x1x5xi32>
  return %y : tensor<1x2x1x5xi32>
}

// -----

func.func @wide(%x: tensor<1x4x1x5xi16>) -> tensor<1x2x1x5xi48> {
  %w = "tosa.const"() <{values = dense<2> : tensor<3x1x5x1xi8>}> : () -> tensor<3x1x5x1xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<5xi48>}> : () -> tensor<5xi48>
  %x_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the multiplication is i16 by i8}}
  %y = tosa.depthwise_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x1x5xi16>, tensor<3x1x5x1xi8>, tensor<5xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x2x1x5xi48>
  return %y : tensor<1x2x1x5xi48>
}
