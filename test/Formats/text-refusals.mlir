// RUN: tosa-compile %s --emit=tosa --split-input-file --verify-diagnostics

func.func @main(%x: tensor<1x1x1xi8>) {
  // expected-error @+1 {{'tosa.matmul' has the zero point 200, which does not fit 'i8'}}
  %0 = tosa.matmul %x, %x {quantization_info = #tosa.matmul_quant<a_zp = 200, b_zp = 0>} : (tensor<1x1x1xi8>, tensor<1x1x1xi8>) -> tensor<1x1x1xi32>
  return
}

// -----

func.func @main(%x: tensor<1x1x1xi8>) {
  // expected-error @+1 {{needs a quantization_info of the form #tosa.matmul_quant<...>}}
  %0 = tosa.matmul %x, %x {quantization_info = {a_zp = 1, b_zp = 0}} : (tensor<1x1x1xi8>, tensor<1x1x1xi8>) -> tensor<1x1x1xi32>
  return
}

// -----

func.func @main(%x: tensor<2x2xf32>, %order: tensor<2xi32>) {
  // expected-error @+1 {{'tosa.transpose' needs a constant permutation in TOSA 1.0}}
  %0 = tosa.transpose %x, %order : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>, %padding: tensor<1x2xi32>) {
  // expected-error @+1 {{'tosa.pad' needs a constant padding in TOSA 1.0}}
  %0 = tosa.pad %x, %padding : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @main(%x: tensor<?x2xf32>, %b: tensor<?xf32>) {
  // expected-error @+1 {{'tosa.fully_connected' needs an input, a weight with two static axes, and a bias}}
  %0 = tosa.fully_connected %x, %x, %b : (tensor<?x2xf32>, tensor<?x2xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @main(%x: tensor<?x3xf32>, %w: tensor<1x2xf32>, %b: tensor<1xf32>) {
  // expected-error @+1 {{cannot multiply 'tensor<?x3xf32>' by the rows of 'tensor<1x2xf32>'}}
  %0 = tosa.fully_connected %x, %w, %b : (tensor<?x3xf32>, tensor<1x2xf32>, tensor<1xf32>) -> tensor<?x1xf32>
  return
}

// -----

func.func @main(%x: tensor<1x1x1x1xf32>) {
  // expected-error @+1 {{'tosa.resize' has the strides of a TOSA before 0.40}}
  %0 = "tosa.resize"(%x) {mode = "BILINEAR", offset = [0, 0], offset_fp = [0.0 : f32, 0.0 : f32], output_size = [2, 2], shift = 0 : i32, stride = [0, 0], stride_fp = [0.5 : f32, 0.5 : f32]} : (tensor<1x1x1x1xf32>) -> tensor<1x2x2x1xf32>
  return
}

// -----

func.func @main(%x: tensor<2xi8>) {
  // expected-error @+1 {{has the multiplier 65536, which does not fit 'i16'}}
  %0 = tosa.rescale %x {double_round = false, input_zp = 0 : i32, multiplier = array<i32: 65536>, output_zp = 0 : i32, per_channel = false, scale32 = false, shift = array<i8: 20>} : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{has the nan_mode 'QUIET', which TOSA 1.0 lacks}}
  %0 = tosa.maximum %x, %x {nan_mode = "QUIET"} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{has a value for "nan_mode" that it cannot take}}
  %0 = tosa.maximum %x, %x {nan_mode = 1} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{'tosa.reverse' has the attribute 'step', which TOSA 1.0 lacks}}
  %0 = tosa.reverse %x axis(0) step(2) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{custom op 'tosa.reverse'}}
  %0 = tosa.reverse %x axis(0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

// Ops of the 1.1 draft, in either syntax.
func.func @main(%x: tensor<2xi8>) {
  // expected-error @+1 {{ops that TOSA 1.0 lacks: tosa.cast with input_unsigned, tosa.argmin, tosa.matmul_t;}}
  %0 = "tosa.cast"(%x) <{input_unsigned = true}> : (tensor<2xi8>) -> tensor<2xi32>
  %1 = tosa.argmin %x axis(0) : (tensor<2xi8>) -> tensor<i32>
  %2 = "tosa.matmul_t"(%x, %x) : (tensor<2xi8>, tensor<2xi8>) -> tensor<i32>
  return
}

// -----

func.func @main(%x: tensor<32xf32>) {
  // expected-error @+1 {{TOSA 1.0 lacks this: unknown  type `block_scaled`}}
  %0 = tosa.cast %x : (tensor<32xf32>) -> tensor<32x!tosa.block_scaled<BLOCK_SHAPE_32:f8E8M0FNU:f8E5M2>>
  return
}

// -----

// A model whose constants are those of TOSA 1.0 is held to its ranks.
func.func @main(%x: tensor<2xf32>) {
  %c = "tosa.const"() <{values = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  // expected-error @+1 {{invalid TOSA}}
  %0 = tosa.add %x, %c : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xi8>) {
  // expected-error @+1 {{ops that are not TOSA: tfl.unique, tfl.where; give the .tflite file itself}}
  %0 = "tfl.unique"(%x) : (tensor<2xi8>) -> tensor<2xi8>
  %1 = "tfl.where"(%0) {mode = #tfl<mode FAST>} : (tensor<2xi8>) -> tensor<2xi8>
  %2 = "tfl.unique"(%1) : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @main(%x: !torch.vtensor<[4],f32>) {
  // expected-error @+1 {{not TOSA, such as torch.aten.relu; export the model as TOSA, with torch-mlir's output_type="tosa"}}
  %0 = torch.aten.relu %x : !torch.vtensor<[4],f32> -> !torch.vtensor<[4],f32>
  return
}

// -----

func.func @main(%x: !torch.vtensor<[4],f32>) {
  // expected-error @+1 {{not TOSA: torch.aten.relu; export the model as TOSA, with torch-mlir's output_type="tosa"}}
  %0 = "torch.aten.relu"(%x) : (!torch.vtensor<[4],f32>) -> !torch.vtensor<[4],f32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{not TOSA, such as stablehlo.abs; convert the model to TOSA}}
  %0 = stablehlo.abs %x : tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{not TOSA: onnx.Relu; convert the ONNX model to TOSA}}
  %0 = "onnx.Relu"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

!t = tensor<2x!quant.uniform<i8:f32:0, {1.0, 2.0}>>
func.func @main(%x: !t) {
  // expected-error @+1 {{'tosa.clamp' has a quantised type with no single scale}}
  %0 = tosa.clamp %x {min_val = 1 : i8, max_val = 2 : i8} : (!t) -> !t
  return
}
