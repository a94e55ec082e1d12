// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-conv1x1-to-matmul=policy=always --tosac-remark-decisions | FileCheck %s

// The weights are transposed at compile time, and both zero points stay.
// CHECK-LABEL: func @quantised(
// CHECK-DAG: %[[X_ZP:[0-9]+]] = {{.*}}dense<-5>
// CHECK-DAG: %[[W_ZP:[0-9]+]] = {{.*}}dense<3>
// CHECK-DAG: %[[W:[0-9]+]] = {{.*}}dense<{{\[\[\[}}1, 4], [2, 5], [3, 6]]]>
// CHECK: tosa.matmul {{.*}}, %[[W]], %[[X_ZP]], %[[W_ZP]] {{.*}}-> tensor<1x16x2xi32>
// CHECK: tosa.add
// CHECK: tosa.reshape
func.func @quantised(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x2xi32> {
  %w = "tosa.const"() <{values = dense<[[[[1, 2, 3]]], [[[4, 5, 6]]]]> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @float_weights_at_run_time(
// CHECK: tosa.transpose
// CHECK: tosa.matmul
// CHECK: tosa.add
func.func @float_weights_at_run_time(%x: tensor<1x4x4x3xf32>, %w: tensor<2x1x1x3xf32>) -> tensor<1x4x4x2xf32> {
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xf32>, tensor<2x1x1x3xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// -----

// CHECK-LABEL: func @wide_accumulator(
// CHECK: tosa.matmul {{.*}}-> tensor<1x16x2xf32>
// CHECK: tosa.cast
// CHECK: tosa.add
func.func @wide_accumulator(%x: tensor<1x4x4x3xf16>, %w: tensor<2x1x1x3xf16>) -> tensor<1x4x4x2xf16> {
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<2xf16>}> : () -> tensor<2xf16>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xf16>, tensor<2x1x1x3xf16>, tensor<2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x4x4x2xf16>
  return %y : tensor<1x4x4x2xf16>
}

// -----

// Padding stands for the input zero point.
// CHECK-LABEL: func @padded(
// CHECK: %[[X_ZP:[0-9]+]] = {{.*}}dense<-5>
// CHECK: dense<[0, 0, 1, 0, 0, 2, 0, 0]>
// CHECK: tosa.pad %arg0, {{.*}}, %[[X_ZP]]
// CHECK: tosa.matmul {{.*}}-> tensor<1x30x2xi32>
func.func @padded(%x: tensor<1x4x4x3xi8>, %w: tensor<2x1x1x3xi8>) -> tensor<1x5x6x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 2>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x6x2xi32>
  return %y : tensor<1x5x6x2xi32>
}

// -----

// CHECK-LABEL: func @strided(
// CHECK: tosa.slice {{.*}}-> tensor<3x1x3x3xi8>
// CHECK: tosa.matmul {{.*}}-> tensor<1x9x2xi32>
func.func @strided(%x: tensor<1x5x5x3xi8>, %w: tensor<2x1x1x3xi8>) -> tensor<1x3x3x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x5x5x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x2xi32>
  return %y : tensor<1x3x3x2xi32>
}

// -----

// CHECK-LABEL: func @open_batch(
// CHECK: dense<[1, -1, 3]>
// CHECK: tosa.matmul {{.*}}-> tensor<1x?x2xi32>
// CHECK: dense<[-1, 4, 4, 2]>
func.func @open_batch(%x: tensor<?x4x4x3xi8>, %w: tensor<2x1x1x3xi8>) -> tensor<?x4x4x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x4x4x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x4x4x2xi32>
  return %y : tensor<?x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @i16(
// CHECK: tosa.conv2d
func.func @i16(%x: tensor<1x4x4x3xi16>, %w: tensor<2x1x1x3xi8>) -> tensor<1x4x4x2xi48> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi48>}> : () -> tensor<2xi48>
  %x_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the multiplication is i16 by i8}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i48, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi16>, tensor<2x1x1x3xi8>, tensor<2xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x4x4x2xi48>
  return %y : tensor<1x4x4x2xi48>
}

// -----

// CHECK-LABEL: func @i4(
// CHECK: tosa.conv2d
func.func @i4(%x: tensor<1x4x4x3xi8>, %w: tensor<2x1x1x3xi4>) -> tensor<1x4x4x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
  // expected-remark @below {{declined: the multiplication is i8 by i4}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x1x1x3xi4>, tensor<2xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @two_open_extents(
// CHECK: tosa.conv2d
func.func @two_open_extents(%x: tensor<?x?x4x3xi8>, %w: tensor<2x1x1x3xi8>) -> tensor<?x?x4x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the number of open extents is 2, must be at most 1}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x?x4x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x?x4x2xi32>
  return %y : tensor<?x?x4x2xi32>
}

// -----

// CHECK-LABEL: func @stride_on_open_height(
// CHECK: tosa.conv2d
func.func @stride_on_open_height(%x: tensor<1x?x5x3xi8>, %w: tensor<2x1x1x3xi8>) -> tensor<1x?x3x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: a stride needs a static height}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x?x5x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x?x3x2xi32>
  return %y : tensor<1x?x3x2xi32>
}

// -----

// CHECK-LABEL: func @open_weights(
// CHECK: tosa.conv2d
func.func @open_weights(%x: tensor<1x4x4x3xi8>, %w: tensor<2x1x1x?xi8>) -> tensor<1x4x4x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the weights have an open extent}}
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x1x1x?xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// This is no candidate.
// CHECK-LABEL: func @larger_kernel(
// CHECK: tosa.conv2d
func.func @larger_kernel(%x: tensor<1x4x4x3xi8>, %w: tensor<2x3x1x3xi8>) -> tensor<1x2x4x2xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>, tensor<2x3x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x4x2xi32>
  return %y : tensor<1x2x4x2xi32>
}
