// A model with no op at all.

// RUN: tosa-compile %s --target=npu-x --report | FileCheck %s
// RUN: tosa-compile %s --target=npu-x --report=%t.html && grep "No op was a candidate" %t.html
// RUN: tosa-compile %s --target=npu-x --report=%t.json && grep '"ops": \[\]' %t.json

// CHECK: No op was a candidate for an optional rewrite.
// CHECK: 0 cycles
// CHECK-NOT: All ops

func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  return %x : tensor<4xi8>
}
