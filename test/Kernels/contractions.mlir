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
// CHECK: depthwise f32 3x3 2 of 6x6x8>4x4x8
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
