// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics --tosac-select-entry | FileCheck %s --implicit-check-not=func.func --implicit-check-not=call

// Upstream's inliner would fold the product with zero, and so lose NaN.
// CHECK-LABEL: func.func @only_public(
// CHECK: %[[FIRST:.*]] = tosa.mul %arg0
// CHECK: %[[SECOND:.*]] = tosa.mul %[[FIRST]]
// CHECK: return %[[SECOND]]
!t = tensor<2xf32>
func.func private @times_zero(%x: !t) -> !t {
  %zero = "tosa.const"() <{values = dense<0.0> : !t}> : () -> !t
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %x, %zero, %shift : (!t, !t, tensor<1xi8>) -> !t
  return %0 : !t
}
func.func private @twice(%x: !t) -> !t {
  %0 = call @times_zero(%x) : (!t) -> !t
  %1 = call @times_zero(%0) : (!t) -> !t
  return %1 : !t
}
func.func @only_public(%x: !t) -> !t {
  %0 = call @twice(%x) : (!t) -> !t
  return %0 : !t
}

// -----

// CHECK: func.func @main(
func.func @other() { return }
func.func @main() { return }

// -----

// CHECK: func.func @uncalled(
func.func @helper() { return }
func.func @uncalled() {
  call @helper() : () -> ()
  return
}

// -----

// expected-error @+1 {{the model has several functions; choose one with --entry: 'encode', 'decode'}}
module {
  func.func @encode() { return }
  func.func @decode() { return }
}

// -----

// expected-error @+1 {{the model has no function to compile}}
module {}

// -----

// expected-error @+1 {{function 'main' calls itself}}
func.func @main() {
  call @main() : () -> ()
  return
}

// -----

// expected-error @+1 {{function 'outside' needs a body of one block}}
func.func private @outside()
func.func @main() {
  call @outside() : () -> ()
  return
}
