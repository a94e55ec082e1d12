// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-raise-stride=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @doubled(
// CHECK-COUNT-2: tosa.conv2d{{.*}}stride = array<i64: 1, 2>{{.*}}-> tensor<1x1x3x2xi32>
// CHECK: tosa.concat
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {stride_w = {one_of = [2]}}}}}]}>} {
func.func @doubled(%x: tensor<1x1x8x3xi8>) -> tensor<1x1x6x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x8x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x6x2xi32>
  return %y : tensor<1x1x6x2xi32>
}
}

// -----

module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {conv2d = {limits = {stride_w = {one_of = [3]}}}}}]}>} {
func.func @no_multiple(%x: tensor<1x1x7x3xi8>) -> tensor<1x1x3x2xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<2x1x3x3xi8>}> : () -> tensor<2x1x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: no multiple}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x1x7x3xi8>, tensor<2x1x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x3x2xi32>
  return %y : tensor<1x1x3x2xi32>
}
}
