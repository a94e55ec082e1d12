// RUN: tosa-compile %s --emit=llvm --target=cortex-m55 --config=reference | FileCheck %s --implicit-check-not=fast --implicit-check-not=contract --implicit-check-not=fmuladd
// RUN: tosa-compile %s --emit=asm --target=x86-64-avx2 --config=reference | not grep vfmadd

// Sizes have the width of a pointer, and two equal layers share one function.
// CHECK:      target triple = "thumbv8.1m.main-unknown-none-eabihf"
// CHECK:      define i32 @model_run(ptr %0, ptr %1, ptr %2)
// CHECK:        call void @[[ABS:loops.[0-9]]](
// CHECK:        call void @[[ABS]](
// CHECK:        ret i32 0
// CHECK:      define internal void @[[ABS]](ptr noalias %0, ptr noalias %1)
// CHECK:      define i32 @model_arena_bytes()
!t = tensor<5x7xf32>
func.func @main(%x: !t) -> !t {
  %shift = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %a = tosa.abs %x : (!t) -> !t
  %b = tosa.mul %a, %x, %shift : (!t, !t, tensor<1xi8>) -> !t
  %c = tosa.add %b, %x : (!t, !t) -> !t
  %d = tosa.abs %c : (!t) -> !t
  return %d : !t
}
