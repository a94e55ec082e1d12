// The spellings of MLIR 15 to 18, of 20 and 21, and of the commits between them.

// RUN: %python %S/../Lowering/Inputs/run_examples.py %s --config=reference

// MLIR 15: only the generic form, with lists in square brackets and 64-bit axes.

// GIVEN: int32([[7, -9], [1, 20]])
// GIVES: int8([[2], [5]]), int32([[6, 0], [1, 6]])
!t = tensor<2x2xi32>
func.func @main(%x: !t) -> (tensor<2x1xi8>, !t) {
  %two = "tosa.const"() {value = dense<2> : tensor<1x1xi32>} : () -> tensor<1x1xi32>
  %0 = "tosa.div"(%x, %two) : (!t, tensor<1x1xi32>) -> !t
  %1 = "tosa.mul"(%0, %two) {shift = 1 : i32} : (!t, tensor<1x1xi32>) -> !t
  %2 = "tosa.reduce_max"(%1) {axis = 0 : i64} : (!t) -> tensor<1x2xi32>
  %3 = "tosa.reshape"(%2) {new_shape = [2, 1]} : (tensor<1x2xi32>) -> tensor<2x1xi32>
  %4 = "tosa.rescale"(%3) {double_round = false, input_zp = 0 : i32, multiplier = [16384 : i32], output_zp = 0 : i32, per_channel = false, scale32 = false, shift = [15 : i32]} : (tensor<2x1xi32>) -> tensor<2x1xi8>
  %5 = "tosa.reluN"(%x) {max_fp = 0.0 : f32, max_int = 6 : i64} : (!t) -> !t
  return %4, %5 : tensor<2x1xi8>, !t
}

// -----

// MLIR 16: a pool with no accumulator type.

// GIVEN: int8([1, 4]).reshape(1, 1, 2, 1)
// GIVES: int8([[[[-8]]]])
func.func @main(%x: tensor<1x1x2x1xi8>) -> tensor<1x1x1x1xi8> {
  %0 = "tosa.avg_pool2d"(%x) {kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, quantization_info = #tosa.unary_quant<input_zp = 10, output_zp = 0>, stride = array<i64: 1, 1>} : (tensor<1x1x2x1xi8>) -> tensor<1x1x1x1xi8>
  return %0 : tensor<1x1x1x1xi8>
}

// -----

// A uint8 rescale whose types have been made signless.

// GIVEN: uint8([0, 200, 255]).view(int8)
// GIVES: int8([-128, 0, 55])
func.func @main(%x: tensor<3xi8>) -> tensor<3xi8> {
  %0 = "tosa.rescale"(%x) <{double_round = false, input_zp = 200 : i32, multiplier = array<i32: 1073741824>, output_zp = 0 : i32, per_channel = false, scale32 = true, shift = array<i32: 30>}> : (tensor<3xi8>) -> tensor<3xi8>
  return %0 : tensor<3xi8>
}

// -----

// MLIR 20: some shapes are operands, a product needs no shift, and a rescale has flags.

// GIVEN: int8([-1, 2])
// GIVES: int32([1, 4, 1, 4, 0]), int16([255, 2])
func.func @main(%x: tensor<2xi8>) -> (tensor<5xi32>, tensor<2xi16>) {
  %twice = tosa.const_shape {value = dense<2> : tensor<1xindex>} : () -> !tosa.shape<1>
  %after = tosa.const_shape {value = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.mul %x, %x : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi32>
  %1 = tosa.tile %0, %twice : (tensor<2xi32>, !tosa.shape<1>) -> tensor<4xi32>
  %2 = tosa.pad %1, %after : (tensor<4xi32>, !tosa.shape<2>) -> tensor<5xi32>
  %3 = tosa.rescale %x {double_round = false, input_unsigned = true, input_zp = 0 : i32, multiplier = array<i32: 1073741824>, output_zp = 0 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>} : (tensor<2xi8>) -> tensor<2xi16>
  return %2, %3 : tensor<5xi32>, tensor<2xi16>
}

// -----

// Between 20 and 21: multipliers were operands before zero points were.

// GIVEN: int8([3, -5])
// GIVES: int8([-2, 6]), int8([2, -2])
!t = tensor<2xi8>
func.func @main(%x: !t) -> (!t, !t) {
  %m = "tosa.const"() <{value = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{value = dense<31> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.negate %x {input1_zp = 2 : i32, output_zp = -1 : i32} : (!t) -> !t
  %1 = tosa.rescale %x, %m, %s {double_round = true, input_zp = 1 : i32, output_zp = 1 : i32, per_channel = false, scale32 = true} : (!t, tensor<1xi32>, tensor<1xi8>) -> !t
  return %0, %1 : !t, !t
}

// -----

// MLIR 21: modes in quotes, in both syntaxes, and a variable's `name`.

// GIVEN: float32([nan, 1])
// GIVES: float32([2, 2]), float32([1]), float32([nan, 1])
!t = tensor<2xf32>
"tosa.variable"() <{initial_value = dense<2.0> : !t, name = "v", type = f32, var_shape = dense<2> : tensor<1xindex>}> : () -> ()
func.func @main(%x: !t) -> (!t, tensor<1xf32>, !t) {
  %v = tosa.variable_read @v : !t
  %0 = "tosa.maximum"(%x, %v) <{nan_mode = "IGNORE"}> : (!t, !t) -> !t
  %1 = tosa.reduce_min %x {axis = 0 : i32, nan_mode = "IGNORE"} : (!t) -> tensor<1xf32>
  %2 = tosa.minimum %x, %v {nan_mode = "PROPAGATE"} : (!t, !t) -> !t
  return %0, %1, %2 : !t, tensor<1xf32>, !t
}

// -----

// LLVM 24: named properties, a byte for each i1 in hex, and extensions that MLIR 22 lacks. The words in the comments
// and names are not ops: tosa.add "tosa.add"(%x)

// GIVEN: float32([nan, 1, 2, 3, 4, 5, 6, 7, 8])
// GIVES: float32([0, 1, 2, 3, 4, 5, 6, 7, 8]), bool_([1, 0, 0, 1, 0, 0, 0, 0, 1]), bool_([1, 1])
!t = tensor<9xf32>
module attributes {tosa.description = "tosa.add", tosa.target_env = #tosa.target_env<specification_version = "1.1.draft", level = "8k", profiles = [pro_fp], extensions = [mx_common]>} {
  func.func @main(%x: !t) -> (!t, tensor<9xi1>, tensor<2xi1>) {
    %0 = tosa.clamp %x min_val(0.0 : f32) max_val(9.0 : f32) nan_mode<IGNORE> : (!t) -> !t loc("tosa.clamp"("a.py":1:1))
    %1 = tosa.cast %0 input_unsigned(false) : (!t) -> !t
    %2 = tosa.const values(dense<"0x010000010000000001"> : tensor<9xi1>) : () -> tensor<9xi1>
    %3 = tosa.const values(dense<"0x0101"> : tensor<2xi1>) : () -> tensor<2xi1>
    return %1, %2, %3 : !t, tensor<9xi1>, tensor<2xi1>
  }
}
