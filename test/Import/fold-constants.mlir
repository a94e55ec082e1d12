// What is folded. fold-values.test compares the values with the reference model.

// RUN: tosa-compile-opt %s --split-input-file --tosac-fold-constants --tosac-remove-no-ops | FileCheck %s

// CHECK-LABEL: @chain_from_resource
// CHECK-NEXT: dense<{{\[}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]> : tensor<2x2xf32>
// CHECK-NEXT: return
func.func @chain_from_resource() -> tensor<2x2xf32> {
  %w = "tosa.const"() <{values = dense_resource<halves> : tensor<2x2xf16>}> : () -> tensor<2x2xf16>
  %0 = tosa.cast %w : (tensor<2x2xf16>) -> tensor<2x2xf32>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}
{-# dialect_resources: { builtin: { halves: "0x02000000003C004000420044" } } #-}

// -----

// Through a double, 2^60 + 2^36 + 1 would round down to 2^60.
// CHECK-LABEL: @wide_casts
// CHECK-NEXT: dense<1.15292164E+18>
// CHECK-NEXT: dense<[9223372036854775807, -9223372036854775808, 2]>
func.func @wide_casts() -> (tensor<f32>, tensor<3xi64>) {
  %i = "tosa.const"() <{values = dense<1152921573326323713> : tensor<i64>}> : () -> tensor<i64>
  %f = "tosa.const"() <{values = dense<[1.0e30, -1.0e30, 2.5]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %0 = tosa.cast %i : (tensor<i64>) -> tensor<f32>
  %1 = tosa.cast %f : (tensor<3xf32>) -> tensor<3xi64>
  return %0, %1 : tensor<f32>, tensor<3xi64>
}

// -----

// These are errors at run time.
// CHECK-LABEL: @unpredictable
// CHECK: tosa.intdiv
// CHECK: tosa.gather
func.func @unpredictable() -> (tensor<1x2xi32>, tensor<1x2x1xi8>) {
  %n = "tosa.const"() <{values = dense<[[5, 0]]> : tensor<1x2xi32>}> : () -> tensor<1x2xi32>
  %rows = "tosa.const"() <{values = dense<[[[1], [2]]]> : tensor<1x2x1xi8>}> : () -> tensor<1x2x1xi8>
  %0 = tosa.intdiv %n, %n : (tensor<1x2xi32>, tensor<1x2xi32>) -> tensor<1x2xi32>
  %1 = tosa.gather %rows, %n : (tensor<1x2x1xi8>, tensor<1x2xi32>) -> tensor<1x2x1xi8>
  return %0, %1 : tensor<1x2xi32>, tensor<1x2x1xi8>
}

// -----

// CHECK-LABEL: @large_only_as_a_splat
// CHECK: dense<7> : tensor<200000000xi8>
// CHECK: tosa.tile
!big = tensor<200000000xi8>
func.func @large_only_as_a_splat() -> (!big, !big) {
  %many = tosa.const_shape {values = dense<100000000> : tensor<1xindex>} : () -> !tosa.shape<1>
  %same = "tosa.const"() <{values = dense<7> : tensor<2xi8>}> : () -> tensor<2xi8>
  %mixed = "tosa.const"() <{values = dense<[1, 2]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %0 = tosa.tile %same, %many : (tensor<2xi8>, !tosa.shape<1>) -> !big
  %1 = tosa.tile %mixed, %many : (tensor<2xi8>, !tosa.shape<1>) -> !big
  return %0, %1 : !big, !big
}

// -----

// A large value is not stored in a model of few weights, unless a user makes it small again.
// CHECK-LABEL: @large_at_the_end
// CHECK: dense<[-1, -2]> : tensor<2xi32>
// CHECK-NEXT: tosa.tile
// CHECK-NEXT: tosa.abs
!big = tensor<200000xi32>
func.func @large_at_the_end() -> !big {
  %many = tosa.const_shape {values = dense<100000> : tensor<1xindex>} : () -> !tosa.shape<1>
  %pair = "tosa.const"() <{values = dense<[0, 1]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %0 = tosa.bitwise_not %pair : (tensor<2xi32>) -> tensor<2xi32>
  %1 = tosa.tile %0, %many : (tensor<2xi32>, !tosa.shape<1>) -> !big
  %2 = tosa.abs %1 : (!big) -> !big
  return %2 : !big
}
