// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-regroup-pixels=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @square(
// CHECK: tosa.conv2d{{.*}}(tensor<1x10x10x3xi8>
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {input_w = {max = 16}}}}}]}>} {
func.func @square(%x: tensor<1x1x100x3xi8>) -> tensor<1x1x100x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x100x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x100x2xi32>
  return %y : tensor<1x1x100x2xi32>
}
}

// -----

module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {extent = {max = 16}}}}}]}>} {
func.func @prime(%x: tensor<1x1x101x3xi8>) -> tensor<1x1x101x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: no allowed image}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x101x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x101x2xi32>
  return %y : tensor<1x1x101x2xi32>
}
}
