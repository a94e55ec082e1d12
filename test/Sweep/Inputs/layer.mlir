// 8 x 8 x 16 sums of 32 products each: 32,768 in all.
func.func @main(%x: tensor<1x16x16x8xi8>) -> tensor<1x8x8x16xi32> {
  %weights = "tosa.const"() <{values = dense<3> : tensor<16x2x2x8xi8>}> : () -> tensor<16x2x2x8xi8>
  %bias = "tosa.const"() <{values = dense<1> : tensor<16xi32>}> : () -> tensor<16xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.conv2d %x, %weights, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x16x16x8xi8>, tensor<16x2x2x8xi8>, tensor<16xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x8x8x16xi32>
  return %y : tensor<1x8x8x16xi32>
}
