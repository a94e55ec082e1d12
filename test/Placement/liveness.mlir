// RUN: %python %S/Inputs/estimate.py %s %t | FileCheck %s

// Each tensor takes 400 bytes. A reshape shares its operand's, and keeps it alive.
// CHECK: tosa.abs {{.*}} 800 alive
// CHECK-NEXT: tosa.reshape on core: 0 cycles by compute, 0 moved, 400 alive
// CHECK-NEXT: tosa.clz {{.*}} 800 alive
// CHECK-NEXT: tosa.bitwise_not {{.*}} 1200 alive
// CHECK-NEXT: tosa.add {{.*}} 1200 alive
// CHECK-NEXT: tosa.clz {{.*}} 800 alive
func.func @main(%x: tensor<100xi32>) -> (tensor<10x10xi32>, tensor<10x10xi32>) {
  %shape = tosa.const_shape {values = dense<10> : tensor<2xindex>} : () -> !tosa.shape<2>
  %a = tosa.abs %x : (tensor<100xi32>) -> tensor<100xi32>
  %b = tosa.reshape %a, %shape : (tensor<100xi32>, !tosa.shape<2>) -> tensor<10x10xi32>
  %c = tosa.clz %b : (tensor<10x10xi32>) -> tensor<10x10xi32>
  %d = tosa.bitwise_not %c : (tensor<10x10xi32>) -> tensor<10x10xi32>
  %e = tosa.add %b, %d : (tensor<10x10xi32>, tensor<10x10xi32>) -> tensor<10x10xi32>
  %f = tosa.clz %e : (tensor<10x10xi32>) -> tensor<10x10xi32>
  return %e, %f : tensor<10x10xi32>, tensor<10x10xi32>
}
