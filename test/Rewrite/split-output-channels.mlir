// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-split-output-channels=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @halves(
// CHECK-COUNT-2: tosa.matmul{{.*}}-> tensor<1x4x50xi32>
// CHECK: tosa.concat
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {matmul = {limits = {output_channels = {max = 64}}}}}]}>} {
func.func @halves(%x: tensor<1x4x3xi8>) -> tensor<1x4x100xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<1x3x100xi8>}> : () -> tensor<1x3x100xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.matmul %x, %w, %x_zp, %w_zp : (tensor<1x4x3xi8>, tensor<1x3x100xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x100xi32>
  return %y : tensor<1x4x100xi32>
}
}

// -----

module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {matmul = {limits = {output_channels = {max = 100}}}}}]}>} {
func.func @fits(%x: tensor<1x4x3xi8>) -> tensor<1x4x100xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<1x3x100xi8>}> : () -> tensor<1x3x100xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: no smaller piece}}
  %y = tosa.matmul %x, %w, %x_zp, %w_zp : (tensor<1x4x3xi8>, tensor<1x3x100xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x100xi32>
  return %y : tensor<1x4x100xi32>
}
}
