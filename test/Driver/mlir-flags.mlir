// RUN: tosa-compile %s --split-input-file --verify-diagnostics --emit=tosa | FileCheck %s
// RUN: %{status} tosa-compile %s --split-input-file | FileCheck %s --check-prefix=SPLIT
// RUN: %{status} tosa-compile %{add} --verify-diagnostics --target=none | grep 'status 1'

// RUN: tosa-compile %{add} -o %t --mlir-print-ir-after=tosac-select-entry --mlir-timing 2>&1 \
// RUN:   | FileCheck %s --check-prefix=DEBUG
// DEBUG: IR Dump After {{.*}}tosac-select-entry
// DEBUG: Execution time report
// DEBUG: {{ }}import
// DEBUG: {{ }}lower
// RUN: tosa-compile %{add} --emit=tosa --mlir-print-op-generic | grep '"tosa.add"'

// CHECK: @first
func.func @first(%x: tensor<2xi8>) -> tensor<2xi8> {
  return %x : tensor<2xi8>
}

// -----

func.func @second(%x: tensor<2xi8>) -> tensor<2xi8> {
  // SPLIT: mlir-flags.mlir:[[#@LINE+2]]:10: error: use of undeclared
  // expected-error @+1 {{use of undeclared SSA value name}}
  return %y : tensor<2xi8>
}

// -----

// SPLIT-NOT: @third
// SPLIT: status 1
// CHECK: @third
func.func @third(%x: tensor<2xi8>) -> tensor<2xi8> {
  return %x : tensor<2xi8>
}
