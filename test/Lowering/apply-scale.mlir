// RUN: tosa-compile-opt %s --tosac-expand-apply-scale=width=32 | FileCheck %s --check-prefixes=CHECK,NARROW --implicit-check-not=tosa.apply_scale
// RUN: tosa-compile-opt %s --tosac-expand-apply-scale=width=64 | FileCheck %s --check-prefixes=CHECK,WIDE --implicit-check-not=tosa.apply_scale
// RUN: tosa-compile-opt %s --tosac-attach-target=target=dsp-x --tosac-lower | FileCheck %s --check-prefixes=CHECK,NARROW --implicit-check-not=tosa.apply_scale
// RUN: tosa-compile-opt %s --tosac-attach-target=target=npu-x --tosac-lower | FileCheck %s --check-prefix=KEPT
// RUN: not tosa-compile-opt %s --tosac-expand-apply-scale=width=16 2>&1 | FileCheck %s --check-prefix=WIDTH

// KEPT-COUNT-4: tosa.apply_scale
// WIDTH: error: apply_scale cannot be expanded in 16 bits; use a width of 32 or 64

// CHECK-LABEL: @scalar
// WIDE:        arith.muli {{.*}} : i64
// NARROW-NOT:  i64
// NARROW:      arith.mulsi_extended {{.*}} : i32
// NARROW-NOT:  i64
func.func @scalar(%x: i32, %m: i32, %s: i8) -> i32 {
  %0 = tosa.apply_scale %x, %m, %s {rounding_mode = DOUBLE_ROUND} : (i32, i32, i8) -> i32
  return %0 : i32
}

// CHECK-LABEL: @vector
// WIDE:        arith.muli {{.*}} : vector<8xi64>
// NARROW-NOT:  i64
// NARROW:      arith.mulsi_extended {{.*}} : vector<8xi32>
// NARROW-NOT:  i64
func.func @vector(%x: vector<8xi32>, %m: vector<8xi32>, %s: vector<8xi8>) -> vector<8xi32> {
  %0 = tosa.apply_scale %x, %m, %s {rounding_mode = SINGLE_ROUND} : (vector<8xi32>, vector<8xi32>, vector<8xi8>) -> vector<8xi32>
  return %0 : vector<8xi32>
}

// CHECK-LABEL: @narrow_and_inexact
// WIDE:        arith.muli {{.*}} : i64
// NARROW-NOT:  i64
// NARROW:      arith.mulsi_extended {{.*}} : i32
// NARROW-NOT:  i64
func.func @narrow_and_inexact(%x: i8, %m: i16, %s: i8) -> i32 {
  %0 = tosa.apply_scale %x, %m, %s {rounding_mode = INEXACT_ROUND} : (i8, i16, i8) -> i32
  return %0 : i32
}

// CHECK-LABEL: @wider_than_32_bits
// CHECK:       arith.muli {{.*}} : i64
func.func @wider_than_32_bits(%x: i48, %m: i16, %s: i8) -> i32 {
  %0 = tosa.apply_scale %x, %m, %s {rounding_mode = SINGLE_ROUND} : (i48, i16, i8) -> i32
  return %0 : i32
}
