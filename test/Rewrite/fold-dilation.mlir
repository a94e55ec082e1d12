// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-fold-dilation=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @line(
// CHECK: tosa.conv2d{{.*}}pad = array<i64: 1, 1, 0, 0>{{.*}}(tensor<1x8x4x3xi8>, tensor<2x3x1x3xi8>
func.func @line(%x: tensor<1x1x32x3xi8>) -> tensor<1x1x32x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 4>, pad = array<i64: 0, 0, 4, 4>, stride = array<i64: 1, 1>} : (tensor<1x1x32x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x32x2xi32>
  return %y : tensor<1x1x32x2xi32>
}

// -----

// CHECK-LABEL: func @image(
// CHECK: tosa.conv2d{{.*}}(tensor<2x4x5x3xi8>
func.func @image(%x: tensor<1x8x5x3xi8>) -> tensor<1x4x3x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x3x3x3xi8>}> : () -> tensor<2x3x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 2, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x8x5x3xi8>, tensor<2x3x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x3x2xi32>
  return %y : tensor<1x4x3x2xi32>
}

// -----

func.func @strided(%x: tensor<1x1x11x3xi8>) -> tensor<1x1x2x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: no axis has}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 4>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x11x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x2x2xi32>
  return %y : tensor<1x1x2x2xi32>
}
