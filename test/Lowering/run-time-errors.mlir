// A bad index or divisor is an error of the run. The guard pages would catch a stray access.

// RUN: %python %S/Inputs/run_examples.py %s --guard-pages
// RUN: %python %S/Inputs/run_examples.py %s --guard-pages --config=reference

// GIVEN: arange(48, dtype=float32).reshape(1, 3, 16), int32([[2, 0]])
// GIVES: arange(48, dtype=float32).reshape(1, 3, 16)[:, [2, 0]]
// GIVEN: zeros((1, 3, 16), float32), int32([[0, 3]])
// FAILS: a gather index is out of range
// GIVEN: zeros((1, 3, 16), float32), int32([[-2**31, 0]])
// FAILS: a gather index is out of range
func.func @main(%x: tensor<1x3x16xf32>, %rows: tensor<1x2xi32>) -> tensor<1x2x16xf32> {
  %0 = tosa.gather %x, %rows : (tensor<1x3x16xf32>, tensor<1x2xi32>) -> tensor<1x2x16xf32>
  return %0 : tensor<1x2x16xf32>
}

// -----

// An index whose low 32 bits are in range.
// GIVEN: zeros((1, 3, 1), int8), int64([[2**32]]), zeros((1, 1, 1), int8)
// FAILS: a scatter index is out of range
// GIVEN: zeros((1, 3, 1), int8), int64([[-1]]), zeros((1, 1, 1), int8)
// FAILS: a scatter index is out of range
!t = tensor<1x3x1xi8>
func.func @main(%x: !t, %rows: tensor<1x1xi64>, %new: tensor<1x1x1xi8>) -> !t {
  %0 = tosa.scatter %x, %rows, %new : (!t, tensor<1x1xi64>, tensor<1x1x1xi8>) -> !t
  return %0 : !t
}

// -----

// GIVEN: int32([7, -7, -2**31]), int32([-2, 2, 1])
// GIVES: int32([-3, -3, -2**31])
// GIVEN: int32([7, 7, 7]), int32([1, 1, 0])
// FAILS: intdiv divides by zero
// GIVEN: int32([7, -2**31, 7]), int32([1, -1, 1])
// FAILS: intdiv overflows
!t = tensor<3xi32>
func.func @main(%x: !t, %y: !t) -> !t {
  %0 = tosa.intdiv %x, %y : (!t, !t) -> !t
  return %0 : !t
}
