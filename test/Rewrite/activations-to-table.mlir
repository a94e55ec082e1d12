// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-activations-to-table=policy=always --tosac-remark-decisions | FileCheck %s

// A leaky ReLU. By the specification, the entry for x is the larger of x and (x + 2) >> 2.
// CHECK-LABEL: func @leaky_relu(
// CHECK-NEXT: dense<"0xE0E0E1E1E1E1E2E2E2E2E3E3E3E3E4E4E4E4E5E5E5E5E6E6E6E6E7E7E7E7E8E8E8E8E9E9E9E9EAEAEAEAEBEBEBEBECECECECEDEDEDEDEEEEEEEEEFEFEFEFF0F0F0F0F1F1F1F1F2F2F2F2F3F3F3F3F4F4F4F4F5F5F5F5F6F6F6F6F7F7F7F7F8F8F8F8F9F9F9F9FAFAFAFAFBFBFBFBFCFCFCFCFDFDFDFDFEFEFEFEFFFFFFFF0000000102030405060708090A0B0C0D0E0F101112131415161718191A1B1C1D1E1F202122232425262728292A2B2C2D2E2F303132333435363738393A3B3C3D3E3F404142434445464748494A4B4C4D4E4F505152535455565758595A5B5C5D5E5F606162636465666768696A6B6C6D6E6F707172737475767778797A7B7C7D7E7F">
// CHECK-NEXT: tosa.table %arg0
// CHECK-NEXT: return
func.func @leaky_relu(%x: tensor<4xi8>) -> tensor<4xi8> {
  %one = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %whole = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %quarter = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %same = tosa.rescale %x, %one, %whole, %zero8, %zero32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<4xi32>
  %small = tosa.rescale %x, %one, %quarter, %zero8, %zero32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<4xi32>
  %larger = tosa.maximum %same, %small : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  // expected-remark @below {{fired}}
  %y = tosa.rescale %larger, %one, %whole, %zero32, %zero8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

// The steps would have to stay, so this is no candidate.
// CHECK-LABEL: func @step_with_another_user(
// CHECK-NOT: tosa.table
func.func @step_with_another_user(%x: tensor<4xi8>) -> (tensor<4xi8>, tensor<4xi32>) {
  %one = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %whole = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %quarter = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %same = tosa.rescale %x, %one, %whole, %zero8, %zero32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<4xi32>
  %small = tosa.rescale %x, %one, %quarter, %zero8, %zero32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<4xi32>
  %larger = tosa.maximum %same, %small : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %y = tosa.rescale %larger, %one, %whole, %zero32, %zero8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<4xi8>
  return %y, %small : tensor<4xi8>, tensor<4xi32>
}

// -----

// Nor is this, which treats its elements differently.
// CHECK-LABEL: func @constant_that_is_no_scalar(
// CHECK-NOT: tosa.table
func.func @constant_that_is_no_scalar(%x: tensor<4xi8>) -> tensor<4xi8> {
  %mask = "tosa.const"() <{values = dense<[1, 2, 3, 4]> : tensor<4xi8>}> : () -> tensor<4xi8>
  %some = tosa.bitwise_and %x, %mask : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  %y = tosa.bitwise_not %some : (tensor<4xi8>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// -----

// A table would hide the error that a zero gives.
// CHECK-LABEL: func @division(
// CHECK: tosa.intdiv
func.func @division(%x: tensor<4xi8>) -> tensor<4xi8> {
  %hundred = "tosa.const"() <{values = dense<100> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.cast %x : (tensor<4xi8>) -> tensor<4xi32>
  %share = tosa.intdiv %hundred, %wide : (tensor<1xi32>, tensor<4xi32>) -> tensor<4xi32>
  // expected-remark @below {{unpredictable for some bytes}}
  %y = tosa.cast %share : (tensor<4xi32>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}
