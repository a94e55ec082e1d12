// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-stride-by-subsampling=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @after(
// CHECK: tosa.conv2d{{.*}}-> tensor<1x1x6x2xi32>
// CHECK: tosa.slice
func.func @after(%x: tensor<1x1x7x3xi8>) -> tensor<1x1x3x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x7x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x3x2xi32>
  return %y : tensor<1x1x3x2xi32>
}

// -----

// CHECK-LABEL: func @before(
// CHECK: tosa.slice
// CHECK: tosa.conv2d{{.*}}(tensor<1x1x4x3xi8>
func.func @before(%x: tensor<1x1x7x3xi8>) -> tensor<1x1x4x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x7x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x4x2xi32>
  return %y : tensor<1x1x4x2xi32>
}

// -----

func.func @overflow(%x: tensor<1x1x7x3xi8>) -> tensor<1x1x3x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<2147483000> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the largest sum}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x7x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x3x2xi32>
  return %y : tensor<1x1x3x2xi32>
}
