// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-conv-to-im2col=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @window(
// CHECK: tosa.matmul{{.*}}(tensor<1x9x12xi8>, tensor<1x12x5xi8>
func.func @window(%x: tensor<1x4x4x3xi8>) -> tensor<1x3x3x5xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<5x2x2x3xi8>}> : () -> tensor<5x2x2x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<5xi32>}> : () -> tensor<5xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<5x2x2x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x5xi32>
  return %y : tensor<1x3x3x5xi32>
}

// -----

// CHECK-LABEL: func @for_a_convolution(
// CHECK: tosa.transpose
// CHECK: tosa.conv2d{{.*}}(tensor<1x2x2x12xi8>, tensor<5x1x1x12xi8>
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {kernel = {max = 1}}}}}]}>} {
func.func @for_a_convolution(%x: tensor<1x4x4x3xi8>) -> tensor<1x2x2x5xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<5x2x2x3xi8>}> : () -> tensor<5x2x2x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<5xi32>}> : () -> tensor<5xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x3xi8>, tensor<5x2x2x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x5xi32>
  return %y : tensor<1x2x2x5xi32>
}
}

// -----

func.func @pointwise(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x5xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<5x1x1x3xi8>}> : () -> tensor<5x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<5xi32>}> : () -> tensor<5xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the kernel is 1x1 already}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<5x1x1x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x5xi32>
  return %y : tensor<1x4x4x5xi32>
}
