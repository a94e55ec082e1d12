// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-pad-into-max-pool=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @i8(
// CHECK-NOT: tosa.pad
// CHECK: tosa.max_pool2d %arg0 {{.*}}pad = array<i64: 2, 1, 1, 1>
func.func @i8(%x: tensor<1x4x4x2xi8>) -> tensor<1x5x4x2xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  // expected-remark @below {{fired}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>) -> tensor<1x5x4x2xi8>
  return %y : tensor<1x5x4x2xi8>
}

// -----

// CHECK-LABEL: func @i16(
// CHECK-NOT: tosa.pad
func.func @i16(%x: tensor<1x4x4x2xi16>) -> tensor<1x4x4x2xi16> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-32768> : tensor<1xi16>}> : () -> tensor<1xi16>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi16>, !tosa.shape<8>, tensor<1xi16>) -> tensor<1x6x6x2xi16>
  // expected-remark @below {{fired}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi16>) -> tensor<1x4x4x2xi16>
  return %y : tensor<1x4x4x2xi16>
}

// -----

// CHECK-LABEL: func @minus_infinity(
// CHECK-NOT: tosa.pad
func.func @minus_infinity(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0xFF800000> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  // expected-remark @below {{fired}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// -----

// CHECK-LABEL: func @no_infinity(
// CHECK-NOT: tosa.pad
func.func @no_infinity(%x: tensor<1x4x4x2xf8E4M3FN>) -> tensor<1x4x4x2xf8E4M3FN> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-448.0> : tensor<1xf8E4M3FN>}> : () -> tensor<1xf8E4M3FN>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xf8E4M3FN>, !tosa.shape<8>, tensor<1xf8E4M3FN>) -> tensor<1x6x6x2xf8E4M3FN>
  // expected-remark @below {{fired}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf8E4M3FN>) -> tensor<1x4x4x2xf8E4M3FN>
  return %y : tensor<1x4x4x2xf8E4M3FN>
}

// -----

// CHECK-LABEL: func @lowest_of_another_type(
// CHECK: tosa.pad
func.func @lowest_of_another_type(%x: tensor<1x4x4x2xi16>) -> tensor<1x4x4x2xi16> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-128> : tensor<1xi16>}> : () -> tensor<1xi16>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi16>, !tosa.shape<8>, tensor<1xi16>) -> tensor<1x6x6x2xi16>
  // expected-remark @below {{declined: the pad value is -128, must be the type's lowest, -32768}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi16>) -> tensor<1x4x4x2xi16>
  return %y : tensor<1x4x4x2xi16>
}

// -----

// It would beat an input of -inf.
// CHECK-LABEL: func @lowest_finite(
// CHECK: tosa.pad
func.func @lowest_finite(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-3.40282347E+38> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  // expected-remark @below {{declined: the pad value is -3.40282e+38, must be the type's lowest, -inf}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// -----

// CHECK-LABEL: func @ignores_nan(
// CHECK: tosa.pad
func.func @ignores_nan(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0xFF800000> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  // expected-remark @below {{declined: the pool ignores NaN}}
  %y = tosa.max_pool2d %padded {nan_mode = IGNORE, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}

// -----

// CHECK-LABEL: func @as_wide_as_the_kernel(
// CHECK: tosa.pad
func.func @as_wide_as_the_kernel(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x6x2xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  // expected-remark @below {{declined: the merged padding is 3, must be less than the kernel's 3}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 2>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>) -> tensor<1x4x6x2xi8>
  return %y : tensor<1x4x6x2xi8>
}

// -----

// CHECK-LABEL: func @channels(
// CHECK: tosa.pad
func.func @channels(%x: tensor<1x4x4x2xi8>) -> tensor<1x2x2x3xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 0, 0, 0, 0, 0, 1]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x4x4x3xi8>
  // expected-remark @below {{declined: the padding of the channels is 1}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xi8>) -> tensor<1x2x2x3xi8>
  return %y : tensor<1x2x2x3xi8>
}

// -----

// CHECK-LABEL: func @value_at_run_time(
// CHECK: tosa.pad
func.func @value_at_run_time(%x: tensor<1x4x4x2xi8>, %fill: tensor<1xi8>) -> tensor<1x4x4x2xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  // expected-remark @below {{declined: the pad value is not a constant}}
  %y = tosa.max_pool2d %padded {kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>) -> tensor<1x4x4x2xi8>
  return %y : tensor<1x4x4x2xi8>
}
