// Every op that takes a shape may take a computed one.

// RUN: %python %S/../Lowering/Inputs/run_examples.py %s --config=reference

// RUN: not tosa-compile %s 2>&1 | FileCheck %s
// CHECK: error: 'tosa.pad' has padding that depends on an open extent

// GIVEN: int8([1, 2])
// GIVES: int8([9, 9, 1, 2, 9]), int8([1, 2, 1, 2]), int8([2, 1]), int8([[[[1]], [[2]]]])
!s = !tosa.shape<1>
!t = tensor<?xi8>
!image = tensor<1x?x1x1xi8>
func.func @main(%x: !t) -> (!t, !t, !t, !image) {
  %nine = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !s
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %n = tosa.dim %x {axis = 0 : i32} : (!t) -> !s
  %padding = tosa.concat_shape %n, %one : (!s, !s) -> !tosa.shape<2>
  %shape = tosa.concat_shape %one, %n, %one, %one : (!s, !s, !s, !s) -> !tosa.shape<4>
  %scale = tosa.concat_shape %n, %n, %one, %one : (!s, !s, !s, !s) -> !tosa.shape<4>
  %0 = tosa.pad %x, %padding, %nine : (!t, !tosa.shape<2>, tensor<1xi8>) -> !t
  %1 = tosa.tile %x, %n : (!t, !s) -> !t
  %2 = tosa.slice %1, %one, %n : (!t, !s, !s) -> !t
  %3 = tosa.reshape %x, %shape : (!t, !tosa.shape<4>) -> !image
  %4 = tosa.resize %3, %scale, %none, %none {mode = NEAREST_NEIGHBOR} : (!image, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !image
  return %0, %1, %2, %4 : !t, !t, !t, !image
}
