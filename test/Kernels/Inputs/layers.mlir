func.func @main(%x: tensor<1x32x32x16xi8>) -> (tensor<1x32x32x16xi8>, tensor<1x32x32x16xi32>, tensor<1x32x32x1xi8>) {
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %bias = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %dense = "tosa.const"() {values = dense<3> : tensor<16x3x3x16xi8>} : () -> tensor<16x3x3x16xi8>
  %depthwise = "tosa.const"() {values = dense<5> : tensor<3x3x16x1xi8>} : () -> tensor<3x3x16x1xi8>
  %pointwise = "tosa.const"() {values = dense<7> : tensor<16x1x1x16xi8>} : () -> tensor<16x1x1x16xi8>

  %a = tosa.conv2d %x, %dense, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x32x32x16xi8>, tensor<16x3x3x16xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x32x32x16xi32>
  %a8 = tosa.cast %a : (tensor<1x32x32x16xi32>) -> tensor<1x32x32x16xi8>
  %b = tosa.depthwise_conv2d %x, %depthwise, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x32x32x16xi8>, tensor<3x3x16x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x32x32x16xi32>
  %b8 = tosa.cast %b : (tensor<1x32x32x16xi32>) -> tensor<1x32x32x16xi8>
  %c = tosa.conv2d %b8, %pointwise, %bias, %zero, %zero {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x32x32x16xi8>, tensor<16x1x1x16xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x32x32x16xi32>
  %d = tosa.reduce_max %x {axis = 3 : i32} : (tensor<1x32x32x16xi8>) -> tensor<1x32x32x1xi8>
  return %a8, %c, %d : tensor<1x32x32x16xi8>, tensor<1x32x32x16xi32>, tensor<1x32x32x1xi8>
}
