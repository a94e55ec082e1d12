// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-matmul-to-conv1x1=policy=always --tosac-remark-decisions | FileCheck %s

// The reshapes and the bias join the convolution.
// CHECK-LABEL: func @image(
// CHECK-DAG: %[[X_ZP:[0-9]+]] = {{.*}}dense<-5>
// CHECK-DAG: %[[W_ZP:[0-9]+]] = {{.*}}dense<3>
// CHECK-DAG: %[[B:[0-9]+]] = {{.*}}dense<[7, 8]>
// CHECK-DAG: %[[W:[0-9]+]] = {{.*}}1, 2, 3]]], {{.*}}4, 5, 6]]]]>
// CHECK: %[[Y:.*]] = tosa.conv2d %arg0, %[[W]], %[[B]], %[[X_ZP]], %[[W_ZP]]
// CHECK: return %[[Y]]
func.func @image(%x: tensor<1x4x4x3xi8>) -> tensor<1x4x4x2xi32> {
  %rows = tosa.const_shape {values = dense<[1, 16, 3]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %a = tosa.reshape %x, %rows : (tensor<1x4x4x3xi8>, !tosa.shape<3>) -> tensor<1x16x3xi8>
  %w = "tosa.const"() <{values = dense<[[[1, 4], [2, 5], [3, 6]]]> : tensor<1x3x2xi8>}> : () -> tensor<1x3x2xi8>
  %a_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %sums = tosa.matmul %a, %w, %a_zp, %w_zp : (tensor<1x16x3xi8>, tensor<1x3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x16x2xi32>
  %bias = "tosa.const"() <{values = dense<[[[7, 8]]]> : tensor<1x1x2xi32>}> : () -> tensor<1x1x2xi32>
  %biased = tosa.add %sums, %bias : (tensor<1x16x2xi32>, tensor<1x1x2xi32>) -> tensor<1x16x2xi32>
  %image = tosa.const_shape {values = dense<[1, 4, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %y = tosa.reshape %biased, %image : (tensor<1x16x2xi32>, !tosa.shape<4>) -> tensor<1x4x4x2xi32>
  return %y : tensor<1x4x4x2xi32>
}

// -----

// CHECK-LABEL: func @bare_with_open_rows(
// CHECK: tosa.conv2d {{.*}}-> tensor<1x1x?x2xf32>
// CHECK: tosa.reshape
func.func @bare_with_open_rows(%a: tensor<1x?x3xf32>) -> tensor<1x?x2xf32> {
  %b = "tosa.const"() <{values = dense<2.0> : tensor<1x3x2xf32>}> : () -> tensor<1x3x2xf32>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.matmul %a, %b, %zp, %zp : (tensor<1x?x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x2xf32>
  return %y : tensor<1x?x2xf32>
}

// -----

// An add that differs by row is no bias.
// CHECK-LABEL: func @add_by_row(
// CHECK: tosa.conv2d
// CHECK: tosa.add
func.func @add_by_row(%a: tensor<1x2x3xf32>) -> tensor<1x2x2xf32> {
  %b = "tosa.const"() <{values = dense<2.0> : tensor<1x3x2xf32>}> : () -> tensor<1x3x2xf32>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %rows = "tosa.const"() <{values = dense<[[[1.0], [2.0]]]> : tensor<1x2x1xf32>}> : () -> tensor<1x2x1xf32>
  %z = tosa.add %y, %rows : (tensor<1x2x2xf32>, tensor<1x2x1xf32>) -> tensor<1x2x2xf32>
  return %z : tensor<1x2x2xf32>
}

// -----

// CHECK-LABEL: func @sums_used_twice(
// CHECK: tosa.conv2d
// CHECK: tosa.add
func.func @sums_used_twice(%a: tensor<1x2x3xf32>) -> (tensor<1x2x2xf32>, tensor<1x2x2xf32>) {
  %b = "tosa.const"() <{values = dense<2.0> : tensor<1x3x2xf32>}> : () -> tensor<1x3x2xf32>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{fired}}
  %y = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %z = tosa.add %y, %bias : (tensor<1x2x2xf32>, tensor<1x1x2xf32>) -> tensor<1x2x2xf32>
  return %y, %z : tensor<1x2x2xf32>, tensor<1x2x2xf32>
}

// -----

// CHECK-LABEL: func @two_activations(
// CHECK: tosa.matmul
func.func @two_activations(%a: tensor<1x2x3xf32>, %b: tensor<1x3x2xf32>) -> tensor<1x2x2xf32> {
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{declined: the second matrix is not a constant}}
  %y = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x3xf32>, tensor<1x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

// -----

// CHECK-LABEL: func @batch(
// CHECK: tosa.matmul
func.func @batch(%a: tensor<2x2x3xf32>) -> tensor<2x2x2xf32> {
  %b = "tosa.const"() <{values = dense<2.0> : tensor<2x3x2xf32>}> : () -> tensor<2x3x2xf32>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{declined: the batch of the weights is 2, must be 1}}
  %y = tosa.matmul %a, %b, %zp, %zp : (tensor<2x2x3xf32>, tensor<2x3x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x2x2xf32>
  return %y : tensor<2x2x2xf32>
}

// -----

// CHECK-LABEL: func @i16(
// CHECK: tosa.matmul
func.func @i16(%a: tensor<1x2x3xi16>) -> tensor<1x2x2xi48> {
  %b = "tosa.const"() <{values = dense<2> : tensor<1x3x2xi16>}> : () -> tensor<1x3x2xi16>
  %zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{declined: the multiplication is i16 to i48}}
  %y = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x3xi16>, tensor<1x3x2xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x2x2xi48>
  return %y : tensor<1x2x2xi48>
}

// -----

// CHECK-LABEL: func @widening_float(
// CHECK: tosa.matmul
func.func @widening_float(%a: tensor<1x2x3xf16>) -> tensor<1x2x2xf32> {
  %b = "tosa.const"() <{values = dense<2.0> : tensor<1x3x2xf16>}> : () -> tensor<1x3x2xf16>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  // expected-remark @below {{declined: the multiplication is f16 to f32}}
  %y = tosa.matmul %a, %b, %zp, %zp : (tensor<1x2x3xf16>, tensor<1x3x2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}
