// One quantised 1x1 convolution, as three profiles lower it.

// RUN: tosa-compile %s --target=npu-x | FileCheck %s --check-prefix=NPU --implicit-check-not=matmul
// NPU: linalg.conv_2d_nhwc_fhwc_q
// NPU: tosa.apply_scale

// RUN: tosa-compile %s --target=gemm-x | FileCheck %s --check-prefix=GEMM --implicit-check-not=linalg.conv
// GEMM: linalg.quantized_batch_matmul

// RUN: tosa-compile %s --target=dsp-x | FileCheck %s --check-prefix=DSP --implicit-check-not=apply_scale --implicit-check-not='arith.{{.*}}i64'
// DSP: linalg.generic

// The reference config applies no rewrite, whatever the profile says.
// RUN: tosa-compile %s --target=gemm-x --config=reference | FileCheck %s --check-prefix=REFERENCE --implicit-check-not=matmul
// REFERENCE: linalg.conv_2d_nhwc_fhwc_q

func.func @main(%x: tensor<1x16x16x3xi8>) -> tensor<1x16x16x2xi8> {
  %w = "tosa.const"() <{values = dense<[[[[1, 2, 3]]], [[[4, 5, 6]]]]> : tensor<2x1x1x3xi8>}> : () -> tensor<2x1x1x3xi8>
  %bias = "tosa.const"() <{values = dense<[7, 8]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %w_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %x, %w, %bias, %x_zp, %w_zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x16x16x3xi8>, tensor<2x1x1x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x16x16x2xi32>
  %multiplier = "tosa.const"() <{values = dense<1518500250> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<35> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y = tosa.rescale %sums, %multiplier, %shift, %sums_zp, %x_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x16x16x2xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x16x16x2xi8>
  return %y : tensor<1x16x16x2xi8>
}
