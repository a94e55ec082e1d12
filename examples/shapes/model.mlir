// Scores the strokes - | \ and / in a 16x16 image. Written by generate.py.
func.func @main(%image: tensor<?x16x16x1xi8>) -> tensor<?x4xi8> {
  %border = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %c_minus128_i8 = "tosa.const"() <{values = dense<[-128]> : tensor<1xi8>}> : () -> tensor<1xi8>
  %slopes_weights = "tosa.const"() <{values = dense<[[[[0], [0], [0]], [[0], [-100], [100]], [[0], [0], [0]]], [[[0], [0], [0]], [[0], [100], [-100]], [[0], [0], [0]]], [[[0], [0], [0]], [[0], [-100], [0]], [[0], [100], [0]]], [[[0], [0], [0]], [[0], [100], [0]], [[0], [-100], [0]]], [[[0], [0], [0]], [[0], [-100], [0]], [[0], [0], [100]]], [[[0], [0], [0]], [[0], [100], [0]], [[0], [0], [-100]]], [[[0], [0], [0]], [[0], [-100], [0]], [[100], [0], [0]]], [[[0], [0], [0]], [[0], [100], [0]], [[-100], [0], [0]]]]> : tensor<8x3x3x1xi8>}> : () -> tensor<8x3x3x1xi8>
  %slopes_bias = "tosa.const"() <{values = dense<[16, 16, 16, 16, 16, 16, 16, 16]> : tensor<8xi32>}> : () -> tensor<8xi32>
  %c0_i8 = "tosa.const"() <{values = dense<[0]> : tensor<1xi8>}> : () -> tensor<1xi8>
  %c1374389535_i32 = "tosa.const"() <{values = dense<[1374389535]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c37_i8 = "tosa.const"() <{values = dense<[37]> : tensor<1xi8>}> : () -> tensor<1xi8>
  %c0_i32 = "tosa.const"() <{values = dense<[0]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %blur_weights = "tosa.const"() <{values = dense<[[[[25], [25], [25], [25], [25], [25], [25], [25]], [[50], [50], [50], [50], [50], [50], [50], [50]], [[25], [25], [25], [25], [25], [25], [25], [25]]], [[[50], [50], [50], [50], [50], [50], [50], [50]], [[100], [100], [100], [100], [100], [100], [100], [100]], [[50], [50], [50], [50], [50], [50], [50], [50]]], [[[25], [25], [25], [25], [25], [25], [25], [25]], [[50], [50], [50], [50], [50], [50], [50], [50]], [[25], [25], [25], [25], [25], [25], [25], [25]]]]> : tensor<3x3x8x1xi8>}> : () -> tensor<3x3x8x1xi8>
  %blur_bias = "tosa.const"() <{values = dense<[16, 16, 16, 16, 16, 16, 16, 16]> : tensor<8xi32>}> : () -> tensor<8xi32>
  %c1832519380_i32 = "tosa.const"() <{values = dense<[1832519380]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c39_i8 = "tosa.const"() <{values = dense<[39]> : tensor<1xi8>}> : () -> tensor<1xi8>
  %swap_weights = "tosa.const"() <{values = dense<[[[[0, 90, 0, 0, 0, 0, 0, 0]]], [[[90, 0, 0, 0, 0, 0, 0, 0]]], [[[0, 0, 0, 90, 0, 0, 0, 0]]], [[[0, 0, 90, 0, 0, 0, 0, 0]]], [[[0, 0, 0, 0, 0, 90, 0, 0]]], [[[0, 0, 0, 0, 90, 0, 0, 0]]], [[[0, 0, 0, 0, 0, 0, 0, 90]]], [[[0, 0, 0, 0, 0, 0, 90, 0]]]]> : tensor<8x1x1x8xi8>}> : () -> tensor<8x1x1x8xi8>
  %swap_bias = "tosa.const"() <{values = dense<[16, 16, 16, 16, 16, 16, 16, 16]> : tensor<8xi32>}> : () -> tensor<8xi32>
  %c1527099483_i32 = "tosa.const"() <{values = dense<[1527099483]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %gain_weights = "tosa.const"() <{values = dense<[[[[120], [120], [120], [120], [120], [120], [120], [120]]]]> : tensor<1x1x8x1xi8>}> : () -> tensor<1x1x8x1xi8>
  %gain_bias = "tosa.const"() <{values = dense<[16, 16, 16, 16, 16, 16, 16, 16]> : tensor<8xi32>}> : () -> tensor<8xi32>
  %c1145324612_i32 = "tosa.const"() <{values = dense<[1145324612]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c1073741824_i32 = "tosa.const"() <{values = dense<[1073741824]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c20_i8 = "tosa.const"() <{values = dense<[20]> : tensor<1xi8>}> : () -> tensor<1xi8>
  %c1999112051_i32 = "tosa.const"() <{values = dense<[1999112051]> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c41_i8 = "tosa.const"() <{values = dense<[41]> : tensor<1xi8>}> : () -> tensor<1xi8>
  %votes_weights = "tosa.const"() <{values = dense<[[[[-90, -90, 30, 30, 30, 30, 30, 30]]], [[[30, 30, -90, -90, 30, 30, 30, 30]]], [[[30, 30, 30, 30, -90, -90, 30, 30]]], [[[30, 30, 30, 30, 30, 30, -90, -90]]]]> : tensor<4x1x1x8xi8>}> : () -> tensor<4x1x1x8xi8>
  %votes_bias = "tosa.const"() <{values = dense<[16, 16, 16, 16]> : tensor<4xi32>}> : () -> tensor<4xi32>
  %c38_i8 = "tosa.const"() <{values = dense<[38]> : tensor<1xi8>}> : () -> tensor<1xi8>
  %rows = tosa.const_shape {values = dense<[-1, 4]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %padded = tosa.pad %image, %border, %c_minus128_i8 : (tensor<?x16x16x1xi8>, !tosa.shape<8>, tensor<1xi8>) -> tensor<?x18x18x1xi8>
  %slopes_sums = tosa.conv2d %padded, %slopes_weights, %slopes_bias, %c_minus128_i8, %c0_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x18x18x1xi8>, tensor<8x3x3x1xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x16x16x8xi32>
  %slopes = tosa.rescale %slopes_sums, %c1374389535_i32, %c37_i8, %c0_i32, %c_minus128_i8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x16x16x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x16x16x8xi8>
  %limited = tosa.clamp %slopes {max_val = 100 : i8, min_val = -128 : i8} : (tensor<?x16x16x8xi8>) -> tensor<?x16x16x8xi8>
  %blur_sums = tosa.depthwise_conv2d %limited, %blur_weights, %blur_bias, %c_minus128_i8, %c0_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 1, 0, 1>, stride = array<i64: 2, 2>} : (tensor<?x16x16x8xi8>, tensor<3x3x8x1xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x8x8x8xi32>
  %blur = tosa.rescale %blur_sums, %c1832519380_i32, %c39_i8, %c0_i32, %c_minus128_i8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x8x8x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x8x8x8xi8>
  %swap_sums = tosa.conv2d %blur, %swap_weights, %swap_bias, %c_minus128_i8, %c0_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x8x8x8xi8>, tensor<8x1x1x8xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x8x8x8xi32>
  %swap = tosa.rescale %swap_sums, %c1527099483_i32, %c37_i8, %c0_i32, %c_minus128_i8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x8x8x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x8x8x8xi8>
  %gain_sums = tosa.depthwise_conv2d %swap, %gain_weights, %gain_bias, %c_minus128_i8, %c0_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x8x8x8xi8>, tensor<1x1x8x1xi8>, tensor<8xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x8x8x8xi32>
  %gain = tosa.rescale %gain_sums, %c1145324612_i32, %c37_i8, %c0_i32, %c_minus128_i8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x8x8x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x8x8x8xi8>
  %blur_wide = tosa.rescale %blur, %c1073741824_i32, %c20_i8, %c_minus128_i8, %c0_i32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x8x8x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<?x8x8x8xi32>
  %gain_wide = tosa.rescale %gain, %c1073741824_i32, %c20_i8, %c_minus128_i8, %c0_i32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x8x8x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<?x8x8x8xi32>
  %sum = tosa.add %blur_wide, %gain_wide : (tensor<?x8x8x8xi32>, tensor<?x8x8x8xi32>) -> tensor<?x8x8x8xi32>
  %change = tosa.rescale %sum, %c1999112051_i32, %c41_i8, %c0_i32, %c_minus128_i8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x8x8x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x8x8x8xi8>
  %peaks = tosa.max_pool2d %change {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<?x8x8x8xi8>) -> tensor<?x4x4x8xi8>
  %mean = tosa.avg_pool2d %peaks, %c_minus128_i8, %c_minus128_i8 {acc_type = i32, kernel = array<i64: 4, 4>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 4, 4>} : (tensor<?x4x4x8xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x1x1x8xi8>
  %votes_sums = tosa.conv2d %mean, %votes_weights, %votes_bias, %c_minus128_i8, %c0_i8 {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<?x1x1x8xi8>, tensor<4x1x1x8xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x1x1x4xi32>
  %votes = tosa.rescale %votes_sums, %c1832519380_i32, %c38_i8, %c0_i32, %c0_i8 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true} : (tensor<?x1x1x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<?x1x1x4xi8>
  %scores = tosa.reshape %votes, %rows : (tensor<?x1x1x4xi8>, !tosa.shape<2>) -> tensor<?x4xi8>
  return %scores : tensor<?x4xi8>
}
