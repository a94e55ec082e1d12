// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics --tosac-verify-import

// expected-error @+1 {{import must leave one public function}}
module {
  func.func @a() { return }
  func.func @b() { return }
}

// -----

// expected-error @+1 {{it is not signless}}
func.func @main(%x: tensor<2xui8>) {
  return
}

// -----

// expected-error @+1 {{tensor encodings are not supported}}
func.func @main(%x: tensor<2xi8, "packed">) {
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{'quant.qcast' is not TOSA}}
  %0 = quant.qcast %x : tensor<2xf32> to tensor<2x!quant.uniform<i8:f32, 0.5>>
  return
}

// -----

func.func @main() {
  // expected-error @+1 {{its rank is not known}}
  %0 = tosa.custom {operator_name = "a", domain_name = "b", implementation_attrs = ""} : () -> tensor<*xi8>
  return
}
