// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-conv3d-to-conv2d=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @deep(
// CHECK: tosa.conv2d{{.*}}(tensor<3x5x5x6xi8>, tensor<6x3x3x6xi8>
func.func @deep(%x: tensor<1x4x5x5x3xi8>) -> tensor<1x3x3x3x6xi32> {
  %w = "tosa.const"() <{values = dense<2> : tensor<6x2x3x3x3xi8>}> : () -> tensor<6x2x3x3x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<6xi32>}> : () -> tensor<6xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv3d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x4x5x5x3xi8>, tensor<6x2x3x3x3xi8>, tensor<6xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x3x6xi32>
  return %y : tensor<1x3x3x3x6xi32>
}
