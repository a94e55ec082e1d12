// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-conv-to-shifted-matmuls=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @two_taps(
// CHECK-COUNT-2: tosa.matmul{{.*}}(tensor<1x12x3xi8>, tensor<1x3x5xi8>
func.func @two_taps(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x3x5xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<5x1x2x3xi8>}> : () -> tensor<5x1x2x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<5xi32>}> : () -> tensor<5xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<5x1x2x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x3x5xi32>
  return %y : tensor<1x4x3x5xi32>
}

// -----

func.func @overflow(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x3x5xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<5x1x2x3xi8>}> : () -> tensor<5x1x2x3xi8>
  %bias = "tosa.const"() <{values = dense<2147483000> : tensor<5xi32>}> : () -> tensor<5xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the largest sum}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<5x1x2x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x3x5xi32>
  return %y : tensor<1x4x3x5xi32>
}
