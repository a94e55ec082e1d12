// What we refuse although the specification allows it is not called invalid.

// RUN: tosa-compile %s --emit=tosa --split-input-file --verify-diagnostics -o /dev/null
// RUN: not tosa-compile %s --emit=tosa --split-input-file 2>&1 | not grep 'invalid TOSA'

// expected-error @+1 {{which is past the limit of 2 GiB for one tensor}}
func.func @main(%x: tensor<4294967296x4294967296x4294967296xi8>) {
  return
}

// -----

// expected-error @+1 {{has a tensor of shape [65536, 65536], which is past the limit}}
func.func @main(%x: tensor<65536x65536xi8>) {
  return
}

// -----

func.func @main(%x: tensor<65536xi8>) {
  %many = tosa.const_shape {values = dense<4611686018427387904> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{which is past the limit of 2 GiB}}
  %0 = tosa.tile %x, %many : (tensor<65536xi8>, !tosa.shape<1>) -> tensor<?xi8>
  return
}

// -----

// expected-error @+1 {{which is past the limit of 32 axes}}
func.func @main(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xi8>) {
  return
}

// -----

func.func @main(%x: tensor<2xf4E2M1FN>) {
  // expected-error @+1 {{has elements of f4E2M1FN, which is not supported}}
  %0 = tosa.identity %x : (tensor<2xf4E2M1FN>) -> tensor<2xf4E2M1FN>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{has a dense_resource whose data is missing or of the wrong size}}
  %0 = "tosa.const"() <{values = dense_resource<__elided__> : tensor<9xf32>}> : () -> tensor<9xf32>
  return
}
