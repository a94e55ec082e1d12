func.func @main(%x: tensor<64xf16>) -> tensor<64xf32> {
  %y = tosa.cast %x : (tensor<64xf16>) -> tensor<64xf32>
  return %y : tensor<64xf32>
}
