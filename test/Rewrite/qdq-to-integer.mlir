// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-qdq-to-integer=policy=always --tosac-remark-decisions | FileCheck %s

// The channels' steps are 1/128 and 1/32, so with the input's 1/2 a sum is worth 2^-8 and 2^-6.
// CHECK-LABEL: func @convolution(
// CHECK-DAG: dense<{{\[+}}127, -64]]], {{\[+}}1, 127]]]]> : tensor<2x1x1x2xi8>
// CHECK-DAG: dense<[128, -64]> : tensor<2xi32>
// CHECK-DAG: dense<1073741824> : tensor<2xi32>
// CHECK-DAG: dense<[38, 36]> : tensor<2xi8>
// CHECK: tosa.rescale
// CHECK-NOT: f32
func.func @convolution(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %in_scale = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %in_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %in = tosa.mul %in_float, %in_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[0.9921875, -0.5]]], [[[0.03125, 3.96875]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = tosa.conv2d %in, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{a result may move by one step}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

// Weights with one scale keep it, for the units that have no other.
// CHECK-LABEL: func @one_scale(
// CHECK: dense<{{\[+}}127, -64]]], {{\[+}}32, 16]]]]>
// CHECK: per_channel = false
func.func @one_scale(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %in_scale = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %in_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %in = tosa.mul %in_float, %in_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[0.9921875, -0.5]]], [[[0.25, 0.125]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = tosa.conv2d %in, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{fired}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

// A rescale would round -63.5 up, where the cast rounds it to even.
// CHECK-LABEL: func @halved(
// CHECK: dense<"0xC0C0C1C2C2C2C3C4
// CHECK: tosa.table
func.func @halved(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y_scale = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %y_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %y = tosa.mul %y_float, %y_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{it was compared on every byte}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

// CHECK-LABEL: func @tripled(
// CHECK: tosa.rescale %arg0
func.func @tripled(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y_scale = "tosa.const"() <{values = dense<3.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %y_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %y = tosa.mul %y_float, %y_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{it was compared on every byte}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

// CHECK-LABEL: func @float_input(
// CHECK-NOT: tosa.floor
// CHECK: %[[Y:.*]] = tosa.add %arg0
// CHECK: tosa.cast %[[Y]]
func.func @float_input(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %half = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %two = "tosa.const"() <{values = dense<2.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %floor = tosa.floor %x : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %ceil = tosa.ceil %x : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %fraction = tosa.sub %x, %floor : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %0 = tosa.mul %floor, %half, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %1 = tosa.floor %0 : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %2 = tosa.mul %1, %two, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %even = tosa.equal %floor, %2 : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi1>
  %tie = tosa.equal %fraction, %half : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x2xi1>
  %below = tosa.greater %half, %fraction : (tensor<1x1x1x1xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi1>
  %3 = tosa.logical_and %tie, %even : (tensor<1x2x2x2xi1>, tensor<1x2x2x2xi1>) -> tensor<1x2x2x2xi1>
  %down = tosa.logical_or %below, %3 : (tensor<1x2x2x2xi1>, tensor<1x2x2x2xi1>) -> tensor<1x2x2x2xi1>
  %rounded = tosa.select %down, %floor, %ceil : (tensor<1x2x2x2xi1>, tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %y = tosa.add %rounded, %two : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{fired}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

// CHECK-LABEL: func @not_a_rounding(
// CHECK: tosa.select
func.func @not_a_rounding(%x: tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %half = "tosa.const"() <{values = dense<0.25> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %two = "tosa.const"() <{values = dense<2.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %floor = tosa.floor %x : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %ceil = tosa.ceil %x : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %fraction = tosa.sub %x, %floor : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %0 = tosa.mul %floor, %half, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %1 = tosa.floor %0 : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %2 = tosa.mul %1, %two, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %even = tosa.equal %floor, %2 : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi1>
  %tie = tosa.equal %fraction, %half : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x2xi1>
  %below = tosa.greater %half, %fraction : (tensor<1x1x1x1xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi1>
  %3 = tosa.logical_and %tie, %even : (tensor<1x2x2x2xi1>, tensor<1x2x2x2xi1>) -> tensor<1x2x2x2xi1>
  %down = tosa.logical_or %below, %3 : (tensor<1x2x2x2xi1>, tensor<1x2x2x2xi1>) -> tensor<1x2x2x2xi1>
  %rounded = tosa.select %down, %floor, %ceil : (tensor<1x2x2x2xi1>, tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %y = tosa.add %rounded, %two : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x2xf32>
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

func.func @float_weights(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %in_scale = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %in_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %in = tosa.mul %in_float, %in_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[1.0, 0.5]]], [[[1.0, 0.001]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = tosa.conv2d %in, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{declined: the weights of channel 1 are not i8 multiples of one scale}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

func.func @large_bias(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %in_scale = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %in_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %in = tosa.mul %in_float, %in_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[0.9921875, -0.5]]], [[[0.03125, 3.96875]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense<[0.5, 1.0e9]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = tosa.conv2d %in, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{declined: the sums and their bias do not fit i32}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

// A sum is worth five steps, so no integer bias comes near 2.
func.func @coarse_sums(%x: tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xi8> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %in_scale = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %in_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %in = tosa.mul %in_float, %in_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[1270.0, 10.0]]], [[[1270.0, 10.0]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense<[2.0, 0.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = tosa.conv2d %in, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{declined: the sums and their bias do not fit i32, to half a step}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q : tensor<1x2x2x2xi8>
}

// -----

func.func @floats_are_used(%x: tensor<1x2x2x2xi8>) -> (tensor<1x2x2x2xi8>, tensor<1x2x2x2xf32>) {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %in_scale = "tosa.const"() <{values = dense<0.5> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %in_float = tosa.cast %x : (tensor<1x2x2x2xi8>) -> tensor<1x2x2x2xf32>
  %in = tosa.mul %in_float, %in_scale, %no_shift : (tensor<1x2x2x2xf32>, tensor<1x1x1x1xf32>, tensor<1xi8>) -> tensor<1x2x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[0.9921875, -0.5]]], [[[0.03125, 3.96875]]]]> : tensor<2x1x1x2xf32>}> : () -> tensor<2x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense<[0.5, -1.0]> : tensor<2xf32>}> : () -> tensor<2xf32>
  %y = tosa.conv2d %in, %w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x2xf32>, tensor<2x1x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  // expected-remark @below {{declined: the conv2d has other users}}
  %q = tosa.cast %y : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xi8>
  return %q, %y : tensor<1x2x2x2xi8>, tensor<1x2x2x2xf32>
}
