// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-slice-of-concat=policy=always --tosac-remark-decisions | FileCheck %s

// The offset becomes relative to that input. The other axis is sliced as before.
// CHECK-LABEL: func @inside_an_input(
// CHECK-NOT: tosa.concat
// CHECK: dense<1>
// CHECK: dense<2>
// CHECK: tosa.slice %arg1
func.func @inside_an_input(%a: tensor<5x2xi8>, %b: tensor<5x3xi8>, %c: tensor<5x4xi8>) -> tensor<2x2xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x2xi8>, tensor<5x3xi8>, tensor<5x4xi8>) -> tensor<5x9xi8>
  %start = tosa.const_shape {values = dense<[1, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{fired}}
  %y = tosa.slice %all, %start, %size : (tensor<5x9xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x2xi8>
  return %y : tensor<2x2xi8>
}

// -----

// CHECK-LABEL: func @equals_an_input(
// CHECK-NOT: tosa
// CHECK: return %arg1
func.func @equals_an_input(%a: tensor<5x2xi8>, %b: tensor<5x3xi8>, %c: tensor<5x4xi8>) -> tensor<5x3xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x2xi8>, tensor<5x3xi8>, tensor<5x4xi8>) -> tensor<5x9xi8>
  %start = tosa.const_shape {values = dense<[0, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[5, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{fired}}
  %y = tosa.slice %all, %start, %size : (tensor<5x9xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x3xi8>
  return %y : tensor<5x3xi8>
}

// -----

// CHECK-LABEL: func @spans_some_inputs(
// CHECK: tosa.concat %arg0, %arg1 {
// CHECK: dense<[0, 1]>
// CHECK: tosa.slice
func.func @spans_some_inputs(%a: tensor<5x2xi8>, %b: tensor<5x3xi8>, %c: tensor<5x4xi8>) -> tensor<5x3xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x2xi8>, tensor<5x3xi8>, tensor<5x4xi8>) -> tensor<5x9xi8>
  %start = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[5, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{fired}}
  %y = tosa.slice %all, %start, %size : (tensor<5x9xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x3xi8>
  return %y : tensor<5x3xi8>
}

// -----

// CHECK-LABEL: func @equals_some_inputs(
// CHECK: tosa.concat %arg1, %arg2 {
// CHECK-NOT: tosa.slice
func.func @equals_some_inputs(%a: tensor<5x2xi8>, %b: tensor<5x3xi8>, %c: tensor<5x4xi8>) -> tensor<5x7xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x2xi8>, tensor<5x3xi8>, tensor<5x4xi8>) -> tensor<5x9xi8>
  %start = tosa.const_shape {values = dense<[0, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[5, 7]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{fired}}
  %y = tosa.slice %all, %start, %size : (tensor<5x9xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x7xi8>
  return %y : tensor<5x7xi8>
}

// -----

// A size of -1 reaches past the input in which the slice starts.
// CHECK-LABEL: func @to_the_end(
// CHECK: tosa.concat %arg1, %arg2 {
// CHECK: dense<[0, 1]>
// CHECK: dense<[5, 6]>
func.func @to_the_end(%a: tensor<5x2xi8>, %b: tensor<5x3xi8>, %c: tensor<5x4xi8>) -> tensor<5x6xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x2xi8>, tensor<5x3xi8>, tensor<5x4xi8>) -> tensor<5x9xi8>
  %start = tosa.const_shape {values = dense<[0, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{fired}}
  %y = tosa.slice %all, %start, %size : (tensor<5x9xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x6xi8>
  return %y : tensor<5x6xi8>
}

// -----

// CHECK-LABEL: func @open_input_is_last(
// CHECK-NOT: tosa
// CHECK: return %arg2
func.func @open_input_is_last(%a: tensor<5x2xi8>, %b: tensor<5x3xi8>, %c: tensor<5x?xi8>) -> tensor<5x?xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x2xi8>, tensor<5x3xi8>, tensor<5x?xi8>) -> tensor<5x?xi8>
  %start = tosa.const_shape {values = dense<[0, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[5, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{fired}}
  %y = tosa.slice %all, %start, %size : (tensor<5x?xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x?xi8>
  return %y : tensor<5x?xi8>
}

// -----

// The offset could lie in any input.
// CHECK-LABEL: func @open_input_is_first(
// CHECK: tosa.concat %arg0, %arg1, %arg2
func.func @open_input_is_first(%a: tensor<5x?xi8>, %b: tensor<5x3xi8>, %c: tensor<5x4xi8>) -> tensor<5x5xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x?xi8>, tensor<5x3xi8>, tensor<5x4xi8>) -> tensor<5x?xi8>
  %start = tosa.const_shape {values = dense<[0, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[5, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{declined: the slice may need every input}}
  %y = tosa.slice %all, %start, %size : (tensor<5x?xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x5xi8>
  return %y : tensor<5x5xi8>
}

// -----

// CHECK-LABEL: func @spans_every_input(
// CHECK: tosa.concat %arg0, %arg1, %arg2
func.func @spans_every_input(%a: tensor<5x2xi8>, %b: tensor<5x3xi8>, %c: tensor<5x4xi8>) -> tensor<5x5xi8> {
  %all = tosa.concat %a, %b, %c {axis = 1 : i32} : (tensor<5x2xi8>, tensor<5x3xi8>, tensor<5x4xi8>) -> tensor<5x9xi8>
  %start = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[5, 5]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-remark @below {{declined: the slice may need every input}}
  %y = tosa.slice %all, %start, %size : (tensor<5x9xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<5x5xi8>
  return %y : tensor<5x5xi8>
}

// -----

// CHECK-LABEL: func @nested(
// CHECK-NOT: tosa.concat
// CHECK: tosa.slice %arg1
func.func @nested(%a: tensor<2xi8>, %b: tensor<3xi8>) -> tensor<2xi8> {
  %inner = tosa.concat %a, %b {axis = 0 : i32} : (tensor<2xi8>, tensor<3xi8>) -> tensor<5xi8>
  %outer = tosa.concat %a, %inner {axis = 0 : i32} : (tensor<2xi8>, tensor<5xi8>) -> tensor<7xi8>
  %start = tosa.const_shape {values = dense<[5]> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<[2]> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-remark @below {{fired}}
  %y = tosa.slice %outer, %start, %size : (tensor<7xi8>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xi8>
  return %y : tensor<2xi8>
}

// -----

// CHECK-LABEL: func @between_ffts(
// CHECK: %[[FIRST_REAL:.*]], %[[FIRST_IMAG:.*]] = tosa.fft2d
// CHECK-NEXT: tosa.fft2d %[[FIRST_REAL]], %[[FIRST_IMAG]]
func.func @between_ffts(%real: tensor<1x4x8xf32>, %imag: tensor<1x4x8xf32>) -> tensor<1x4x8xf32> {
  %first:2 = tosa.fft2d %real, %imag {inverse = false} : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>)
  %both = tosa.concat %first#0, %first#1 {axis = 0 : i32} : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> tensor<2x4x8xf32>
  %front = tosa.const_shape {values = dense<0> : tensor<3xindex>} : () -> !tosa.shape<3>
  %back = tosa.const_shape {values = dense<[1, 0, 0]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %size = tosa.const_shape {values = dense<[1, 4, 8]> : tensor<3xindex>} : () -> !tosa.shape<3>
  // expected-remark @below {{fired}}
  %a = tosa.slice %both, %front, %size : (tensor<2x4x8xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x4x8xf32>
  // expected-remark @below {{fired}}
  %b = tosa.slice %both, %back, %size : (tensor<2x4x8xf32>, !tosa.shape<3>, !tosa.shape<3>) -> tensor<1x4x8xf32>
  %second:2 = tosa.fft2d %a, %b {inverse = true} : (tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> (tensor<1x4x8xf32>, tensor<1x4x8xf32>)
  return %second#0 : tensor<1x4x8xf32>
}
