// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-narrow-tables=policy=always --tosac-remark-decisions | FileCheck %s

// Each result is 3 * 128: the byte -127, less the zero point -128, times 384.
// CHECK-LABEL: func @softmax(
// CHECK: %[[BELOW:.*]] = tosa.sub
// CHECK: dense<127>
// CHECK: %[[INDEX:.*]] = tosa.rescale %[[BELOW]], {{.*}}-> tensor<2x8xi8>
// CHECK: dense<-127> : tensor<256xi8>
// CHECK: tosa.table %[[INDEX]]
// CHECK: dense<-128>
// CHECK: dense<1610612736>
// CHECK: dense<22>
// CHECK: tosa.rescale {{.*}}-> tensor<2x8xi32>
func.func @softmax(%x: tensor<2x8xi8>) -> tensor<2x8xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<2x8xi32>
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<2x8xi32>) -> tensor<2x1xi32>
  %below = tosa.sub %wide, %max : (tensor<2x8xi32>, tensor<2x1xi32>) -> tensor<2x8xi32>
  %index_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_shift = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{fired}}
  %index = tosa.rescale %below, %index_mul, %index_shift, %index_in_zp, %index_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<2x8xi16>
  %entries = "tosa.const"() <{values = dense<3> : tensor<513xi16>}> : () -> tensor<513xi16>
  %y = tosa.table %index, %entries : (tensor<2x8xi16>, tensor<513xi16>) -> tensor<2x8xi32>
  return %y : tensor<2x8xi32>
}

// -----

// CHECK-LABEL: func @from_i8(
// CHECK: dense<-128> : tensor<256xi8>
// CHECK: tosa.table %arg0
// CHECK: dense<-127>
func.func @from_i8(%x: tensor<8xi8>) -> tensor<8xi32> {
  %index_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_shift = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{fired}}
  %index = tosa.rescale %x, %index_mul, %index_shift, %index_in_zp, %index_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi16>) -> tensor<8xi16>
  %entries = "tosa.const"() <{values = dense<-3> : tensor<513xi16>}> : () -> tensor<513xi16>
  %y = tosa.table %index, %entries : (tensor<8xi16>, tensor<513xi16>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// -----

// CHECK-LABEL: func @range_too_wide(
// CHECK: tensor<513xi16>
func.func @range_too_wide(%x: tensor<2x8xi8>) -> tensor<2x8xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<29> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<2x8xi32>
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<2x8xi32>) -> tensor<2x1xi32>
  %below = tosa.sub %wide, %max : (tensor<2x8xi32>, tensor<2x1xi32>) -> tensor<2x8xi32>
  %index_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_shift = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{declined: the index may take more than 256 values}}
  %index = tosa.rescale %below, %index_mul, %index_shift, %index_in_zp, %index_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<2x8xi16>
  %entries = "tosa.const"() <{values = dense<3> : tensor<513xi16>}> : () -> tensor<513xi16>
  %y = tosa.table %index, %entries : (tensor<2x8xi16>, tensor<513xi16>) -> tensor<2x8xi32>
  return %y : tensor<2x8xi32>
}

// -----

// CHECK-LABEL: func @from_i16(
// CHECK: tensor<513xi16>
func.func @from_i16(%x: tensor<2x8xi16>) -> tensor<2x8xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi16>, tensor<1xi32>, tensor<1xi8>, tensor<1xi16>, tensor<1xi32>) -> tensor<2x8xi32>
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<2x8xi32>) -> tensor<2x1xi32>
  %below = tosa.sub %wide, %max : (tensor<2x8xi32>, tensor<2x1xi32>) -> tensor<2x8xi32>
  %index_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_shift = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{declined: the index may take more than 256 values}}
  %index = tosa.rescale %below, %index_mul, %index_shift, %index_in_zp, %index_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<2x8xi16>
  %entries = "tosa.const"() <{values = dense<3> : tensor<513xi16>}> : () -> tensor<513xi16>
  %y = tosa.table %index, %entries : (tensor<2x8xi16>, tensor<513xi16>) -> tensor<2x8xi32>
  return %y : tensor<2x8xi32>
}

// -----

// CHECK-LABEL: func @table_at_run_time(
// CHECK: tosa.table {{.*}}tensor<513xi16>
func.func @table_at_run_time(%x: tensor<2x8xi8>, %entries: tensor<513xi16>) -> tensor<2x8xi32> {
  %wide_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide_shift = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %wide_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %wide = tosa.rescale %x, %wide_mul, %wide_shift, %wide_in_zp, %wide_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<2x8xi32>
  %max = tosa.reduce_max %wide {axis = 1 : i32} : (tensor<2x8xi32>) -> tensor<2x1xi32>
  %below = tosa.sub %wide, %max : (tensor<2x8xi32>, tensor<2x1xi32>) -> tensor<2x8xi32>
  %index_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_shift = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{declined: a table is not a constant}}
  %index = tosa.rescale %below, %index_mul, %index_shift, %index_in_zp, %index_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi16>) -> tensor<2x8xi16>
  %y = tosa.table %index, %entries : (tensor<2x8xi16>, tensor<513xi16>) -> tensor<2x8xi32>
  return %y : tensor<2x8xi32>
}

// -----

// CHECK-LABEL: func @results_too_fine(
// CHECK: tensor<513xi16>
func.func @results_too_fine(%x: tensor<8xi8>) -> tensor<8xi32> {
  %index_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_shift = "tosa.const"() <{values = dense<22> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{declined: the number of steps in a table's results is 256, must be at most 255}}
  %index = tosa.rescale %x, %index_mul, %index_shift, %index_in_zp, %index_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi16>) -> tensor<8xi16>
  %entries = "tosa.const"() <{values = dense<[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256, 256]> : tensor<513xi16>}> : () -> tensor<513xi16>
  %y = tosa.table %index, %entries : (tensor<8xi16>, tensor<513xi16>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}

// -----

// CHECK-LABEL: func @step_too_large(
// CHECK: tensor<513xi16>
func.func @step_too_large(%x: tensor<8xi8>) -> tensor<8xi32> {
  %index_mul = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %index_shift = "tosa.const"() <{values = dense<23> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_in_zp = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %index_out_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{declined: the step of a table's results is 4194304}}
  %index = tosa.rescale %x, %index_mul, %index_shift, %index_in_zp, %index_out_zp {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi16>) -> tensor<8xi16>
  %entries = "tosa.const"() <{values = dense<-32768> : tensor<513xi16>}> : () -> tensor<513xi16>
  %y = tosa.table %index, %entries : (tensor<8xi16>, tensor<513xi16>) -> tensor<8xi32>
  return %y : tensor<8xi32>
}
