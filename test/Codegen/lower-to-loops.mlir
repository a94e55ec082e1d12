// RUN: tosa-compile-opt %s --tosac-bufferize --tosac-lower-to-loops | FileCheck %s

// Only a buffer that no other argument overlaps is noalias. A dense copy stays for memcpy, and a
// strided one becomes loops.
// CHECK-LABEL: func.func @model_run
// CHECK:         call @loops.0
// CHECK:         memref.copy
// CHECK:         call @loops.1
// CHECK-NOT:     memref.copy
// CHECK-LABEL: func.func private @loops.0(
// CHECK-SAME:      %{{[a-z0-9]*}}: !llvm.ptr, %{{[a-z0-9]*}}: !llvm.ptr, %{{[a-z0-9]*}}: !llvm.ptr {llvm.noalias})
// CHECK:         scf.for
// CHECK:           arith.addf
!half = tensor<4xf32>
func.func @main(%x: tensor<8xf32>) -> (!half, !half, !half) {
  %front = tensor.extract_slice %x[0] [4] [1] : tensor<8xf32> to !half
  %odd = tensor.extract_slice %x[1] [4] [2] : tensor<8xf32> to !half
  %empty = tensor.empty() : !half
  %sum = linalg.add ins(%front, %odd : !half, !half) outs(%empty : !half) -> !half
  return %sum, %front, %odd : !half, !half, !half
}
