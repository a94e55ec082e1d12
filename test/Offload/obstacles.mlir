// What a call cannot describe stays on the CPU, or out of the call.
// RUN: tosa-compile %s --target=%S/Inputs/direct.json --split-input-file --report | FileCheck %s

// CHECK: engine: a shape is open, must be pinned by --input-shape for a call (/units/0/ops/add/call)
func.func @main(%a: tensor<?xi32>) -> tensor<?xi32> {
  %0 = tosa.add %a, %a : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

// CHECK: engine: an element type is f16, must be i8, i16, i32 or f32 for a call
func.func @main(%a: tensor<4xf16>) -> tensor<4xf16> {
  %0 = tosa.add %a, %a : (tensor<4xf16>, tensor<4xf16>) -> tensor<4xf16>
  return %0 : tensor<4xf16>
}

// -----

// CHECK: engine: nan_mode is IGNORE, must be PROPAGATE for a call
func.func @main(%a: tensor<4xf32>, %b: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.maximum %a, %b {nan_mode = IGNORE} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// CHECK: engine: the broadcast is along some of the leading axes
func.func @main(%a: tensor<2x1x2x2x2xi32>, %b: tensor<2x3x2x2x2xi32>) -> tensor<2x3x2x2x2xi32> {
  %0 = tosa.sub %a, %b : (tensor<2x1x2x2x2xi32>, tensor<2x3x2x2x2xi32>) -> tensor<2x3x2x2x2xi32>
  return %0 : tensor<2x3x2x2x2xi32>
}

// -----

// CHECK: engine: table is computed at run time, must be a constant for a call
func.func @main(%a: tensor<4xi8>, %table: tensor<256xi8>) -> tensor<4xi8> {
  %0 = tosa.table %a, %table : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

// An add of a computed tensor is no bias, so it gets a call of its own.
// CHECK: Costliest layers
// CHECK-DAG: tosa.matmul {{.*}} engine
// CHECK-DAG: tosa.add {{.*}} engine
func.func @main(%a: tensor<1x4x4xf32>) -> tensor<1x4x4xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %a, %a, %zero, %zero : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  %1 = tosa.add %0, %a : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return %1 : tensor<1x4x4xf32>
}
