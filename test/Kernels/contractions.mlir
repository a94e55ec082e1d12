// Contractions that no kernel takes as they are still end up in kernels.

// RUN: tosa-compile-opt %s --split-input-file --tosac-attach-target=target=generic --tosac-import \
// RUN:   --tosac-lower --tosac-generate-kernels | FileCheck %s --implicit-check-not=linalg.conv \
// RUN:   --implicit-check-not=linalg.depthwise --implicit-check-not=linalg.batch_matmul

// CHECK-LABEL: @wide_sums
// CHECK-COUNT-2: conv i16 1x1 1x4x512>1x4x8
func.func @wide_sums(%x: tensor<1x1x4x1024xi16>) -> tensor<1x1x4x8xi48> {
  %w = "tosa.const"() {values = dense<127> : tensor<8x1x1x1024xi8>} : () -> tensor<8x1x1x1024xi8>
  %b = "tosa.const"() {values = dense<1> : tensor<1xi48>} : () -> tensor<1xi48>
  %xz = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %wz = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %w, %b, %xz, %wz {acc_type = i48, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x4x1024xi16>, tensor<8x1x1x1024xi8>, tensor<1xi48>, tensor<1xi16>, tensor<1xi8>) -> tensor<1x1x4x8xi48>
  return %y : tensor<1x1x4x8xi48>
}

// -----

// CHECK-LABEL: @half_depthwise
// CHECK: depthwise f16 3x3 2 of 6x6x8>4x4x8
func.func @half_depthwise(%x: tensor<2x6x6x8xf16>) -> tensor<2x4x4x8xf16> {
  %w = "tosa.const"() {values = dense<0.5> : tensor<3x3x8x1xf16>} : () -> tensor<3x3x8x1xf16>
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf16>} : () -> tensor<1xf16>
  %y = tosa.depthwise_conv2d %x, %w, %z, %z, %z {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<2x6x6x8xf16>, tensor<3x3x8x1xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x4x4x8xf16>
  return %y : tensor<2x4x4x8xf16>
}

// -----

// CHECK-LABEL: @bfloat_matmul
// CHECK: matmul f32 2x5x7x9
func.func @bfloat_matmul(%a: tensor<2x5x7xbf16>, %b: tensor<2x7x9xbf16>) -> tensor<2x5x9xf32> {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xbf16>} : () -> tensor<1xbf16>
  %y = tosa.matmul %a, %b, %z, %z
    : (tensor<2x5x7xbf16>, tensor<2x7x9xbf16>, tensor<1xbf16>, tensor<1xbf16>) -> tensor<2x5x9xf32>
  return %y : tensor<2x5x9xf32>
}

// -----

// CHECK-LABEL: @three_dimensions
// CHECK: conv i8 2x2 4 of 5x5x9>4x4x8
func.func @three_dimensions(%x: tensor<1x6x5x5x3xi8>) -> tensor<1x4x4x4x8xi32> {
  %w = "tosa.const"() {values = dense<2> : tensor<8x3x2x2x3xi8>} : () -> tensor<8x3x2x2x3xi8>
  %b = "tosa.const"() {values = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %z = "tosa.const"() {values = dense<3> : tensor<1xi8>} : () -> tensor<1xi8>
  %y = tosa.conv3d %x, %w, %b, %z, %z {acc_type = i32, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>}
    : (tensor<1x6x5x5x3xi8>, tensor<8x3x2x2x3xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x4x8xi32>
  return %y : tensor<1x4x4x4x8xi32>
}

// -----

// CHECK-LABEL: @run_time_weights
// CHECK: conv f32 2x2 5x5x3>4x4x8
func.func @run_time_weights(%x: tensor<1x5x5x3xf32>, %w: tensor<8x2x2x3xf32>) -> tensor<1x4x4x8xf32> {
  %z = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %y = tosa.conv2d %x, %w, %z, %z, %z {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x5x5x3xf32>, tensor<8x2x2x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x8xf32>
  return %y : tensor<1x4x4x8xf32>
}

// -----

// CHECK-LABEL: @word_matmul
// CHECK: matmul i16 1x8x7x9
func.func @word_matmul(%a: tensor<1x8x7xi16>, %b: tensor<1x7x9xi16>) -> tensor<1x8x9xi48> {
  %z = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %y = tosa.matmul %a, %b, %z, %z
    : (tensor<1x8x7xi16>, tensor<1x7x9xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x8x9xi48>
  return %y : tensor<1x8x9xi48>
}
