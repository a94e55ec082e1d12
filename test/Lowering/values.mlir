// Values at the edges, worked out from the specification's pseudocode.

// RUN: %python %S/Inputs/run_examples.py %s
// RUN: %python %S/Inputs/run_examples.py %s --config=reference

// NaN and infinities in a maximum.
// GIVEN: float32([[1, nan, 3], [nan, nan, nan], [-inf, -inf, -inf], [nan, -inf, nan]])
// GIVES: float32([[nan], [nan], [-inf], [nan]]), float32([[3], [nan], [-inf], [-inf]]),
//        int32([1, 0, 0, 0]), int32([2, 0, 0, 1]),
//        float32([[1, -2, 2], [-2, -2, -2], [-2, -2, -2], [-2, -2, -2]])
!t = tensor<4x3xf32>
func.func @main(%x: !t) -> (tensor<4x1xf32>, tensor<4x1xf32>, tensor<4xi32>, tensor<4xi32>, !t) {
  %0 = tosa.reduce_max %x {axis = 1 : i32} : (!t) -> tensor<4x1xf32>
  %1 = tosa.reduce_max %x {axis = 1 : i32, nan_mode = IGNORE} : (!t) -> tensor<4x1xf32>
  %2 = tosa.argmax %x {axis = 1 : i32} : (!t) -> tensor<4xi32>
  %3 = tosa.argmax %x {axis = 1 : i32, nan_mode = IGNORE} : (!t) -> tensor<4xi32>
  %4 = tosa.clamp %x {min_val = -2.0 : f32, max_val = 2.0 : f32, nan_mode = IGNORE} : (!t) -> !t
  return %0, %1, %2, %3, %4 : tensor<4x1xf32>, tensor<4x1xf32>, tensor<4xi32>, tensor<4xi32>, !t
}

// -----

// A cast rounds ties to even and saturates, at every width.
// GIVEN: float64([0.5, 1.5, -2.5, 127.5, 2**31, -1e30, inf])
// GIVES: int8([0, 2, -2, 127, 127, -128, 127]),
//        int32([0, 2, -2, 128, 2**31 - 1, -2**31, 2**31 - 1]),
//        int64([0, 2, -2, 128, 2**31, -2**63, 2**63 - 1])
func.func @main(%x: tensor<7xf64>) -> (tensor<7xi8>, tensor<7xi32>, tensor<7xi64>) {
  %single = tosa.cast %x : (tensor<7xf64>) -> tensor<7xf32>
  %0 = tosa.cast %single : (tensor<7xf32>) -> tensor<7xi8>
  %1 = tosa.cast %single : (tensor<7xf32>) -> tensor<7xi32>
  %2 = tosa.cast %x : (tensor<7xf64>) -> tensor<7xi64>
  return %0, %1, %2 : tensor<7xi8>, tensor<7xi32>, tensor<7xi64>
}

// -----

// i64 and f64 keep all their bits.
// GIVEN: int64([2**40 + 1, -2**35]), int64([3, 2**20]), float64([1, 2**-40])
// GIVES: int64([3 * 2**40 + 3, -2**55]), int64([(2**40 + 1) // 3, -2**15]), int64([2**40 + 1]),
//        float64([1 + 2**-40])
!t = tensor<2xi64>
func.func @main(%x: !t, %y: !t, %z: tensor<2xf64>) -> (!t, !t, tensor<1xi64>, tensor<1xf64>) {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %x, %y, %shift : (!t, !t, tensor<1xi8>) -> !t
  %1 = tosa.intdiv %x, %y : (!t, !t) -> !t
  %2 = tosa.reduce_max %x {axis = 0 : i32} : (!t) -> tensor<1xi64>
  %3 = tosa.reduce_sum %z {axis = 0 : i32} : (tensor<2xf64>) -> tensor<1xf64>
  return %0, %1, %2, %3 : !t, !t, tensor<1xi64>, tensor<1xf64>
}

// -----

// A shift given at run time rounds half up, also at 0, 1 and 63.
// GIVEN: int32([3, -3, -2**31]), int32([1, 1, 0]), int8([0])
// GIVES: int32([3, -3, 0])
// GIVEN: int32([3, -3, -2**31]), int32([1, 1, 1]), int8([1])
// GIVES: int32([2, -1, -2**30])
// GIVEN: int32([3, -3, -2**31]), int32([1, 1, -2**31]), int8([63])
// GIVES: int32([0, 0, 1])
!t = tensor<3xi32>
func.func @main(%x: !t, %y: !t, %shift: tensor<1xi8>) -> !t {
  %0 = tosa.mul %x, %y, %shift : (!t, !t, tensor<1xi8>) -> !t
  return %0 : !t
}

// -----

// An f16 sum does not stall at 2048, where adding 1 rounds back down.
// GIVEN: float16([2048, 1, 1, 1, 1])
// GIVES: float16([2052])
func.func @main(%x: tensor<5xf16>) -> tensor<1xf16> {
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<5xf16>) -> tensor<1xf16>
  return %0 : tensor<1xf16>
}

// -----

