// A file that we write gives the values worked out below, both on Arm's
// reference model and when we read it back.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: tosa-compile %s --emit=flatbuffer -o model.tosa
// RUN: %python %S/Inputs/run_both.py | FileCheck %s

// The input is [1, -2].
// CHECK: reference: [4, -8] [2, -4] [1, -2] [1, -2] [5, 6] [11, 18] {{\[+}}-7], [14], [2]]]] [0.5, -1.5]
// CHECK: ours: [4, -8] [2, -4] [1, -2] [1, -2] [5, 6] [11, 18] {{\[+}}-7], [14], [2]]]] [0.5, -1.5]

// RUN: tosa-compile model.tosa --emit=tosa --mlir-print-debuginfo | FileCheck %s --check-prefix=NAMES
// NAMES: tosac.name = "input0"
// NAMES: loc("limiter"

!t = tensor<2xi32>
!n = tensor<i32>
tosa.variable @total = dense<[10.0, 20.0]> : tensor<2xf32>

func.func @main(%x: !t) -> (!t, !t, !t, !t, !t, !t, tensor<1x1x3x1xi32>, tensor<2xf32>) {
  %zero = "tosa.const"() <{values = dense<0> : !n}> : () -> !n
  %one = "tosa.const"() <{values = dense<1> : !n}> : () -> !n
  %three = "tosa.const"() <{values = dense<3> : !n}> : () -> !n
  %fixed = "tosa.const"() <{values = dense<[5, 6]> : !t}> : () -> !t

  // The regions use values from outside, which a file cannot.
  %loop:2 = "tosa.while_loop"(%zero, %x) ({
  ^bb0(%i: !n, %sum: !t):
    %more = tosa.greater %three, %i : (!n, !n) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%i: !n, %sum: !t):
    %next = tosa.add %i, %one : (!n, !n) -> !n
    %added = tosa.add %sum, %x : (!t, !t) -> !t
    tosa.yield %next, %added : !n, !t
  }) : (!n, !t) -> (!n, !t)
  %ended = tosa.equal %loop#0, %three : (!n, !n) -> tensor<i1>
  %chosen = "tosa.cond_if"(%ended) ({
    %twice = tosa.add %x, %x : (!t, !t) -> !t
    tosa.yield %twice : !t
  }, {
    tosa.yield %fixed : !t
  }) : (tensor<i1>) -> !t

  %real = tosa.cast %x : (!t) -> tensor<2xf32>
  %old = tosa.variable_read @total : tensor<2xf32>
  %new = tosa.add %old, %real : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  tosa.variable_write @total, %new : tensor<2xf32>
  %total = tosa.cast %new : (tensor<2xf32>) -> !t

  // An odd number of i4 weights, which share bytes.
  %shape = tosa.const_shape {values = dense<[1, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %bytes = tosa.cast %x : (!t) -> tensor<2xi8>
  %image = tosa.reshape %bytes, %shape : (tensor<2xi8>, !tosa.shape<4>) -> tensor<1x1x2x1xi8>
  %weight = "tosa.const"() <{values = dense<[[[[2], [0], [-7]]]]> : tensor<1x1x3x1xi4>}> : () -> tensor<1x1x3x1xi4>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %zp8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zp4 = "tosa.const"() <{values = dense<0> : tensor<1xi4>}> : () -> tensor<1xi4>
  %conv = tosa.conv2d %image, %weight, %bias, %zp8, %zp4 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 2, 1>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xi8>, tensor<1x1x3x1xi4>, tensor<1xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<1x1x3x1xi32>

  %half = tosa.cast %x : (!t) -> tensor<2xf16>
  %limited = tosa.clamp %half {min_val = -1.5 : f16, max_val = 0.5 : f16} : (tensor<2xf16>) -> tensor<2xf16> loc("limiter")
  %wide = tosa.cast %limited : (tensor<2xf16>) -> tensor<2xf32>

  return %loop#1, %chosen, %x, %x, %fixed, %total, %conv, %wide : !t, !t, !t, !t, !t, !t, tensor<1x1x3x1xi32>, tensor<2xf32>
}
