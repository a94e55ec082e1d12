// The forms that the kernel generator matches.

// RUN: tosa-compile-opt %s --tosac-attach-target=target=generic --tosac-lower | FileCheck %s --implicit-check-not=tensor.dim --implicit-check-not=tensor.cast

!zp = tensor<1xi8>

// CHECK-LABEL: @quantised_convolution
// CHECK-SAME:    (%[[X:.+]]: tensor<1x4x4x2xi8>, %[[W:.+]]: tensor<3x3x3x2xi8>, %[[B:.+]]: tensor<3xi32>)
// CHECK-DAG:   %[[PADDING:.+]] = arith.constant -5 : i8
// CHECK-DAG:   %[[ZP:.+]] = arith.constant -5 : i32
// CHECK-DAG:   %[[ZERO:.+]] = arith.constant 0 : i32
// CHECK:       %[[PADDED:.+]] = tensor.pad %[[X]] low[0, 1, 0, 0] high[0, 0, 1, 0]
// CHECK:         tensor.yield %[[PADDING]]
// CHECK:       %[[FILL:.+]] = linalg.fill ins(%[[ZERO]] : i32)
// CHECK:       %[[SUMS:.+]] = linalg.conv_2d_nhwc_fhwc_q
// CHECK-SAME:    ins(%[[PADDED]], %[[W]], %[[ZP]], %[[ZERO]] : {{.*}}) outs(%[[FILL]] : tensor<1x2x2x3xi32>)
// CHECK:       linalg.generic {{.*}} ins(%[[SUMS]], %[[B]] :
// CHECK:         arith.addi
func.func @quantised_convolution(%x: tensor<1x4x4x2xi8>, %w: tensor<3x3x3x2xi8>, %b: tensor<3xi32>) -> tensor<1x2x2x3xi32> {
  %zp = "tosa.const"() <{values = dense<-5> : !zp}> : () -> !zp
  %zero = "tosa.const"() <{values = dense<0> : !zp}> : () -> !zp
  %0 = tosa.conv2d %x, %w, %b, %zp, %zero {acc_type = i32, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<3x3x3x2xi8>, tensor<3xi32>, !zp, !zp) -> tensor<1x2x2x3xi32>
  return %0 : tensor<1x2x2x3xi32>
}

// CHECK-LABEL: @half_depthwise
// CHECK:       %[[W:.+]] = arith.constant dense_resource<taps> : tensor<1x1x2xf16>
// CHECK-NOT:   tensor.pad
// CHECK:       linalg.depthwise_conv_2d_nhwc_hwc {{.*}}tosac.local_bound} ins(%{{.+}}, %[[W]] : {{.*}} -> tensor<1x4x4x2xf32>
// CHECK:       arith.extf
// CHECK-NEXT:  arith.addf {{.*}} : f32
// CHECK-NEXT:  arith.truncf
func.func @half_depthwise(%x: tensor<1x4x4x2xf16>, %b: tensor<2xf16>, %zp: tensor<1xf16>) -> tensor<1x4x4x2xf16> {
  %w = "tosa.const"() <{values = dense_resource<taps> : tensor<1x1x2x1xf16>}> : () -> tensor<1x1x2x1xf16>
  %0 = tosa.depthwise_conv2d %x, %w, %b, %zp, %zp {acc_type = f16, local_bound = true, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x4x4x2xf16>, tensor<1x1x2x1xf16>, tensor<2xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x4x4x2xf16>
  return %0 : tensor<1x4x4x2xf16>
}

// CHECK-LABEL: @depthwise_multiplier
// CHECK:       %[[SUMS:.+]] = linalg.depthwise_conv_2d_nhwc_hwcm_q
// CHECK:       tensor.collapse_shape %[[SUMS]] {{.*}} into tensor<1x4x4x6xi32>
func.func @depthwise_multiplier(%x: tensor<1x4x4x2xi8>, %w: tensor<1x1x2x3xi8>, %b: tensor<6xi32>, %zp: !zp) -> tensor<1x4x4x6xi32> {
  %0 = tosa.depthwise_conv2d %x, %w, %b, %zp, %zp {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (tensor<1x4x4x2xi8>, tensor<1x1x2x3xi8>, tensor<6xi32>, !zp, !zp) -> tensor<1x4x4x6xi32>
  return %0 : tensor<1x4x4x6xi32>
}

// CHECK-LABEL: @matmuls
// CHECK:       %[[BYTE:.+]] = tensor.extract
// CHECK:       %[[ZP:.+]] = arith.extsi %[[BYTE]] : i8 to i32
// CHECK:       linalg.quantized_batch_matmul ins(%{{.+}}, %{{.+}}, %[[ZP]], %c0_i32 :
// CHECK:       linalg.batch_matmul
func.func @matmuls(%x: tensor<1x2x2xi8>, %zp: !zp) -> (tensor<1x2x2xi32>, tensor<1x2x2xi32>) {
  %zero = "tosa.const"() <{values = dense<0> : !zp}> : () -> !zp
  %0 = tosa.matmul %x, %x, %zp, %zero : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, !zp, !zp) -> tensor<1x2x2xi32>
  %1 = tosa.matmul %x, %x, %zero, %zero : (tensor<1x2x2xi8>, tensor<1x2x2xi8>, !zp, !zp) -> tensor<1x2x2xi32>
  return %0, %1 : tensor<1x2x2xi32>, tensor<1x2x2xi32>
}

{-# dialect_resources: { builtin: { taps: "0x02000000003C0040" } } #-}
