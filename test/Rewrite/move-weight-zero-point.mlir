// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-move-weight-zero-point=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @extra_channel(
// CHECK: tosa.conv2d{{.*}}-> tensor<1x4x4x3xi32>
// CHECK: tosa.sub
func.func @extra_channel(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x2xi32> {
  %w = "tosa.const"() <{values = dense<-100> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<100> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @shifted(
// CHECK: dense<-7> : tensor<2x1x1x3xi8>
func.func @shifted(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

func.func @none(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: no other zero point}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}
