// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-transpose-conv-to-conv=policy=always --tosac-remark-decisions | FileCheck %s

// The taps split into the mirrored phases (13, 11) and (zero point, 12).
// CHECK-LABEL: func @phases(
// CHECK: dense<{{\[+}}13], [11]]], {{\[+}}3], [12]]]]>
// CHECK: tosa.conv2d %arg0, {{.*}}pad = array<i64: 0, 0, 1, 1>
// CHECK: tosa.transpose
// CHECK: tosa.slice {{.*}}-> tensor<1x4x9x1xi32>
func.func @phases(%x: tensor<1x4x4x1xi8>) -> tensor<1x4x9x1xi32> {
  %w = "tosa.const"() <{values = dense<[[[[11], [12], [13]]]]> : tensor<1x1x3x1xi8>}> : () -> tensor<1x1x3x1xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<1xi32>}> : () -> tensor<1xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (tensor<1x4x4x1xi8>, tensor<1x1x3x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x9x1xi32>
  return %y : tensor<1x4x9x1xi32>
}

// -----

// CHECK-LABEL: func @unit_stride(
// CHECK: dense<{{\[+}}13], [12], [11]]]]>
// CHECK: %[[Y:.*]] = tosa.conv2d %arg0, {{.*}}pad = array<i64: 0, 0, 1, 3>
// CHECK: return %[[Y]]
func.func @unit_stride(%x: tensor<?x?x4x1xi8>) -> tensor<?x?x6x1xi32> {
  %w = "tosa.const"() <{values = dense<[[[[11], [12], [13]]]]> : tensor<1x1x3x1xi8>}> : () -> tensor<1x1x3x1xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<1xi32>}> : () -> tensor<1xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, out_pad = array<i64: 0, 0, -1, 1>, stride = array<i64: 1, 1>} : (tensor<?x?x4x1xi8>, tensor<1x1x3x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x?x6x1xi32>
  return %y : tensor<?x?x6x1xi32>
}

// -----

// CHECK-LABEL: func @weights_at_run_time(
// CHECK: tosa.pad
// CHECK: tosa.reverse
// CHECK: tosa.reverse
// CHECK: %[[Y:.*]] = tosa.conv2d
// CHECK: return %[[Y]]
func.func @weights_at_run_time(%x: tensor<1x4x4x2xi8>, %w: tensor<3x2x2x2xi8>) -> tensor<1x8x8x3xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<3xi32>}> : () -> tensor<3xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x2xi8>, tensor<3x2x2x2xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8x3xi32>
  return %y : tensor<1x8x8x3xi32>
}

// -----

// No op moves i48, so the input is spread.
// CHECK-LABEL: func @i48(
// CHECK: tosa.pad
// CHECK: %[[Y:.*]] = tosa.conv2d
// CHECK: return %[[Y]]
func.func @i48(%x: tensor<1x4x4x2xi16>) -> tensor<1x8x8x3xi48> {
  %w = "tosa.const"() <{values = dense<1> : tensor<3x2x2x2xi8>}> : () -> tensor<3x2x2x2xi8>
  %bias = "tosa.const"() <{values = dense<7> : tensor<3xi48>}> : () -> tensor<3xi48>
  %x_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i48, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x2xi16>, tensor<3x2x2x2xi8>, tensor<3xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x8x8x3xi48>
  return %y : tensor<1x8x8x3xi48>
}

// -----

// A filler tap of 0.0 would make NaN of an infinite input.
// CHECK-LABEL: func @uneven_float_phases(
// CHECK: tosa.pad
// CHECK: %[[Y:.*]] = tosa.conv2d
// CHECK: return %[[Y]]
func.func @uneven_float_phases(%x: tensor<1x4x4x2xf32>) -> tensor<1x9x9x3xf32> {
  %w = "tosa.const"() <{values = dense<1.0> : tensor<3x3x3x2xf32>}> : () -> tensor<3x3x3x2xf32>
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<3xf32>}> : () -> tensor<3xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x2xf32>, tensor<3x3x3x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x9x9x3xf32>
  return %y : tensor<1x9x9x3xf32>
}

// -----

// CHECK-LABEL: func @constant_i4(
// CHECK: tosa.conv2d {{.*}}tensor<12x1x1x2xi4>
func.func @constant_i4(%x: tensor<1x4x4x2xi8>) -> tensor<1x8x8x3xi32> {
  %w = "tosa.const"() <{values = dense<1> : tensor<3x2x2x2xi4>}> : () -> tensor<3x2x2x2xi4>
  %bias = "tosa.const"() <{values = dense<7> : tensor<3xi32>}> : () -> tensor<3xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
  // expected-remark @below {{fired}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x2xi8>, tensor<3x2x2x2xi4>, tensor<3xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x8x8x3xi32>
  return %y : tensor<1x8x8x3xi32>
}

// -----

// CHECK-LABEL: func @i4_at_run_time(
// CHECK: tosa.transpose_conv2d
func.func @i4_at_run_time(%x: tensor<1x4x4x2xi8>, %w: tensor<3x2x2x2xi4>) -> tensor<1x8x8x3xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<3xi32>}> : () -> tensor<3xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
  // expected-remark @below {{declined: i4 has no reverse}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x2xi8>, tensor<3x2x2x2xi4>, tensor<3xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x8x8x3xi32>
  return %y : tensor<1x8x8x3xi32>
}

// -----

// CHECK-LABEL: func @stride_on_open_height(
// CHECK: tosa.transpose_conv2d
func.func @stride_on_open_height(%x: tensor<1x?x4x2xi8>, %w: tensor<3x2x2x2xi8>) -> tensor<1x?x8x3xi32> {
  %bias = "tosa.const"() <{values = dense<7> : tensor<3xi32>}> : () -> tensor<3xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: a stride needs a static height}}
  %y = tosa.transpose_conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x?x4x2xi8>, tensor<3x2x2x2xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x?x8x3xi32>
  return %y : tensor<1x?x8x3xi32>
}
