// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-narrow-i64=policy=always --tosac-remark-decisions | FileCheck %s

// The signature stays.
// CHECK-LABEL: func @indices(
// CHECK: tosa.cast %arg0 : (tensor<4xi64>) -> tensor<4xi32>
// CHECK: tosa.add {{.*}}-> tensor<4xi32>
// CHECK: tosa.clamp {{.*}}max_val = 2147483647 : i32
// CHECK: tosa.cast {{.*}}-> tensor<4xi64>
func.func @indices(%ids: tensor<4xi64>) -> tensor<4xi64> {
  %offset = "tosa.const"() <{values = dense<100> : tensor<1xi64>}> : () -> tensor<1xi64>
  // expected-remark @below {{fired: the policy is always (/rewrites/narrow-i64); i64 inputs, and what is computed from them, are assumed to fit}}
  %sum = tosa.add %ids, %offset : (tensor<4xi64>, tensor<1xi64>) -> tensor<4xi64>
  %y = tosa.clamp %sum {max_val = 9223372036854775807 : i64, min_val = 0 : i64} : (tensor<4xi64>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----

// CHECK-LABEL: func @gather(
// CHECK: tosa.gather {{.*}}-> tensor<1x2x2xi32>
// CHECK: tosa.cast {{.*}}(tensor<1x2x2xi32>) -> tensor<1x2x2xf32>
func.func @gather(%values: tensor<1x3x2xi64>, %at: tensor<1x2xi32>) -> tensor<1x2x2xf32> {
  // expected-remark @below {{fired}}
  %picked = tosa.gather %values, %at : (tensor<1x3x2xi64>, tensor<1x2xi32>) -> tensor<1x2x2xi64>
  %y = tosa.cast %picked : (tensor<1x2x2xi64>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

// -----

// CHECK-LABEL: func @argmax(
// CHECK: tosa.argmax {{.*}}-> tensor<2xi32>
// CHECK-NOT: i64
func.func @argmax(%x: tensor<2x9xf32>) -> tensor<2xi1> {
  // expected-remark @below {{fired}}
  %best = tosa.argmax %x {axis = 1 : i32} : (tensor<2x9xf32>) -> tensor<2xi64>
  %three = "tosa.const"() <{values = dense<3> : tensor<1xi64>}> : () -> tensor<1xi64>
  %y = tosa.equal %best, %three : (tensor<2xi64>, tensor<1xi64>) -> tensor<2xi1>
  return %y : tensor<2xi1>
}

// -----

// CHECK-LABEL: func @proved_product(
// CHECK: tosa.mul {{.*}}-> tensor<4xi32>
func.func @proved_product(%x: tensor<4xi16>) -> tensor<4xi64> {
  // expected-remark @below {{fired}}
  %wide = tosa.cast %x : (tensor<4xi16>) -> tensor<4xi64>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.mul %wide, %wide, %no_shift : (tensor<4xi64>, tensor<4xi64>, tensor<1xi8>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----

// CHECK-LABEL: func @wide_product(
// CHECK: tosa.mul {{.*}}-> tensor<4xi64>
func.func @wide_product(%x: tensor<4xi32>) -> tensor<4xi64> {
  // expected-remark @below {{declined: the mul may leave the range of i32}}
  %wide = tosa.cast %x : (tensor<4xi32>) -> tensor<4xi64>
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.mul %wide, %wide, %no_shift : (tensor<4xi64>, tensor<4xi64>, tensor<1xi8>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----

// The whole group stays.
// CHECK-LABEL: func @large_constant(
// CHECK-NOT: i32
func.func @large_constant(%x: tensor<4xi64>) -> tensor<4xi64> {
  // expected-remark @below {{declined: a constant is 2147483648, must be in the range of i32}}
  %size = tosa.abs %x : (tensor<4xi64>) -> tensor<4xi64>
  %big = "tosa.const"() <{values = dense<2147483648> : tensor<1xi64>}> : () -> tensor<1xi64>
  %y = tosa.sub %size, %big : (tensor<4xi64>, tensor<1xi64>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----

// CHECK-LABEL: func @large_clamp_bound(
// CHECK-NOT: i32
func.func @large_clamp_bound(%x: tensor<4xi64>) -> tensor<4xi64> {
  // expected-remark @below {{declined: a constant is 4000000000}}
  %y = tosa.clamp %x {max_val = 5000000000 : i64, min_val = 4000000000 : i64} : (tensor<4xi64>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----

// CHECK-LABEL: func @from_float(
// CHECK-NOT: i32
func.func @from_float(%x: tensor<4xf32>) -> tensor<4xi64> {
  // expected-remark @below {{declined: the type cast to i64 is f32}}
  %wide = tosa.cast %x : (tensor<4xf32>) -> tensor<4xi64>
  %y = tosa.abs %wide : (tensor<4xi64>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----

// CHECK-LABEL: func @shift(
// CHECK-NOT: i32
func.func @shift(%x: tensor<4xi64>) -> tensor<4xi64> {
  // expected-remark @below {{declined: the logical_right_shift depends on the width}}
  %y = tosa.logical_right_shift %x, %x : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// -----

// Casts at the edge are no candidates.
// CHECK-LABEL: func @only_casts(
// CHECK: %[[LOW:.*]] = tosa.cast %arg0
// CHECK: tosa.cast %[[LOW]]
func.func @only_casts(%x: tensor<4xi64>) -> tensor<4xi64> {
  %low = tosa.cast %x : (tensor<4xi64>) -> tensor<4xi32>
  %y = tosa.cast %low : (tensor<4xi32>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}
