// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-pad-image=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @rows(
// CHECK: tosa.matmul{{.*}}(tensor<1x8x3xi8>
// CHECK: tosa.slice
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {matmul = {limits = {input_w = {multiple_of = 8}}}}}]}>} {
func.func @rows(%x: tensor<1x5x3xi8>) -> tensor<1x5x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<1x3x2xi8>}> : () -> tensor<1x3x2xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.matmul %x, %w, %x_zp, %w_zp : (tensor<1x5x3xi8>, tensor<1x3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x2xi32>
  return %y : tensor<1x5x2xi32>
}
}

// -----

module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {input_w = {multiple_of = 8}}}}}]}>} {
func.func @overflow(%x: tensor<1x1x5x3xi8>) -> tensor<1x1x5x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<2147483000> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the largest sum}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x5x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x5x2xi32>
  return %y : tensor<1x1x5x2xi32>
}
}
