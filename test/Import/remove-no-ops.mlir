// RUN: tosa-compile-opt %s --tosac-remove-no-ops | FileCheck %s

!t = tensor<2x2xi8>

// CHECK-LABEL: @removed
// CHECK-NEXT: return %arg0
func.func @removed(%x: !t, %fill: tensor<1xi8>) -> !t {
  %none = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %origin = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %square = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %flat = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.clamp %x {min_val = -128 : i8, max_val = 127 : i8} : (!t) -> !t
  %1 = tosa.pad %0, %none, %fill : (!t, !tosa.shape<4>, tensor<1xi8>) -> !t
  %2 = tosa.slice %1, %origin, %square : (!t, !tosa.shape<2>, !tosa.shape<2>) -> !t
  %3 = tosa.reshape %2, %flat : (!t, !tosa.shape<1>) -> tensor<4xi8>
  %4 = tosa.reshape %3, %square : (tensor<4xi8>, !tosa.shape<2>) -> !t
  %5 = tosa.transpose %4 {perms = array<i32: 0, 1>} : (!t) -> !t
  %6 = tosa.identity %5 : (!t) -> !t
  return %6 : !t
}

// Each keeps its type, but not every value.
// CHECK-LABEL: @kept
// CHECK: tosa.clamp
// CHECK: tosa.transpose
// CHECK: tosa.reverse
// CHECK: tosa.clamp
// CHECK: tosa.slice
func.func @kept(%x: !t, %f: tensor<?xf32>) -> (!t, tensor<?xf32>) {
  %one = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %rest = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.clamp %x {min_val = -127 : i8, max_val = 127 : i8} : (!t) -> !t
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0>} : (!t) -> !t
  %2 = tosa.reverse %1 {axis = 0 : i32} : (!t) -> !t
  %3 = tosa.clamp %f {min_val = 0xFF800000 : f32, max_val = 0x7F800000 : f32, nan_mode = IGNORE} : (tensor<?xf32>) -> tensor<?xf32>
  %4 = tosa.slice %3, %one, %rest : (tensor<?xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<?xf32>
  return %2, %4 : !t, tensor<?xf32>
}
