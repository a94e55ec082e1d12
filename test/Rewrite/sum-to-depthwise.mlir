// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-sum-to-depthwise=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @mean(
// CHECK: %[[X_ZP:[0-9]+]] = {{.*}}dense<-5>
// CHECK: %[[ONES:[0-9]+]] = {{.*}}dense<1> : tensor<7x5x2x1xi8>
// CHECK: %[[Y:.*]] = tosa.depthwise_conv2d %arg0, %[[ONES]], {{.*}}, %[[X_ZP]],
// CHECK: return %[[Y]]
func.func @mean(%x: tensor<1x7x5x2xi8>) -> tensor<1x1x1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x7x5x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x7x5x2xi32>
  // expected-remark @below {{fired}}
  %rows = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<1x7x5x2xi32>) -> tensor<1x1x5x2xi32>
  %y = tosa.reduce_sum %rows {axis = 2 : i32} : (tensor<1x1x5x2xi32>) -> tensor<1x1x1x2xi32>
  return %y : tensor<1x1x1x2xi32>
}

// -----

// CHECK-LABEL: func @integer_scale(
// CHECK: dense<4> : tensor<7x5x2x1xi8>
// CHECK: tosa.depthwise_conv2d
func.func @integer_scale(%x: tensor<?x7x5x2xi8>) -> tensor<?x1x1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<28> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x7x5x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<?x7x5x2xi32>
  // expected-remark @below {{fired}}
  %rows = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<?x7x5x2xi32>) -> tensor<?x1x5x2xi32>
  %y = tosa.reduce_sum %rows {axis = 2 : i32} : (tensor<?x1x5x2xi32>) -> tensor<?x1x1x2xi32>
  return %y : tensor<?x1x1x2xi32>
}

// -----

// CHECK-LABEL: func @cast_and_one_axis(
// CHECK: dense<1> : tensor<1x5x2x1xi8>
// CHECK: tosa.depthwise_conv2d %arg0
func.func @cast_and_one_axis(%x: tensor<1x7x5x2xi8>) -> tensor<1x7x1x2xi32> {
  %wide = tosa.cast %x : (tensor<1x7x5x2xi8>) -> tensor<1x7x5x2xi32>
  // expected-remark @below {{fired}}
  %y = tosa.reduce_sum %wide {axis = 2 : i32} : (tensor<1x7x5x2xi32>) -> tensor<1x7x1x2xi32>
  return %y : tensor<1x7x1x2xi32>
}

// -----

// CHECK-LABEL: func @fractional_scale(
// CHECK: tosa.reduce_sum
func.func @fractional_scale(%x: tensor<1x7x5x2xi8>) -> tensor<1x1x1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<31> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x7x5x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x7x5x2xi32>
  // expected-remark @below {{declined: the widening rounds}}
  %rows = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<1x7x5x2xi32>) -> tensor<1x1x5x2xi32>
  %y = tosa.reduce_sum %rows {axis = 2 : i32} : (tensor<1x1x5x2xi32>) -> tensor<1x1x1x2xi32>
  return %y : tensor<1x1x1x2xi32>
}

// -----

// CHECK-LABEL: func @large_scale(
// CHECK: tosa.reduce_sum
func.func @large_scale(%x: tensor<1x7x5x2xi8>) -> tensor<1x1x1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x7x5x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x7x5x2xi32>
  // expected-remark @below {{declined: the widening's scale is 128, must be at most 127}}
  %rows = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<1x7x5x2xi32>) -> tensor<1x1x5x2xi32>
  %y = tosa.reduce_sum %rows {axis = 2 : i32} : (tensor<1x1x5x2xi32>) -> tensor<1x1x1x2xi32>
  return %y : tensor<1x1x1x2xi32>
}

// -----

// CHECK-LABEL: func @unsigned(
// CHECK: tosa.reduce_sum
func.func @unsigned(%x: tensor<1x7x5x2xi8>) -> tensor<1x1x1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x7x5x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x7x5x2xi32>
  // expected-remark @below {{declined: the widening is not signed}}
  %rows = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<1x7x5x2xi32>) -> tensor<1x1x5x2xi32>
  %y = tosa.reduce_sum %rows {axis = 2 : i32} : (tensor<1x1x5x2xi32>) -> tensor<1x1x1x2xi32>
  return %y : tensor<1x1x1x2xi32>
}

// -----

// CHECK-LABEL: func @i16(
// CHECK: tosa.reduce_sum
func.func @i16(%x: tensor<1x7x5x2xi16>) -> tensor<1x1x1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x7x5x2xi16>, tensor<1xi32>, tensor<1xi8>, tensor<1xi16>, tensor<1xi32>) -> tensor<1x7x5x2xi32>
  // expected-remark @below {{declined: the summed values are not widened from i8}}
  %rows = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<1x7x5x2xi32>) -> tensor<1x1x5x2xi32>
  %y = tosa.reduce_sum %rows {axis = 2 : i32} : (tensor<1x1x5x2xi32>) -> tensor<1x1x1x2xi32>
  return %y : tensor<1x1x1x2xi32>
}

// -----

// CHECK-LABEL: func @open_height(
// CHECK: tosa.reduce_sum
func.func @open_height(%x: tensor<1x?x5x2xi8>) -> tensor<1x1x1x2xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<1x?x5x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x?x5x2xi32>
  // expected-remark @below {{declined: the window or the number of channels is open}}
  %rows = tosa.reduce_sum %wide {axis = 1 : i32} : (tensor<1x?x5x2xi32>) -> tensor<1x1x5x2xi32>
  %y = tosa.reduce_sum %rows {axis = 2 : i32} : (tensor<1x1x5x2xi32>) -> tensor<1x1x1x2xi32>
  return %y : tensor<1x1x1x2xi32>
}

// -----

// This is no candidate.
// CHECK-LABEL: func @channels(
// CHECK: tosa.reduce_sum
func.func @channels(%x: tensor<1x7x5x2xi8>) -> tensor<1x7x5x1xi32> {
  %wide = tosa.cast %x : (tensor<1x7x5x2xi8>) -> tensor<1x7x5x2xi32>
  %y = tosa.reduce_sum %wide {axis = 3 : i32} : (tensor<1x7x5x2xi32>) -> tensor<1x7x5x1xi32>
  return %y : tensor<1x7x5x1xi32>
}
