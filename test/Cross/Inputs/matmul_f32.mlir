func.func @main(%a: tensor<1x12x32xf32>, %b: tensor<1x32x64xf32>) -> tensor<1x12x64xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %c = tosa.matmul %a, %b, %zero, %zero : (tensor<1x12x32xf32>, tensor<1x32x64xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x12x64xf32>
  return %c : tensor<1x12x64xf32>
}
