// RUN: tosa-compile-opt %s --split-input-file --tosac-attach-target=target=generic \
// RUN:   --tosac-bufferize --tosac-plan-arena | FileCheck %s

// A chain of three temporaries of 400 bytes needs two buffers, each rounded up to 448.
// CHECK:       arena_bytes = 896
// CHECK-NOT:   memref.alloc
// CHECK-LABEL: func.func @model_arena_bytes
// CHECK-NEXT:    arith.constant 896
!t = tensor<100xf32>
func.func @main(%x: !t) -> !t {
  %empty = tensor.empty() : !t
  %a = linalg.abs ins(%x : !t) outs(%empty : !t) -> !t
  %b = linalg.exp ins(%a : !t) outs(%empty : !t) -> !t
  %c = linalg.log ins(%b : !t) outs(%empty : !t) -> !t
  %d = linalg.abs ins(%c : !t) outs(%empty : !t) -> !t
  return %d : !t
}

// -----

// Sizes 5, 4, 3 and 5 in units of 64 bytes, each alive with its neighbours. Largest first puts
// both fives at 0 and ends at 12, while the peak is 9.
// CHECK: arena_bytes = 576
func.func @main(%x: tensor<80xf32>) -> tensor<80xf32> {
  %zero = arith.constant 0.0 : f32
  %e5 = tensor.empty() : tensor<80xf32>
  %e4 = tensor.empty() : tensor<64xf32>
  %e3 = tensor.empty() : tensor<48xf32>
  %a = linalg.abs ins(%x : tensor<80xf32>) outs(%e5 : tensor<80xf32>) -> tensor<80xf32>
  %a4 = tensor.extract_slice %a[0] [64] [1] : tensor<80xf32> to tensor<64xf32>
  %b = linalg.abs ins(%a4 : tensor<64xf32>) outs(%e4 : tensor<64xf32>) -> tensor<64xf32>
  %b3 = tensor.extract_slice %b[0] [48] [1] : tensor<64xf32> to tensor<48xf32>
  %c = linalg.abs ins(%b3 : tensor<48xf32>) outs(%e3 : tensor<48xf32>) -> tensor<48xf32>
  %d = tensor.pad %c low[0] high[32] {
  ^bb0(%i: index):
    tensor.yield %zero : f32
  } : tensor<48xf32> to tensor<80xf32>
  %r = linalg.abs ins(%d : tensor<80xf32>) outs(%e5 : tensor<80xf32>) -> tensor<80xf32>
  return %r : tensor<80xf32>
}

// -----

// %outer is last used early in the loop, but the next iteration needs it again. So it cannot
// share with %b, and three buffers of 64 bytes are alive at once.
// CHECK: arena_bytes = 192
!t = tensor<16xf32>
func.func @main(%x: !t) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %empty = tensor.empty() : !t
  %outer = linalg.abs ins(%x : !t) outs(%empty : !t) -> !t
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%out = %x) -> !t {
    %a = linalg.exp ins(%outer : !t) outs(%empty : !t) -> !t
    %b = linalg.exp ins(%a : !t) outs(%empty : !t) -> !t
    %next = linalg.add ins(%b, %out : !t, !t) outs(%out : !t) -> !t
    scf.yield %next : !t
  }
  return %r : !t
}
