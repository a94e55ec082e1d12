// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect \
// RUN:   --tosac-cast-into-transpose=policy=always --tosac-remark-decisions | FileCheck %s

// The static type reaches later ops, and the result of the entry function.
// CHECK-LABEL: func @flows_on(
// CHECK-NOT: tensor.cast
// CHECK: tosa.transpose %arg0 {{.*}}-> tensor<6x4xf32>
// CHECK: tosa.exp {{.*}}-> tensor<6x4xf32>
// CHECK: dense<[12, 2]>
// CHECK: return {{.*}} : tensor<12x2xf32>
func.func @flows_on(%x: tensor<4x6xf32>) -> tensor<?x2xf32> {
  %open = tensor.cast %x : tensor<4x6xf32> to tensor<?x6xf32>
  // expected-remark @below {{fired}}
  %t = tosa.transpose %open {perms = array<i32: 1, 0>} : (tensor<?x6xf32>) -> tensor<6x?xf32>
  %e = tosa.exp %t : (tensor<6x?xf32>) -> tensor<6x?xf32>
  %shape = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %y = tosa.reshape %e, %shape : (tensor<6x?xf32>, !tosa.shape<2>) -> tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}

// -----

// CHECK-LABEL: func @unranked(
// CHECK: tosa.transpose %arg0 {{.*}}-> tensor<6x4xf32>
func.func @unranked(%x: tensor<4x6xf32>) -> tensor<?x?xf32> {
  %open = tensor.cast %x : tensor<4x6xf32> to tensor<*xf32>
  // expected-remark @below {{fired}}
  %t = tosa.transpose %open {perms = array<i32: 1, 0>} : (tensor<*xf32>) -> tensor<?x?xf32>
  return %t : tensor<?x?xf32>
}

// -----

// CHECK-LABEL: func @asserts_a_size(
// CHECK: tensor.cast
func.func @asserts_a_size(%x: tensor<?x6xf32>) -> tensor<?x4xf32> {
  %open = tensor.cast %x : tensor<?x6xf32> to tensor<4x?xf32>
  // expected-remark @below {{declined: the cast asserts a size that its input lacks}}
  %t = tosa.transpose %open {perms = array<i32: 1, 0>} : (tensor<4x?xf32>) -> tensor<?x4xf32>
  return %t : tensor<?x4xf32>
}

// -----

// As tiling leaves it. Nothing is known of "vendor.use", and the loop's type is
// fixed, so a cast stays before those two alone.
// CHECK-LABEL: func @tiled(
// CHECK: %[[TILE:.*]] = tensor.extract_slice
// CHECK-NEXT: %[[T:.*]] = tosa.transpose %[[TILE]] {{.*}} -> tensor<4x3x2xf32>
// CHECK-NEXT: %[[FLAT:.*]] = tensor.collapse_shape %[[T]] {{.*}} into tensor<12x2xf32>
// CHECK-NEXT: %[[OPEN:.*]] = tensor.cast %[[FLAT]] : tensor<12x2xf32> to tensor<?x2xf32>
// CHECK-NEXT: %[[ROW:.*]] = tensor.extract_slice %[[FLAT]]
// CHECK-NEXT: "vendor.use"(%[[OPEN]], %[[ROW]])
// CHECK-NEXT: scf.yield %[[OPEN]]
func.func @tiled(%x: tensor<16x2x3xf32>, %init: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %last = scf.for %i = %c0 to %c16 step %c4 iter_args(%previous = %init) -> tensor<?x2xf32> {
    %tile = tensor.extract_slice %x[%i, 0, 0] [4, 2, 3] [1, 1, 1] : tensor<16x2x3xf32> to tensor<4x2x3xf32>
    %open = tensor.cast %tile : tensor<4x2x3xf32> to tensor<?x2x3xf32>
    // expected-remark @below {{fired}}
    %t = tosa.transpose %open {perms = array<i32: 0, 2, 1>} : (tensor<?x2x3xf32>) -> tensor<?x3x2xf32>
    %flat = tensor.collapse_shape %t [[0, 1], [2]] : tensor<?x3x2xf32> into tensor<?x2xf32>
    %row = tensor.extract_slice %flat[0, 0] [1, 2] [1, 1] : tensor<?x2xf32> to tensor<1x2xf32>
    "vendor.use"(%flat, %row) : (tensor<?x2xf32>, tensor<1x2xf32>) -> ()
    scf.yield %flat : tensor<?x2xf32>
  }
  return %last : tensor<?x2xf32>
}

// -----

// A later cast to the static type has nothing left to do.
// CHECK-LABEL: func @cast_back(
// CHECK-NOT: tensor.cast
func.func @cast_back(%x: tensor<4x6xf32>) -> tensor<6x4xf32> {
  %open = tensor.cast %x : tensor<4x6xf32> to tensor<?x6xf32>
  // expected-remark @below {{fired}}
  %t = tosa.transpose %open {perms = array<i32: 1, 0>} : (tensor<?x6xf32>) -> tensor<6x?xf32>
  %y = tensor.cast %t : tensor<6x?xf32> to tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}
