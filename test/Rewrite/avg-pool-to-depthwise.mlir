// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-avg-pool-to-depthwise=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @whole(
// CHECK: tosa.depthwise_conv2d{{.*}}tensor<7x7x4x1xi8>
// CHECK: tosa.rescale
func.func @whole(%x: tensor<1x7x7x4xi8>) -> tensor<1x1x1x4xi8> {
  %zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{fired}}
  %y = tosa.avg_pool2d %x, %zp, %zp {acc_type = i32, kernel = array<i64: 7, 7>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x7x7x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x4xi8>
  return %y : tensor<1x1x1x4xi8>
}

// -----

func.func @padded(%x: tensor<1x4x4x4xi8>) -> tensor<1x4x4x4xi8> {
  %zp = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @below {{declined: the pool's own padding is 1}}
  %y = tosa.avg_pool2d %x, %zp, %zp {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x4x4x4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x4x4xi8>
  return %y : tensor<1x4x4x4xi8>
}
