// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect \
// RUN:   --tosac-attach-target=target=cortex-m55 --tosac-codegen=kernels=false

// expected-error @below {{input 1 ('image') has type 'tensor<?x3xi8>', but machine code needs static shapes; pin every input with --input-shape}}
func.func @main(%a: tensor<3xi8>, %b: tensor<?x3xi8> {tosac.name = "image"}) -> tensor<3xi8> {
  return %a : tensor<3xi8>
}

// -----

// expected-error @below {{input 0 has type 'i32', but the C interface passes only tensors}}
func.func @main(%a: i32) {
  return
}

// -----

// expected-error @below {{output 0 has type 'tensor<?xi8>', but machine code needs static shapes}}
func.func @main(%size: tensor<index>) -> tensor<?xi8> {
  %n = tensor.extract %size[] : tensor<index>
  %r = tensor.empty(%n) : tensor<?xi8>
  return %r : tensor<?xi8>
}

// -----

func.func @main(%size: tensor<index>, %x: tensor<i8>) -> tensor<i8> {
  %n = tensor.extract %size[] : tensor<index>
  // expected-error @below {{the size of this tensor depends on the data}}
  %all = tensor.empty(%n) : tensor<?xi8>
  %sum = linalg.reduce { arith.addi } ins(%all : tensor<?xi8>) outs(%x : tensor<i8>) dimensions = [0]
  return %sum : tensor<i8>
}

// -----

func.func @main(%x: tensor<8xi8>, %size: tensor<index>) -> tensor<1xi8> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.extract %size[] : tensor<index>
  %start = tensor.extract_slice %x[0] [%n] [1] : tensor<8xi8> to tensor<?xi8>
  // expected-error @below {{this control flow carries a tensor whose shape is not static}}
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%rest = %start) -> tensor<?xi8> {
    %less = tensor.extract_slice %rest[0] [%i] [1] : tensor<?xi8> to tensor<?xi8>
    scf.yield %less : tensor<?xi8>
  }
  %first = tensor.extract_slice %r[0] [1] [1] : tensor<?xi8> to tensor<1xi8>
  return %first : tensor<1xi8>
}

// -----

// expected-error @below {{function 'elsewhere' needs a body of one block}}
func.func private @elsewhere()
func.func @main() {
  call @elsewhere() : () -> ()
  return
}

// -----

// expected-error @below {{function 'again' calls itself}}
func.func private @again() {
  call @again() : () -> ()
  return
}
func.func @main() {
  call @again() : () -> ()
  return
}

// -----

func.func @main(%x: tensor<i1>) {
  %flag = tensor.extract %x[] : tensor<i1>
  scf.execute_region {
    // expected-error @below {{cannot generate code for 'cf.cond_br'; express the branch with scf.if}}
    cf.cond_br %flag, ^check, ^done
  ^check:
    cf.assert %flag, "checked"
    scf.yield
  ^done:
    scf.yield
  }
  return
}

// -----

// expected-error @below {{variable 'state' has type 'tensor<?xi8>', but machine code needs static shapes}}
ml_program.global private mutable @state : tensor<?xi8>
func.func @main() {
  return
}

// -----

func.func @main() -> tensor<4xi8> {
  // expected-error @below {{this constant has no data}}
  %weights = arith.constant dense_resource<__elided__> : tensor<4xi8>
  return %weights : tensor<4xi8>
}

// -----

func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  // expected-error @below {{custom operator 'unique' uses 'tensor<?xi8>', but machine code needs static shapes}}
  %some = tosa.custom %x {domain_name = "d", operator_name = "unique", implementation_attrs = ""} : (tensor<4xi8>) -> tensor<?xi8>
  %r = tensor.cast %some : tensor<?xi8> to tensor<4xi8>
  return %r : tensor<4xi8>
}

// -----

!big = tensor<400000000xf32>
// expected-error @below {{the model needs an arena of 3200000000 bytes, more than a 32-bit CPU can address}}
func.func @main(%x: !big) -> !big {
  %empty = tensor.empty() : !big
  %a = linalg.abs ins(%x : !big) outs(%empty : !big) -> !big
  %b = linalg.exp ins(%a : !big) outs(%empty : !big) -> !big
  %c = linalg.abs ins(%b : !big) outs(%empty : !big) -> !big
  return %c : !big
}

// -----

func.func @main() {
  // expected-error @below {{cannot generate code for 'vendor.flush' on target 'cortex-m55'}}
  "vendor.flush"() : () -> ()
  return
}

// -----

func.func @main(%x: tensor<4xi8>) -> tensor<4xi8> {
  // expected-error @below {{cannot generate code for 'vendor.sort' on tensors}}
  %r = "vendor.sort"(%x) : (tensor<4xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}
