func.func @main(%x: tensor<1x8x8x16xi8>) -> tensor<1x8x8x32xi8> {
  %weight = "tosa.const"() <{values = dense<1> : tensor<32x3x3x16xi8>}> : () -> tensor<32x3x3x16xi8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<32xi32>}> : () -> tensor<32xi32>
  %zero8 = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %multiplier = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<36> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sum = tosa.conv2d %x, %weight, %bias, %zero8, %zero8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x8x8x16xi8>, tensor<32x3x3x16xi8>, tensor<32xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8x32xi32>
  %narrow = tosa.rescale %sum, %multiplier, %shift, %zero32, %zero8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x8x8x32xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x8x8x32xi8>
  %relu = tosa.clamp %narrow {max_val = 127 : i8, min_val = 0 : i8} : (tensor<1x8x8x32xi8>) -> tensor<1x8x8x32xi8>
  return %relu : tensor<1x8x8x32xi8>
}
