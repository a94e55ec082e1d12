// A shape that the model cannot take is the caller's fault, not the model's.

// RUN: not tosa-compile %s --entry=pairs --input-shape=3x3 2>&1 | FileCheck %s --check-prefix=ODD
// ODD: input-shapes.mlir:{{[0-9]+}}:8: error: 'tosa.reshape' cannot give the 9 elements of [3, 3] the shape [-1, 2], when the input shapes are 3x3

// RUN: not tosa-compile %s --entry=pairs --input-shape=2x4 2>&1 | FileCheck %s --check-prefix=FIXED
// FIXED: error: input 0 cannot take the shape '2x4': the model declares {{.*}}tensor<?x3xi8>

// RUN: not tosa-compile %s --entry=pairs --input-shape=2000000000x3 2>&1 | FileCheck %s --check-prefix=HUGE
// HUGE: error: input 0 cannot take the shape '2000000000x3': it is past the limit of 2 GiB

// RUN: not tosa-compile %s --entry=pairs --input-shape=2x3 --input-shape=1 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: 2 input shapes were given, but the model has 1 inputs

// RUN: not tosa-compile %s --entry=unranked 2>&1 | FileCheck %s --check-prefix=RANK
// RANK: error: input 0 is {{.*}}: its rank is not known; give its shape with --input-shape

// RUN: not tosa-compile %s --entry=pair 2>&1 | FileCheck %s --check-prefix=ENTRY
// ENTRY: error: the model has no function 'pair'; give --entry one of 'pairs', 'unranked'

func.func @pairs(%x: tensor<?x3xi8>) -> tensor<?x2xi8> {
  %shape = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.reshape %x, %shape : (tensor<?x3xi8>, !tosa.shape<2>) -> tensor<?x2xi8>
  return %0 : tensor<?x2xi8>
}

func.func @unranked(%x: tensor<*xi8>) -> tensor<*xi8> {
  return %x : tensor<*xi8>
}
