// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics --tosac-attach-target=target=dsp-x --tosac-lower-ops --tosac-fold-lowered --tosac-verify-lowered

func.func @unranked(%x: tensor<*xf32>) -> tensor<?xf32> {
  %shape = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{cannot lower 'tosa.reshape' for target 'dsp-x': the rank of one of its tensors is unknown; give the model's inputs a shape with --input-shape}}
  %0 = tosa.reshape %x, %shape : (tensor<*xf32>, !tosa.shape<1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @unranked_for_upstream(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error @+1 {{cannot lower 'tosa.abs' for target 'dsp-x': the rank}}
  %0 = tosa.abs %x : (tensor<*xf32>) -> tensor<*xf32>
  // expected-error @+1 {{cannot lower 'tosa.reverse' for target 'dsp-x': the rank}}
  %1 = tosa.reverse %0 {axis = 0 : i32} : (tensor<*xf32>) -> tensor<*xf32>
  // expected-error @+1 {{cannot lower 'tosa.transpose' for target 'dsp-x': the rank}}
  %2 = tosa.transpose %1 {perms = array<i32: 1, 0>} : (tensor<*xf32>) -> tensor<*xf32>
  return %2 : tensor<*xf32>
}

// -----

func.func @unsigned(%x: tensor<2xui8>) -> tensor<2xui8> {
  // expected-error @+1 {{it has an unsigned or quantised type; run the import stage first}}
  %0 = tosa.clamp %x {min_val = 3 : ui8, max_val = 200 : ui8} : (tensor<2xui8>) -> tensor<2xui8>
  return %0 : tensor<2xui8>
}

// -----

func.func @draft(%x: tensor<32xf8E4M3FN>, %scale: tensor<1xf8E8M0FNU>) -> tensor<32xf32> {
  // expected-error @+1 {{it has no lowering to Linalg; express it with the operators of TOSA 1.0, or as a tosa.custom}}
  %0 = tosa.cast_from_block_scaled %x, %scale {block_size = #tosa.block_size<BLOCK_SIZE_32>} : (tensor<32xf8E4M3FN>, tensor<1xf8E8M0FNU>) -> tensor<32xf32>
  return %0 : tensor<32xf32>
}

// -----

func.func @not_expanded(%x: i32, %s: i8) -> i32 {
  // expected-error @+1 {{its profile expands this op early; run --tosac-expand-apply-scale first}}
  %0 = tosa.apply_scale %x, %x, %s {rounding_mode = SINGLE_ROUND} : (i32, i32, i8) -> i32
  return %0 : i32
}
