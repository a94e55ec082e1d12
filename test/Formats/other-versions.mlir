// RUN: tosa-compile %s --emit=tosa --split-input-file --verify-diagnostics | FileCheck %s

func.func @main(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  // expected-error @+1 {{this is TOSA 0.80, which is not read; export the model again}}
  %0 = tosa.reshape %x {new_shape = array<i64: 6>} : (tensor<2x3xf32>) -> tensor<6xf32>
  return %0 : tensor<6xf32>
}

// -----

func.func @main() -> tensor<f32> {
  // expected-error @+1 {{this is TOSA 0.80}}
  %0 = "tosa.const"() <{value = dense<1.0> : tensor<f32>}> : () -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @main(%x: tensor<1x2x2x1xf32>, %b: tensor<1xf32>) -> tensor<1x1x1x1xf32> {
  // expected-error @+1 {{this is TOSA 0.80}}
  %0 = tosa.conv2d %x, %x, %b {dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>) -> tensor<1x1x1x1xf32>
  return %0 : tensor<1x1x1x1xf32>
}

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{this is the syntax of MLIR 21}}
  %0 = "tosa.maximum"(%x, %x) <{nan_mode = "IGNORE"}> : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{as in LLVM 24; print it in the generic form}}
  %0 = tosa.reverse %x axis(0) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK: tosa.cast %arg0 : (tensor<2xi8>) -> tensor<2xi32>
func.func @main(%x: tensor<2xi8>) -> tensor<2xi32> {
  %0 = "tosa.cast"(%x) <{input_unsigned = false}> : (tensor<2xi8>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// -----

func.func @main(%x: tensor<2xi8>) {
  // expected-error @+1 {{ops that TOSA 1.0 lacks: tosa.cast with input_unsigned, tosa.argmin}}
  %0 = "tosa.cast"(%x) <{input_unsigned = true}> : (tensor<2xi8>) -> tensor<2xi32>
  %1 = "tosa.argmin"(%x) : (tensor<2xi8>) -> tensor<i32>
  return
}

// -----

func.func @main(%x: tensor<2xi8>) {
  // expected-error @+1 {{the converter left ops that it could not turn into TOSA: tfl.unique, tfl.where;}}
  %0 = "tfl.unique"(%x) : (tensor<2xi8>) -> tensor<2xi8>
  %1 = "tfl.where"(%0) {mode = #tfl<mode FAST>} : (tensor<2xi8>) -> tensor<2xi8>
  %2 = "tfl.unique"(%1) : (tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{unknown dialects: vendor.log; convert them to TOSA, or pass them through with --allow-unregistered-dialect}}
  "vendor.log"() : () -> ()
  return
}
