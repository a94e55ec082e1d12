// With "fallback": "error", placement prints every limit that every op breaks.
// RUN: not tosa-compile-opt %s --tosac-attach-target=target=%S/Inputs/strict.json --tosac-place \
// RUN:   --mlir-print-op-on-diagnostic=false 2>&1 | grep -e error: -e note: -e '^  [a-z]*: ' -e '^  [a-z]* has no ' | FileCheck %s

// CHECK: error: 10 of the model's 12 ops do not fit 'strict'; change the model, or give the profile a CPU as its "fallback"
func.func @main(%image: tensor<1x9x9x3xi8>, %bias: tensor<4xi32>, %ints: tensor<?x6xi32>, %wide: tensor<4xi64>,
                %floats: tensor<4xbf16>, %zp: tensor<1xi8>, %deep: tensor<1x1x1x1x1x1x8xi32>) {
  %weight = "tosa.const"() <{values = dense<-2> : tensor<4x5x1x3xi8>}> : () -> tensor<4x5x1x3xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>

  // Every kind of bound, and each unit's reasons.
  // CHECK: evaluator.mlir:[[@LINE+8]]:8: note: 'tosa.conv2d' does not fit
  // CHECK-NEXT: first: bias is computed at run time, must be a constant (/units/0/ops/conv2d/constant/1)
  // CHECK-NEXT: first: input_channels is 3, must be a multiple of 8 (/units/0/ops/conv2d/limits/input_channels/multiple_of)
  // CHECK-NEXT: first: kernel is 5, must be one of 1, 3 (/units/0/ops/conv2d/limits/kernel/one_of)
  // CHECK-NEXT: first: output_channels is 4, must be at least 16 (/units/0/ops/conv2d/limits/output_channels/min)
  // CHECK-NEXT: first: stride is 4, must be at most 3 (/units/0/ops/conv2d/limits/stride/max)
  // CHECK-NEXT: first: the next op is not a single op, must be rescale (/units/0/ops/conv2d/followed_by)
  // CHECK-NEXT: second has no conv2d (/units/1/ops)
  %0 = tosa.conv2d %image, %weight, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 4, 2>} : (tensor<1x9x9x3xi8>, tensor<4x5x1x3xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x5x4xi32>

  // The first of these fits the second alternative. Of the two that the next one misses, the one
  // for its types is reported, though it fails more.
  %1 = tosa.max_pool2d %image {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x9x9x3xi8>) -> tensor<1x8x8x3xi8>
  // CHECK: evaluator.mlir:[[@LINE+4]]:8: note: 'tosa.max_pool2d' does not fit
  // CHECK-NEXT: first: kernel is 3, must be at most 2 (/units/0/ops/max_pool2d/1/limits/kernel/max)
  // CHECK-NEXT: first: pad is 1, must be at most 0 (/units/0/ops/max_pool2d/1/limits/pad/max)
  // CHECK-NEXT: second has no max_pool2d
  %2 = tosa.max_pool2d %image {kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x9x9x3xi8>) -> tensor<1x9x9x3xi8>

  // The second unit takes what the first does not. An open size breaks only a limit on it.
  %3 = tosa.clz %ints : (tensor<?x6xi32>) -> tensor<?x6xi32>
  // CHECK: 'tosa.bitwise_not' does not fit
  // CHECK: second: elements is not known until run time, must be at most 100 (/units/1/ops/bitwise_not/limits/elements/max)
  %4 = tosa.bitwise_not %ints : (tensor<?x6xi32>) -> tensor<?x6xi32>

  // CHECK: 'tosa.bitwise_not' does not fit
  // CHECK: second: type signature is (i8,i8), must be one of (i32,i32), (i16,i16) (/units/1/ops/bitwise_not/types)
  %5 = tosa.bitwise_not %zp : (tensor<1xi8>) -> tensor<1xi8>

  // The part of TOSA that the profile declares, and a unit's own limits.
  // CHECK: 'tosa.abs' does not fit
  // CHECK-NEXT: first: type signature is (i64,i64), must be one that TOSA 1.0 has (/tosa/version)
  %6 = tosa.abs %wide : (tensor<4xi64>) -> tensor<4xi64>
  // CHECK: 'tosa.abs' does not fit
  // CHECK-NEXT: first: extension is bf16, must be one that the target declares (/tosa/extensions)
  // CHECK-NEXT: first: TOSA profile is pro_fp, must be pro_int (/tosa/profiles)
  %7 = tosa.abs %floats : (tensor<4xbf16>) -> tensor<4xbf16>
  // CHECK: 'tosa.abs' does not fit
  // CHECK-NEXT: first: rank is 7, must be at most 6 (/tosa/version)
  // CHECK-NEXT: first: rank is 7, must be at most 4 (/units/0/limits/rank/max)
  %8 = tosa.abs %deep : (tensor<1x1x1x1x1x1x8xi32>) -> tensor<1x1x1x1x1x1x8xi32>
  // CHECK: 'tosa.negate' does not fit
  // CHECK-NEXT: first: extension is dynamic
  %9 = tosa.negate %image, %zp, %zero : (tensor<1x9x9x3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x9x9x3xi8>

  // CHECK: 'tensor.cast' does not fit
  // CHECK-NEXT: first has no tensor.cast
  %10 = tensor.cast %bias : tensor<4xi32> to tensor<?xi32>
  // CHECK: 'tosa.identity' does not fit
  %11 = tosa.identity %bias : (tensor<4xi32>) -> tensor<4xi32>
  return
}
