// RUN: %python %root/test/Lowering/Inputs/run_examples.py %s --guard-pages

// Carried tensors change places, so the yield must copy them all at once.
// GIVEN: int32([1, 2]), int32([3, 4]), int32(3)
// GIVES: int32([3, 4]), int32([1, 2])
// GIVEN: int32([1, 2]), int32([3, 4]), int32(0)
// GIVES: int32([1, 2]), int32([3, 4])
func.func @main(%a: tensor<2xi32>, %b: tensor<2xi32>, %count: tensor<i32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %n = tensor.extract %count[] : tensor<i32>
  %r:3 = scf.while (%x = %a, %y = %b, %i = %zero) : (tensor<2xi32>, tensor<2xi32>, i32) -> (tensor<2xi32>, tensor<2xi32>, i32) {
    %more = arith.cmpi slt, %i, %n : i32
    scf.condition(%more) %x, %y, %i : tensor<2xi32>, tensor<2xi32>, i32
  } do {
  ^bb0(%x: tensor<2xi32>, %y: tensor<2xi32>, %i: i32):
    %next = arith.addi %i, %one : i32
    scf.yield %y, %x, %next : tensor<2xi32>, tensor<2xi32>, i32
  }
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}

// -----

// Fibonacci numbers: a new tensor in each iteration, and one from before the loop that must last.
// GIVEN: int32([0, 2]), int32([1, 1])
// GIVES: int32([10, 22]), int32([1, 3])
func.func @main(%a: tensor<2xi32>, %b: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %early = tosa.add %a, %b : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %r:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%x = %a, %y = %b) -> (tensor<2xi32>, tensor<2xi32>) {
    %sum = tosa.add %x, %y : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    scf.yield %y, %sum : tensor<2xi32>, tensor<2xi32>
  }
  %twice = tosa.add %r#0, %r#0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %twice, %early : tensor<2xi32>, tensor<2xi32>
}

// -----

// Branches yield an input and a strided view, and a select picks a whole tensor.
// GIVEN: bool_(True), int32([1, 2]), int32([3, 4, 5, 6])
// GIVES: int32([1, 2]), int32([4, 6])
// GIVEN: bool_(False), int32([1, 2]), int32([3, 4, 5, 6])
// GIVES: int32([4, 6]), int32([1, 2])
func.func @main(%flag: tensor<i1>, %a: tensor<2xi32>, %b: tensor<4xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %take = tensor.extract %flag[] : tensor<i1>
  %odd = tensor.extract_slice %b[1] [2] [2] : tensor<4xi32> to tensor<2xi32>
  %r = scf.if %take -> tensor<2xi32> {
    scf.yield %a : tensor<2xi32>
  } else {
    scf.yield %odd : tensor<2xi32>
  }
  %other = arith.select %take, %odd, %a : tensor<2xi32>
  return %r, %other : tensor<2xi32>, tensor<2xi32>
}

// -----

// Tiles of 3 over 7 rows, written into a copy of the input. The last tile is smaller.
// GIVEN: arange(14, dtype=int32).reshape(7, 2)
// GIVES: -arange(14, dtype=int32).reshape(7, 2)
func.func @main(%a: tensor<7x2xi32>) -> tensor<7x2xi32> {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c7 = arith.constant 7 : index
  %zero = "tosa.const"() {values = dense<0> : tensor<1x1xi32>} : () -> tensor<1x1xi32>
  %r = scf.for %i = %c0 to %c7 step %c3 iter_args(%out = %a) -> tensor<7x2xi32> {
    %left = arith.subi %c7, %i : index
    %rows = arith.minsi %left, %c3 : index
    %tile = tensor.extract_slice %a[%i, 0] [%rows, 2] [1, 1] : tensor<7x2xi32> to tensor<?x2xi32>
    %negated = tosa.sub %zero, %tile : (tensor<1x1xi32>, tensor<?x2xi32>) -> tensor<?x2xi32>
    %next = tensor.insert_slice %negated into %out[%i, 0] [%rows, 2] [1, 1] : tensor<?x2xi32> into tensor<7x2xi32>
    scf.yield %next : tensor<7x2xi32>
  }
  return %r : tensor<7x2xi32>
}

// -----

// Results that are an input, a constant, and the same tensor twice.
// GIVEN: int32([1, 2])
// GIVES: int32([1, 2]), int64([-1, -2**47]), int32([2, 4]), int32([2, 4])
func.func @main(%a: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi48>, tensor<2xi32>, tensor<2xi32>) {
  %wide = "tosa.const"() {values = dense<[-1, -140737488355328]> : tensor<2xi48>} : () -> tensor<2xi48>
  %sum = tosa.add %a, %a : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %a, %wide, %sum, %sum : tensor<2xi32>, tensor<2xi48>, tensor<2xi32>, tensor<2xi32>
}

// -----

// i4 and i48 keep their sign through a load and a store.
// GIVEN: int8([-8, 7, -1]), int64([-2**47, 2**47 - 1, -1])
// GIVES: int8([-1, 7, -8]), int64([-1, 2**47 - 1, -2**47])
func.func @main(%a: tensor<3xi4>, %b: tensor<3xi48>) -> (tensor<3xi4>, tensor<3xi48>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %a0 = tensor.extract %a[%c0] : tensor<3xi4>
  %a2 = tensor.extract %a[%c2] : tensor<3xi4>
  %x = tensor.insert %a0 into %a[%c2] : tensor<3xi4>
  %y = tensor.insert %a2 into %x[%c0] : tensor<3xi4>
  %b0 = tensor.extract %b[%c0] : tensor<3xi48>
  %b2 = tensor.extract %b[%c2] : tensor<3xi48>
  %u = tensor.insert %b0 into %b[%c2] : tensor<3xi48>
  %v = tensor.insert %b2 into %u[%c0] : tensor<3xi48>
  return %y, %v : tensor<3xi4>, tensor<3xi48>
}
