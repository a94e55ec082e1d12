// RUN: tosa-compile-opt %s --split-input-file --tosac-bufferize=name=kws | FileCheck %s

// A result is computed in the caller's buffer, also behind a reshape.
// CHECK-LABEL: func.func @kws_run(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr,
// CHECK-SAME:      %[[OUT:[^:]*]]: !llvm.ptr)
// CHECK-NOT:     memref.alloc
// CHECK:         %[[VIEW:.*]] = builtin.unrealized_conversion_cast %[[OUT]] : !llvm.ptr to memref<2x3xf32>
// CHECK:         linalg.abs ins(%{{.*}}) outs(%[[VIEW]] :
// CHECK-NEXT:    return
func.func @main(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %empty = tensor.empty() : tensor<2x3xf32>
  %abs = linalg.abs ins(%x : tensor<2x3xf32>) outs(%empty : tensor<2x3xf32>) -> tensor<2x3xf32>
  %flat = tensor.collapse_shape %abs [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  return %flat : tensor<6xf32>
}

// -----

// Constants are flat, aligned bytes in their storage layout. An unused one is dropped.
// CHECK-LABEL: func.func @kws_run
// CHECK:       constant @constant.0(dense<[-8, 7]> : tensor<2xi8>) {{.*}}alignment = 64
// CHECK-NEXT:  constant @constant.1(dense<[-2, -1, -1, -1, -1, -1, -1, -1]> : tensor<8xi8>)
// CHECK-NEXT:  constant @constant.2(dense<[1, 0, 1]> : tensor<3xi8>)
// CHECK-NEXT:  constant @constant.3(dense<[0, 60, 0, 60]> : tensor<4xi8>)
// CHECK-NOT:   constant
func.func @main() -> (tensor<2xi4>, tensor<1xi48>, tensor<3xi1>, tensor<2x1xf16>) {
  %a = arith.constant dense<[-8, 7]> : tensor<2xi4>
  %b = arith.constant dense<-2> : tensor<1xi48>
  %c = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %d = arith.constant dense<1.0> : tensor<2x1xf16>
  %unused = arith.constant dense<5> : tensor<9xi8>
  return %a, %b, %c, %d : tensor<2xi4>, tensor<1xi48>, tensor<3xi1>, tensor<2x1xf16>
}

// -----

// A huge splat is not stored.
// CHECK-LABEL: func.func @kws_run
// CHECK:         linalg.fill
// CHECK-NOT:   llvm.mlir.global
func.func @main() -> tensor<100000000xi8> {
  %a = arith.constant dense<3> : tensor<100000000xi8>
  return %a : tensor<100000000xi8>
}

// -----

// Variables take aligned parts at the start of the arena, and init sets them.
// CHECK-LABEL: arena_bytes = 192
// CHECK-LABEL: func.func @kws_init
// CHECK:         llvm.intr.memset
// CHECK:         llvm.mlir.constant(128 : i64)
// CHECK:         llvm.intr.memcpy
ml_program.global private mutable @zeros(dense<0> : tensor<17xi32>) : tensor<17xi32>
ml_program.global private mutable @pair(dense<[1, 2]> : tensor<2xi8>) : tensor<2xi8>
func.func @main() -> tensor<2xi8> {
  %value = ml_program.global_load @pair : tensor<2xi8>
  return %value : tensor<2xi8>
}
