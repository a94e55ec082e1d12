// The forms of TOSA 0.80 that random graphs do not have, as MLIR 19 prints them in either syntax.

// RUN: %python %S/Inputs/reprint.py %s mlir-opt-19 > %t
// RUN: %python %S/../Lowering/Inputs/run_examples.py %t --config=reference
// RUN: %python %S/Inputs/reprint.py %s mlir-opt-19 --mlir-print-op-generic > %t
// RUN: %python %S/../Lowering/Inputs/run_examples.py %t --config=reference

// GIVEN: int8([[1, -128, 127], [5, 5, 5]])
// GIVES: (int32([[1, -128, 127], [5, 5, 5]]) - 5) @ (int32([[1, 2, 3], [-4, 5, -6]]) + 2).T + int32([10, -20])
func.func @main(%x: tensor<?x3xi8>) -> tensor<?x2xi32> {
  %w = "tosa.const"() <{value = dense<[[1, 2, 3], [-4, 5, -6]]> : tensor<2x3xi8>}> : () -> tensor<2x3xi8>
  %b = "tosa.const"() <{value = dense<[10, -20]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %y = tosa.fully_connected %x, %w, %b {quantization_info = #tosa.conv_quant<input_zp = 5, weight_zp = -2>} : (tensor<?x3xi8>, tensor<2x3xi8>, tensor<2xi32>) -> tensor<?x2xi32>
  return %y : tensor<?x2xi32>
}

// -----

// GIVEN: float32([[1, 2]]), float32([[1, 0], [0, -1], [2, 2]]), float32([0.5, 0, 0])
// GIVES: float32([[1.5, -2, 6]])
func.func @main(%x: tensor<1x2xf32>, %w: tensor<3x2xf32>, %b: tensor<3xf32>) -> tensor<1x3xf32> {
  %y = tosa.fully_connected %x, %w, %b : (tensor<1x2xf32>, tensor<3x2xf32>, tensor<3xf32>) -> tensor<1x3xf32>
  return %y : tensor<1x3xf32>
}

// -----

// Operands of lower rank.

// GIVEN: float32([[1, 2, 3], [4, 5, 6]]), float32([10, 20, 30]), bool_([True, False, True])
// GIVES: float32([[22, 2, 66], [28, 5, 72]])
func.func @main(%x: tensor<2x3xf32>, %row: tensor<3xf32>, %mask: tensor<3xi1>) -> tensor<2x3xf32> {
  %two = "tosa.const"() <{value = dense<2.0> : tensor<f32>}> : () -> tensor<f32>
  %0 = tosa.add %row, %x : (tensor<3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = tosa.mul %0, %two {shift = 0 : i8} : (tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
  %2 = tosa.select %mask, %1, %x : (tensor<3xi1>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// -----

// Strides that leave some padding unread, and some of the input.

// GIVEN: arange(1, 7, dtype=float32).reshape(1, 1, 6, 1)
// GIVES: float32([3, 9, 15]).reshape(1, 1, 3, 1), float32([6, 12]).reshape(1, 1, 2, 1),
//   float32([2, 4, 6]).reshape(1, 1, 3, 1), float32([1.5, 3, 5]).reshape(1, 1, 3, 1)
!x = tensor<1x1x6x1xf32>
!three = tensor<1x1x3x1xf32>
func.func @main(%x: !x) -> (!three, tensor<1x1x2x1xf32>, !three, !three) {
  %w = "tosa.const"() <{value = dense<1.0> : !three}> : () -> !three
  %b = "tosa.const"() <{value = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %b {dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 2>} : (!x, !three, tensor<1xf32>) -> !three
  %1 = tosa.conv2d %x, %w, %b {dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>} : (!x, !three, tensor<1xf32>) -> tensor<1x1x2x1xf32>
  %2 = tosa.max_pool2d %x {kernel = array<i64: 1, 3>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 2>} : (!x) -> !three
  %3 = tosa.avg_pool2d %x {acc_type = f32, kernel = array<i64: 1, 3>, pad = array<i64: 0, 0, 1, 1>, stride = array<i64: 1, 2>} : (!x) -> !three
  return %0, %1, %2, %3 : !three, tensor<1x1x2x1xf32>, !three, !three
}

// -----

// GIVEN: arange(1, 5, dtype=float32).reshape(1, 4, 1, 1, 1)
// GIVES: float32([[[[[6]]]]])
!x = tensor<1x4x1x1x1xf32>
func.func @main(%x: !x) -> tensor<1x1x1x1x1xf32> {
  %w = "tosa.const"() <{value = dense<1.0> : tensor<1x3x1x1x1xf32>}> : () -> tensor<1x3x1x1x1xf32>
  %b = "tosa.const"() <{value = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv3d %x, %w, %b {dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 2, 1, 1>} : (!x, tensor<1x3x1x1x1xf32>, tensor<1xf32>) -> tensor<1x1x1x1x1xf32>
  return %0 : tensor<1x1x1x1x1xf32>
}

// -----

// The result's shape cuts a transposed convolution short.

// GIVEN: float32([1, 10]).reshape(1, 1, 2, 1)
// GIVES: float32([1, 2, 13, 20]).reshape(1, 1, 4, 1)
func.func @main(%x: tensor<1x1x2x1xf32>) -> tensor<1x1x4x1xf32> {
  %w = "tosa.const"() <{value = dense<[[[[1.0], [2.0], [3.0]]]]> : tensor<1x1x3x1xf32>}> : () -> tensor<1x1x3x1xf32>
  %b = "tosa.const"() <{value = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.transpose_conv2d %x, %w, %b {out_pad = array<i64: 0, 0, 0, 0>, out_shape = array<i64: 1, 1, 4, 1>, stride = array<i64: 1, 2>} : (tensor<1x1x2x1xf32>, tensor<1x1x3x1xf32>, tensor<1xf32>) -> tensor<1x1x4x1xf32>
  return %0 : tensor<1x1x4x1xf32>
}

// -----

// With no value, a pad writes the zero point.

// GIVEN: int8([1]), float32([1])
// GIVES: int8([-7, 1, -7, -7]), float32([0, 1, 0, 0])
func.func @main(%x: tensor<1xi8>, %y: tensor<1xf32>) -> (tensor<4xi8>, tensor<4xf32>) {
  %p = "tosa.const"() <{value = dense<[[1, 2]]> : tensor<1x2xi64>}> : () -> tensor<1x2xi64>
  %0 = tosa.pad %x, %p {quantization_info = #tosa.pad_quant<input_zp = -7>} : (tensor<1xi8>, tensor<1x2xi64>) -> tensor<4xi8>
  %1 = tosa.pad %y, %p : (tensor<1xf32>, tensor<1x2xi64>) -> tensor<4xf32>
  return %0, %1 : tensor<4xi8>, tensor<4xf32>
}

// -----

// Bounds past the type's range.

// GIVEN: int8([-128, 5, 127]), float16([-1, 5, 65504])
// GIVES: int8([0, 5, 127]), float16([0, 5, 65504])
func.func @main(%x: tensor<3xi8>, %y: tensor<3xf16>) -> (tensor<3xi8>, tensor<3xf16>) {
  %0 = tosa.clamp %x {min_int = 0, max_int = 2147483647, min_fp = 1.0 : f32, max_fp = 2.0 : f32} : (tensor<3xi8>) -> tensor<3xi8>
  %1 = tosa.clamp %y {min_int = 1, max_int = 2, min_fp = 0.0 : f32, max_fp = 3.40282347E+38 : f32} : (tensor<3xf16>) -> tensor<3xf16>
  return %0, %1 : tensor<3xi8>, tensor<3xf16>
}

// -----

// TensorFlow's way into and out of a uint8 model, and quantised types within.

// GIVEN: uint8([[0, 130, 255]])
// GIVES: uint8([[90, 193, 255]])
!u = tensor<1x3x!quant.uniform<u8:f32, 0.5:130>>
!q = tensor<1x3x!quant.uniform<i8:f32, 0.5:2>>
!w = tensor<3x3x!quant.uniform<i8<-127:127>:f32:0, {1.0, 1.0, 1.0}>>
!b = tensor<3x!quant.uniform<i32:f32, 0.5>>
func.func @main(%x: !u) -> tensor<1x3xui8> {
  %0 = tosa.rescale %x {double_round = false, input_zp = 130 : i32, multiplier = array<i32: 1073741824>, output_zp = 2 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>} : (!u) -> !q
  %w = "tosa.const"() <{value = dense<[[1, 0, 0], [0, 1, 0], [0, 0, 1]]> : tensor<3x3xi8>}> : () -> !w
  %b = "tosa.const"() <{value = dense<3> : tensor<3xi32>}> : () -> !b
  %1 = tosa.fully_connected %0, %w, %b {quantization_info = #tosa.conv_quant<input_zp = 2, weight_zp = 0>} : (!q, !w, !b) -> tensor<1x3xi32>
  %2 = tosa.rescale %1 {double_round = true, input_zp = 0 : i32, multiplier = array<i32: 1073741824>, output_zp = 2 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>} : (tensor<1x3xi32>) -> !q
  %3 = tosa.clamp %2 {min_int = -98, max_int = 127, min_fp = 0.0 : f32, max_fp = 0.0 : f32} : (!q) -> !q
  %4 = tosa.rescale %3 {double_round = false, input_zp = 2 : i32, multiplier = array<i32: 1073741824>, output_zp = 190 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>} : (!q) -> tensor<1x3xui8>
  return %4 : tensor<1x3xui8>
}

// -----

// GIVEN: uint8([[[1, 200]]])
// GIVES: int32([[[(1 - 150) * (255 - 128) + (200 - 150) * (3 - 128)]]])
!x = tensor<1x1x2x!quant.uniform<u8:f32, 1.0:150>>
!w = tensor<1x2x1x!quant.uniform<u8:f32, 1.0:128>>
func.func @main(%x: !x) -> tensor<1x1x1xi32> {
  %w = "tosa.const"() <{value = dense<[[[-1], [3]]]> : tensor<1x2x1xi8>}> : () -> !w
  %0 = tosa.matmul %x, %w {quantization_info = #tosa.matmul_quant<a_zp = 150, b_zp = 128>} : (!x, !w) -> tensor<1x1x1xi32>
  return %0 : tensor<1x1x1xi32>
}

// -----

// A channel so small that its shift is past 1.0's limit, and a flag that MLIR did not read.

// GIVEN: int32([[-2147483648, 6], [2147483647, -6]])
// GIVES: int8([[1, 4], [1, -2]])
func.func @main(%x: tensor<2x2xi32>) -> tensor<2x2xi8> {
  %0 = tosa.rescale %x {double_round = true, input_zp = 0 : i32, multiplier = array<i32: 2147483647, 1073741824>, output_zp = 1 : i32, per_channel = false, scale32 = true, shift = array<i8: 63, 31>} : (tensor<2x2xi32>) -> tensor<2x2xi8>
  return %0 : tensor<2x2xi8>
}

// -----

// GIVEN: float32([[2, 3], [4, 5]])
// GIVES: float32([6, 20]), float32([[5]])
func.func @main(%x: tensor<?x2xf32>) -> (tensor<?xf32>, tensor<?x1xf32>) {
  %0 = tosa.reduce_prod %x {axis = 1 : i32} : (tensor<?x2xf32>) -> tensor<?x1xf32>
  %1 = tosa.reshape %0 {new_shape = array<i64: -1>} : (tensor<?x1xf32>) -> tensor<?xf32>
  %2 = tosa.slice %x {start = array<i64: 1, 1>, size = array<i64: -1, 1>} : (tensor<?x2xf32>) -> tensor<?x1xf32>
  return %1, %2 : tensor<?xf32>, tensor<?x1xf32>
}

// -----

// Branches that read the values around them, and a variable declared inside a function.

// GIVEN: float32([1, -2]), bool_(True)
// GIVES: float32([2, 3])
// GIVEN: float32([1, -2]), bool_(False)
// GIVES: float32([11, 8])
!t = tensor<2xf32>
func.func @main(%x: !t, %c: tensor<i1>) -> !t {
  tosa.variable @offset = dense<10.0> : !t
  "tosa.cond_if"(%c) ({
    %one = "tosa.const"() <{value = dense<1.0> : !t}> : () -> !t
    tosa.variable.write @offset, %one : !t
    "tosa.yield"() : () -> ()
  }, {
    "tosa.yield"() : () -> ()
  }) : (tensor<i1>) -> ()
  %0 = tosa.cond_if %c -> (!t) {
    %1 = tosa.abs %x : (!t) -> !t
    tosa.yield %1 : !t
  } else {
    tosa.yield %x : !t
  }
  %2 = tosa.variable.read @offset : !t
  %3 = tosa.add %0, %2 : (!t, !t) -> !t
  return %3 : !t
}
