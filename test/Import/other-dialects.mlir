// Pinned shapes reach the outputs through the ops of other dialects.

// RUN: %python %S/../Lowering/Inputs/run_examples.py %s --config=reference

// GIVEN: float32([[1, -2], [3, 4]])
// GIVES: float32([[4, -8], [12, 16]])
!t = tensor<?x2xf32>
func.func @main(%x: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : !t
  %0 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> !t {
    %1 = tosa.add %a, %a : (!t, !t) -> !t
    scf.yield %1 : !t
  }
  return %0 : !t
}

// -----

// GIVEN: float32([1, -2, 3, 4])
// GIVES: float32([[1, 2], [3, 4], [1, 2], [3, 4]])
!t = tensor<?x2xf32>
func.func @main(%x: tensor<?xf32>) -> !t {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %h = arith.divui %n, %c2 : index
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [%h, 2] : tensor<?xf32> into !t
  %1 = tosa.abs %0 : (!t) -> !t
  %2 = tensor.concat dim(0) %1, %1 : (!t, !t) -> !t
  return %2 : !t
}

// -----

// GIVEN: float32([1, -2]), bool_(True)
// GIVES: float32([9, 1, 2])
!t = tensor<?xf32>
func.func @main(%x: !t, %c: tensor<i1>) -> !t {
  %b = tensor.extract %c[] : tensor<i1>
  %0 = scf.if %b -> !t {
    %1 = tosa.abs %x : (!t) -> !t
    scf.yield %1 : !t
  } else {
    scf.yield %x : !t
  }
  %nine = arith.constant 9.0 : f32
  %2 = tensor.pad %0 low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %nine : f32
  } : !t to !t
  return %2 : !t
}
