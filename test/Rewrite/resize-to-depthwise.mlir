// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-resize-to-depthwise=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @taller(
// CHECK: tosa.concat
// CHECK-COUNT-2: tosa.depthwise_conv2d{{.*}}-> tensor<1x3x1x2xi32>
// CHECK: tosa.concat
func.func @taller(%x: tensor<1x3x1x2xi8>) -> tensor<1x6x1x2xi32> {
  %scale = tosa.const_shape {values = dense<[4, 2, 1, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{fired}}
  %y = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR} : (tensor<1x3x1x2xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x1x2xi32>
  return %y : tensor<1x6x1x2xi32>
}

// -----

func.func @fine_steps(%x: tensor<1x2x2x1xi8>) -> tensor<1x5x5x1xi32> {
  %scale = tosa.const_shape {values = dense<[16, 4, 16, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{declined: the largest weight is 256}}
  %y = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR} : (tensor<1x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x5x5x1xi32>
  return %y : tensor<1x5x5x1xi32>
}
