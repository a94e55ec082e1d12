// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-narrow-before-moving=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @reshaped(
// CHECK: tosa.rescale %arg0{{.*}}tensor<6xi32>, tensor<6xi8>
// CHECK: tosa.reshape
func.func @reshaped(%x: tensor<4x6xi32>) -> tensor<8x3xi8> {
  %shape = tosa.const_shape {values = dense<[8, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %moved = tosa.reshape %x, %shape : (tensor<4x6xi32>, !tosa.shape<2>) -> tensor<8x3xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<3xi32>}> : () -> tensor<3xi32>
  %s = "tosa.const"() <{values = dense<38> : tensor<3xi8>}> : () -> tensor<3xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.rescale %moved, %m, %s, %zero, %y_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<8x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<8x3xi8>
  return %y : tensor<8x3xi8>
}

// -----

// CHECK-LABEL: func @sliced(
// CHECK: tosa.rescale %arg0{{.*}}tensor<6xi32>, tensor<6xi8>
// CHECK: tosa.slice
func.func @sliced(%x: tensor<4x6xi32>) -> tensor<4x2xi8> {
  %start = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[4, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %moved = tosa.slice %x, %start, %size : (tensor<4x6xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<4x2xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<2xi32>}> : () -> tensor<2xi32>
  %s = "tosa.const"() <{values = dense<38> : tensor<2xi8>}> : () -> tensor<2xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.rescale %moved, %m, %s, %zero, %y_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<4x2xi8>
  return %y : tensor<4x2xi8>
}

// -----

func.func @small_shift(%x: tensor<4x6xi32>) -> tensor<4x2xi8> {
  %start = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[4, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %moved = tosa.slice %x, %start, %size : (tensor<4x6xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<4x2xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<2xi32>}> : () -> tensor<2xi32>
  %s = "tosa.const"() <{values = dense<20> : tensor<2xi8>}> : () -> tensor<2xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: an element that the slice drops}}
  %y = tosa.rescale %moved, %m, %s, %zero, %y_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<4x2xi8>
  return %y : tensor<4x2xi8>
}

// -----

func.func @transposed(%x: tensor<4x6xi32>) -> tensor<6x4xi8> {
  %moved = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<4x6xi32>) -> tensor<6x4xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<4xi32>}> : () -> tensor<4xi32>
  %s = "tosa.const"() <{values = dense<38> : tensor<4xi8>}> : () -> tensor<4xi8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %y_zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the channels were on another axis}}
  %y = tosa.rescale %moved, %m, %s, %zero, %y_zp {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<6x4xi32>, tensor<4xi32>, tensor<4xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<6x4xi8>
  return %y : tensor<6x4xi8>
}
