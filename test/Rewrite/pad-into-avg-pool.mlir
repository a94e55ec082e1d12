// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-pad-into-avg-pool=policy=always --tosac-remark-decisions | FileCheck %s

// reciprocal_scale(9) is (2^30 + 1) * 2^4 / 9, with shift 34.
// CHECK-LABEL: func @i8(
// CHECK-NOT: tosa.pad
// CHECK: dense<1> : tensor<3x3x2x1xi8>
// CHECK: tosa.depthwise_conv2d %arg0, {{.*}}pad = array<i64: 1, 1, 1, 1>
// CHECK: dense<1908874355>
// CHECK: dense<34>
// CHECK: tosa.rescale {{.*}}SINGLE_ROUND
func.func @i8(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y_zp = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.avg_pool2d %padded, %x_zp, %y_zp {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi8>
  return %y : tensor<1x4x4x2xi8>
}

// -----

// CHECK-LABEL: func @other_value(
// CHECK: tosa.avg_pool2d
func.func @other_value(%x: tensor<1x4x4x2xi8>) -> tensor<1x4x4x2xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y_zp = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the pad value is 0, must be the input zero point -5}}
  %y = tosa.avg_pool2d %padded, %x_zp, %y_zp {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x2xi8>
  return %y : tensor<1x4x4x2xi8>
}

// -----

// The divisor would differ along the edge.
// CHECK-LABEL: func @own_padding(
// CHECK: tosa.avg_pool2d
func.func @own_padding(%x: tensor<1x4x4x2xi8>) -> tensor<1x5x4x2xi8> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y_zp = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the pool's own padding is 1, must be 0}}
  %y = tosa.avg_pool2d %padded, %x_zp, %y_zp {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x5x4x2xi8>
  return %y : tensor<1x5x4x2xi8>
}

// -----

// CHECK-LABEL: func @batch(
// CHECK: tosa.avg_pool2d
func.func @batch(%x: tensor<1x4x4x2xi8>) -> tensor<2x2x2x2xi8> {
  %amounts = tosa.const_shape {values = dense<[1, 0, 0, 0, 0, 0, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<2x4x4x2xi8>
  %x_zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y_zp = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the padding of the batch is 1}}
  %y = tosa.avg_pool2d %padded, %x_zp, %y_zp {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<2x4x4x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x2x2x2xi8>
  return %y : tensor<2x2x2x2xi8>
}

// -----

// CHECK-LABEL: func @i16(
// CHECK: tosa.avg_pool2d
func.func @i16(%x: tensor<1x4x4x2xi16>) -> tensor<1x4x4x2xi16> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xi16>, !tosa.shape<8>, tensor<1xi16>) -> tensor<1x6x6x2xi16>
  %x_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %y_zp = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-remark @below {{declined: the element type is i16, must be i8}}
  %y = tosa.avg_pool2d %padded, %x_zp, %y_zp {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x4x4x2xi16>
  return %y : tensor<1x4x4x2xi16>
}

// -----

// CHECK-LABEL: func @float(
// CHECK: tosa.avg_pool2d
func.func @float(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32> {
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %fill = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %x, %amounts, %fill : (tensor<1x4x4x2xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x6x6x2xf32>
  %x_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y_zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  // expected-remark @below {{declined: the element type is f32, must be i8}}
  %y = tosa.avg_pool2d %padded, %x_zp, %y_zp {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x6x6x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
  return %y : tensor<1x4x4x2xf32>
}
