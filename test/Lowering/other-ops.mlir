// What passes through, what is lowered besides TOSA's tensor ops, and the locations.

// RUN: tosa-compile-opt %s --allow-unregistered-dialect --tosac-attach-target=target=generic --tosac-lower --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK: ml_program.global private mutable @set(dense<3> : tensor<2xi8>)
// CHECK: ml_program.global private mutable @unset(dense<0> : tensor<2xi8>)
tosa.variable @set = dense<3> : tensor<2xi8>
tosa.variable @unset : tensor<2xi8>

// CHECK-LABEL: @variables
// CHECK:       %[[OLD:.+]] = ml_program.global_load @set
// CHECK:       ml_program.global_store @unset = %[[OLD]]
func.func @variables() {
  %0 = tosa.variable_read @set : tensor<2xi8>
  tosa.variable_write @unset, %0 : tensor<2xi8>
  return
}

// CHECK-LABEL: @foreign
// CHECK:       %[[A:.+]] = tosa.custom
// CHECK:       %[[B:.+]] = "vendor.op"(%[[A]])
// CHECK:       linalg.generic {{.*}} ins(%[[B]], %[[B]] :
// CHECK:         arith.addf {{.*}} : f32
// CHECK:       arith.muli %{{.+}}, %c3
func.func @foreign(%x: tensor<2xf32>, %i: index) -> (tensor<2xf32>, index) {
  %0 = tosa.custom %x {operator_name = "f", domain_name = "d", implementation_attrs = ""} : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "vendor.op"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = arith.addf %1, %1 : tensor<2xf32>
  %3 = affine.apply affine_map<(i) -> (3 * i)>(%i)
  return %2, %3 : tensor<2xf32>, index
}

// Upstream's folder would turn this into a constant, and lose NaN.
// CHECK-LABEL: @nothing_folds
// CHECK:       arith.mulf {{.*}} loc("product")
func.func @nothing_folds(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<2xf32>}> : () -> tensor<2xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %x, %zero, %shift : (tensor<2xf32>, tensor<2xf32>, tensor<1xi8>) -> tensor<2xf32> loc("product")
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @result_knows_less
// CHECK:       linalg.transpose {{.*}} outs(%{{.+}} : tensor<3x2xf32>)
// CHECK:       tensor.cast {{.*}} to tensor<?x?xf32>
func.func @result_knows_less(%x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<?x2xf32>
  %1 = tosa.reverse %0 {axis = 0 : i32} : (tensor<?x2xf32>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}
