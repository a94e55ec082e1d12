// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-pad-into-conv=policy=always --tosac-remark-decisions | FileCheck %s

// The pad adds to the convolution's own padding.
// CHECK-LABEL: func @conv2d(
// CHECK-NOT: tosa.pad
// CHECK: tosa.conv2d %arg0, {{.*}}pad = array<i64: 2, 1, 1, 1>
func.func @conv2d(%x: tensor<1x4x4x2xi8>) -> tensor<1x5x4x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x2xi8>}> : () -> tensor<2x3x3x2xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>, tensor<2x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x4x2xi32>
  return %y : tensor<1x5x4x2xi32>
}

// -----

// CHECK-LABEL: func @depthwise(
// CHECK-NOT: tosa.pad
// CHECK: tosa.depthwise_conv2d %arg0, {{.*}}pad = array<i64: 1, 1, 1, 1>
func.func @depthwise(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  %w = "tosa.const"() <{values = dense<1.0> : tensor<3x3x2x1xf32>}> : () -> tensor<3x3x2x1xf32>
  %bias = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.depthwise_conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf32>, tensor<3x3x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// -----

// CHECK-LABEL: func @conv3d(
// CHECK-NOT: tosa.pad
// CHECK: tosa.conv3d %arg0, {{.*}}pad = array<i64: 1, 2, 0, 0, 0, 1>
func.func @conv3d(%x: tensor<1x2x4x4x2xi8>) -> tensor<1x3x2x3x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 2, 0, 0, 0, 1, 0, 0]> : tensor<10xindex>} : () -> !tosa.shape<10>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x2x4x4x2xi8>, !tosa.shape<10>, tensor<1xi8>) -> tensor<1x5x4x5x2xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x3x2xi8>}> : () -> tensor<2x3x3x3x2xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv3d %padded, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x5x4x5x2xi8>, tensor<2x3x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x2x3x2xi32>
  return %y : tensor<1x3x2x3x2xi32>
}

// -----

// CHECK-LABEL: func @same_value_at_run_time(
// CHECK-NOT: tosa.pad
func.func @same_value_at_run_time(%x: tensor<1x4x4x2xi8>, %fill: tensor<1xi8>) -> tensor<1x4x4x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x2xi8>}> : () -> tensor<2x3x3x2xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %padded, %w, %bias, %fill, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>, tensor<2x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @other_value_at_run_time(
// CHECK: tosa.pad
func.func @other_value_at_run_time(%x: tensor<1x4x4x2xi8>, %fill: tensor<1xi8>) -> tensor<1x4x4x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x2xi8>}> : () -> tensor<2x3x3x2xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the pad value and the input zero point are not both constants}}
  %y = tosa.conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>, tensor<2x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @other_value(
// CHECK: tosa.pad
func.func @other_value(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x2xi8>}> : () -> tensor<2x3x3x2xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the pad value is 0, must be the input zero point -5}}
  %y = tosa.conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>, tensor<2x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @other_float(
// CHECK: tosa.pad
func.func @other_float(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0.5> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  %w = "tosa.const"() <{values = dense<1.0> : tensor<2x3x3x2xf32>}> : () -> tensor<2x3x3x2xf32>
  %bias = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %w_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{declined: the pad value is 0.5}}
  %y = tosa.conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf32>, tensor<2x3x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// -----

// CHECK-LABEL: func @batch(
// CHECK: tosa.pad
func.func @batch(%x: tensor<1x4x4x2xi8>) -> tensor<2x2x2x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 1, 0, 0, 0, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<2x4x4x2xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x2xi8>}> : () -> tensor<2x3x3x2xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the padding of the batch is 1, must be 0}}
  %y = tosa.conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<2x4x4x2xi8>, tensor<2x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x2x2x2xi32>
  return %y : tensor<2x2x2x2xi32>
}

// -----

// CHECK-LABEL: func @channels(
// CHECK: tosa.pad
func.func @channels(%x: tensor<1x4x4x2xi8>) -> tensor<1x2x2x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 0, 0, 0, 0, 2, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x4x4x4xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x4xi8>}> : () -> tensor<2x3x3x4xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the padding of the channels is 2, must be 0}}
  %y = tosa.conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x4xi8>, tensor<2x3x3x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2x2xi32>
  return %y : tensor<1x2x2x2xi32>
}

// -----

// CHECK-LABEL: func @past_level_8k(
// CHECK: tosa.pad
func.func @past_level_8k(%x: tensor<1x4x4x2xi8>) -> tensor<1x8195x2x2xi32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 8193, 0, 0, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x8197x4x2xi8>
  %w = "tosa.const"() <{values = dense<1> : tensor<2x3x3x2xi8>}> : () -> tensor<2x3x3x2xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the merged padding is 8193, must be at most 8192}}
  %y = tosa.conv2d %padded, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x8197x4x2xi8>, tensor<2x3x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8195x2x2xi32>
  return %y : tensor<1x8195x2x2xi32>
}

// -----

// A causal 1-D convolution, as a converter writes it.
// CHECK-LABEL: func @through_a_reshape(
// CHECK-NOT: tosa.pad
// CHECK: tosa.reshape %arg0, {{.*}} -> tensor<?x1x8x2xf32>
// CHECK: tosa.conv2d {{.*}}pad = array<i64: 0, 0, 2, 0>
func.func @through_a_reshape(%x: tensor<?x8x2xf32>, %w: tensor<4x1x3x2xf32>) -> tensor<?x1x8x4xf32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 2, 0, 0, 0]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %shape = tosa.const_shape {values = dense<[-1, 1, 10, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %x, %amounts, %zero : (tensor<?x8x2xf32>, !tosa.shape<6>, tensor<1xf32>) -> tensor<?x10x2xf32>
  %row = tosa.reshape %padded, %shape : (tensor<?x10x2xf32>, !tosa.shape<4>) -> tensor<?x1x10x2xf32>
  // expected-remark @below {{fired}}
  %y = tosa.conv2d %row, %w, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x1x10x2xf32>, tensor<4x1x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x1x8x4xf32>
  return %y : tensor<?x1x8x4xf32>
}
