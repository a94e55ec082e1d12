// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-split-image=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @columns(
// CHECK: tosa.conv2d{{.*}}pad = array<i64: 0, 0, 1, 0>{{.*}}(tensor<1x1x7x3xi8>
// CHECK: tosa.conv2d{{.*}}pad = array<i64: 0, 0, 0, 1>{{.*}}(tensor<1x1x7x3xi8>
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {input_w = {max = 8}}}}}]}>} {
func.func @columns(%x: tensor<1x1x12x3xi8>) -> tensor<1x1x12x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x1x12x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x12x2xi32>
  return %y : tensor<1x1x12x2xi32>
}
}

// -----

module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {input_w = {max = 2}}}}}]}>} {
func.func @wide_kernel(%x: tensor<1x1x12x3xi8>) -> tensor<1x1x10x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: no smaller image}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x12x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x10x2xi32>
  return %y : tensor<1x1x10x2xi32>
}
}
