// Each model is fine, but TOSA 1.0 cannot hold it.

// RUN: not tosa-compile %s --entry=open -o %t.tosa 2>&1 | FileCheck %s --check-prefix=OPEN
// OPEN: :[[@LINE+1]]:{{.*}} is not static; pin the inputs with --input-shape
func.func @open(%x: tensor<?xi8>) -> tensor<?xi8> {
  return %x : tensor<?xi8>
}

func.func @wide(%x: tensor<2xi8>) -> tensor<i64> {
  // RUN: not tosa-compile %s --entry=wide -o %t.tosa 2>&1 | FileCheck %s --check-prefix=WIDE
  // WIDE: :[[@LINE+1]]:{{.*}} has elements that TOSA 1.0 lacks
  %0 = tosa.argmax %x {axis = 0 : i32} : (tensor<2xi8>) -> tensor<i64>
  return %0 : tensor<i64>
}

func.func @narrow(%x: tensor<2xi8>) -> tensor<2xi8> {
  // RUN: not tosa-compile %s --entry=narrow -o %t.tosa 2>&1 | FileCheck %s --check-prefix=NARROW
  // NARROW: :[[@LINE+1]]:{{.*}} in TOSA 1.0 it has no form that takes (i8, i8) and gives (i8)
  %0 = tosa.add %x, %x : (tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}

func.func @foreign(%x: tensor<2xf32>) -> tensor<2xf32> {
  // RUN: not tosa-compile %s --entry=foreign -o %t.tosa 2>&1 | FileCheck %s --check-prefix=FOREIGN
  // FOREIGN: :[[@LINE+1]]:{{.*}} 'arith.addf' cannot be written to a .tosa file: TOSA 1.0 has no such operator
  %0 = arith.addf %x, %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
