// Ops of other dialects that a model may hold beside TOSA's.
// RUN: %python %root/test/Lowering/Inputs/run_examples.py %s --guard-pages

// GIVEN: zeros((0,3), float32), float32(2)
// GIVES: zeros((0,3), float32), float32(2)
func.func @main(%v: tensor<0x3xf32>, %i: tensor<f32>) -> (tensor<0x3xf32>, tensor<f32>) {
  return %v, %i : tensor<0x3xf32>, tensor<f32>
}

// -----

// GIVEN: float16([1,2,3]), float16(7)
// GIVES: float16([7,1,2,3,7]), float16([14,2,4]), float16([[1],[2],[3]]), float16([7,7])
func.func @main(%v: tensor<3xf16>, %i: tensor<f16>) -> (tensor<5xf16>, tensor<3xf16>, tensor<3x1xf16>, tensor<2xf16>) {
  %s = tensor.extract %i[] : tensor<f16>
  %p = tensor.pad %v low[1] high[1] { ^bb0(%k: index): tensor.yield %s : f16 } : tensor<3xf16> to tensor<5xf16>
  %q = tensor.extract_slice %p[0][3][1] : tensor<5xf16> to tensor<3xf16>
  %d = arith.addf %q, %q : tensor<3xf16>
  %sh = arith.constant dense<[3,1]> : tensor<2xindex>
  %r = tensor.reshape %v(%sh) : (tensor<3xf16>, tensor<2xindex>) -> tensor<3x1xf16>
  %e = tensor.from_elements %s, %s : tensor<2xf16>
  return %p, %d, %r, %e : tensor<5xf16>, tensor<3xf16>, tensor<3x1xf16>, tensor<2xf16>
}

// -----

// GIVEN: int32(7)
// GIVES: int32([7,7]), int32([0,1,2]), float32([2.0**-149*7])
func.func @main(%i: tensor<i32>) -> (tensor<2xi32>, tensor<3xi32>, tensor<1xf32>) {
  %s = tensor.extract %i[] : tensor<i32>
  %e = tensor.splat %s : tensor<2xi32>
  %g = tensor.generate { ^bb0(%k: index): %c = arith.index_cast %k : index to i32
    tensor.yield %c : i32 } : tensor<3xi32>
  %o = tensor.from_elements %s : tensor<1xi32>
  %b = tensor.bitcast %o : tensor<1xi32> to tensor<1xf32>
  return %e, %g, %b : tensor<2xi32>, tensor<3xi32>, tensor<1xf32>
}

// -----

// GIVEN: arange(8, dtype=int32)
// GIVES: 2*arange(8, dtype=int32)
func.func @main(%a: tensor<8xi32>) -> tensor<8xi32> {
  %e = tensor.empty() : tensor<8xi32>
  %r = scf.forall (%i) = (0) to (8) step (4) shared_outs(%o = %e) -> tensor<8xi32> {
    %t = tensor.extract_slice %a[%i][4][1] : tensor<8xi32> to tensor<4xi32>
    %d = tosa.add %t, %t : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %d into %o[%i][4][1] : tensor<4xi32> into tensor<8xi32> }
  }
  return %r : tensor<8xi32>
}

// -----

// GIVEN: arange(8, dtype=int32)
// GIVES: 2*arange(8, dtype=int32)
func.func @main(%t: tensor<8xi32>) -> tensor<8xi32> {
  %r = scf.execute_region -> tensor<8xi32> {
    %d = tosa.add %t, %t : (tensor<8xi32>, tensor<8xi32>) -> tensor<8xi32>
    scf.yield %d : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}