// A scatter leaves its input as it was.
// GIVEN: int8([[[1], [2], [3]]]), int32([[2, 0]]), int8([[[8], [9]]])
// GIVES: int8([[[9], [2], [8]]]), int8([[[1], [2], [3]]])
!t = tensor<1x3x1xi8>
func.func @main(%x: !t, %rows: tensor<1x2xi32>, %new: tensor<1x2x1xi8>) -> (!t, !t) {
  %0 = tosa.scatter %x, %rows, %new : (!t, tensor<1x2xi32>, tensor<1x2x1xi8>) -> !t
  return %0, %x : !t, !t
}

// -----

// A loop whose condition has rank 1, around a branch. Counts the steps of Collatz's rule.
// GIVEN: int32([6])
// GIVES: int32([8])
!t = tensor<1xi32>
func.func @main(%start: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0> : !t}> : () -> !t
  %one = "tosa.const"() <{values = dense<1> : !t}> : () -> !t
  %end:2 = "tosa.while_loop"(%start, %zero) ({
  ^bb0(%n: !t, %steps: !t):
    %more = tosa.greater %n, %one : (!t, !t) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  }, {
  ^bb0(%n: !t, %steps: !t):
    %bit = tosa.bitwise_and %n, %one : (!t, !t) -> !t
    %odd = tosa.equal %bit, %one : (!t, !t) -> tensor<1xi1>
    %next = "tosa.cond_if"(%odd, %n) ({
    ^bb0(%m: !t):
      %twice = tosa.add %m, %m : (!t, !t) -> !t
      %thrice = tosa.add %twice, %m : (!t, !t) -> !t
      %result = tosa.add %thrice, %one : (!t, !t) -> !t
      tosa.yield %result : !t
    }, {
    ^bb0(%m: !t):
      %result = tosa.logical_right_shift %m, %one : (!t, !t) -> !t
      tosa.yield %result : !t
    }) : (tensor<1xi1>, !t) -> !t
    %counted = tosa.add %steps, %one : (!t, !t) -> !t
    tosa.yield %next, %counted : !t, !t
  }) : (!t, !t) -> (!t, !t)
  return %end#1 : !t
}

// -----

// Unsigned types compare and convert as unsigned.
// GIVEN: uint8([0, 200, 255]), uint8([1, 100, 255])
// GIVES: float32([0, 200, 255]), int32([0, 200, 255]), array([False, True, False]),
//        uint8([1, 200, 255]), uint8([255]), int32(2)
!t = tensor<3xui8>
func.func @main(%x: !t, %y: !t) -> (tensor<3xf32>, tensor<3xi32>, tensor<3xi1>, !t, tensor<1xui8>, tensor<i32>) {
  %0 = tosa.cast %x : (!t) -> tensor<3xf32>
  %1 = tosa.cast %x : (!t) -> tensor<3xi32>
  %2 = tosa.greater %x, %y : (!t, !t) -> tensor<3xi1>
  %3 = tosa.maximum %x, %y : (!t, !t) -> !t
  %4 = tosa.reduce_max %x {axis = 0 : i32} : (!t) -> tensor<1xui8>
  %5 = tosa.argmax %x {axis = 0 : i32} : (!t) -> tensor<i32>
  return %0, %1, %2, %3, %4, %5 : tensor<3xf32>, tensor<3xi32>, tensor<3xi1>, !t, tensor<1xui8>, tensor<i32>
}

// -----

// Booleans, and a cast between two floats of one width.
// GIVEN: array([[True, False], [True, True]]), float32([0, nan, -0.0, 2])
// GIVES: array([[True], [True]]), float32([[1, 0], [1, 1]]),
//        array([False, True, False, True]), float16([0, nan, 0, 2])
!t = tensor<2x2xi1>
func.func @main(%x: !t, %y: tensor<4xf32>) -> (tensor<2x1xi1>, tensor<2x2xf32>, tensor<4xi1>, tensor<4xf16>) {
  %0 = tosa.reduce_any %x {axis = 1 : i32} : (!t) -> tensor<2x1xi1>
  %1 = tosa.cast %x : (!t) -> tensor<2x2xf32>
  %2 = tosa.cast %y : (tensor<4xf32>) -> tensor<4xi1>
  %b = tosa.cast %y : (tensor<4xf32>) -> tensor<4xbf16>
  %3 = tosa.cast %b : (tensor<4xbf16>) -> tensor<4xf16>
  return %0, %1, %2, %3 : tensor<2x1xi1>, tensor<2x2xf32>, tensor<4xi1>, tensor<4xf16>
}

// -----

// What we make of the results that TOSA leaves open: NaN as an integer, and long shifts.
// GIVEN: float32([nan, 3]), int32([1, -8, 8]), int32([32, 40, -1])
// GIVES: int32([0, 3]), int32([-2**31, 0, 0]), int32([0, -1, 0])
!t = tensor<3xi32>
func.func @main(%x: tensor<2xf32>, %y: !t, %amount: !t) -> (tensor<2xi32>, !t, !t) {
  %0 = tosa.cast %x : (tensor<2xf32>) -> tensor<2xi32>
  %1 = tosa.logical_left_shift %y, %amount : (!t, !t) -> !t
  %2 = tosa.arithmetic_right_shift %y, %amount {round = false} : (!t, !t) -> !t
  return %0, %1, %2 : tensor<2xi32>, !t, !t
}
