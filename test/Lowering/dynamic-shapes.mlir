// Sizes that are not pinned stay open in the Linalg, and one build of it is right at each size.

// RUN: %python %S/Inputs/run_dynamic.py %s %cc

// SIZES: 1x5x7x2 3x3x3x2 3x3x2x2
// SIZES: 3x9x3x2 3x3x3x2 3x3x2x2
!image = tensor<?x?x?x2xi8>
!sums = tensor<?x?x?x?xi32>
!zp = tensor<1xi8>
func.func @main(%x: !image, %w: tensor<3x3x3x2xi8>, %d: tensor<3x3x2x2xi8>)
    -> (!sums, !sums, !sums, !image, !image, tensor<?x?x?x2xi32>, !image, tensor<?x?x2xi32>) {
  %zp = "tosa.const"() <{values = dense<-7> : !zp}> : () -> !zp
  %bias = "tosa.const"() <{values = dense<100> : tensor<1xi32>}> : () -> tensor<1xi32>
  %conv = tosa.conv2d %x, %w, %bias, %zp, %zp {acc_type = i32, pad = array<i64: 1, 1, 2, 2>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 2>} : (!image, tensor<3x3x3x2xi8>, tensor<1xi32>, !zp, !zp) -> !sums
  %depthwise = tosa.depthwise_conv2d %x, %d, %bias, %zp, %zp {acc_type = i32, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>} : (!image, tensor<3x3x2x2xi8>, tensor<1xi32>, !zp, !zp) -> !sums
  %transposed = tosa.transpose_conv2d %x, %w, %bias, %zp, %zp {acc_type = i32, out_pad = array<i64: -1, 1, 2, 0>, stride = array<i64: 2, 4>} : (!image, tensor<3x3x3x2xi8>, tensor<1xi32>, !zp, !zp) -> !sums
  %average = tosa.avg_pool2d %x, %zp, %zp {acc_type = i32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 1, 2, 0>, stride = array<i64: 2, 1>} : (!image, !zp, !zp) -> !image
  %largest = tosa.max_pool2d %x {kernel = array<i64: 3, 2>, pad = array<i64: 1, 1, 0, 1>, stride = array<i64: 2, 2>} : (!image) -> !image
  %scale = tosa.const_shape {values = dense<[4, 2, 6, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-1, -2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %resized = tosa.resize %x, %scale, %offset, %border {mode = BILINEAR} : (!image, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x?x?x2xi32>
  %multiplier = "tosa.const"() <{values = dense<[1234567890, 1073741824]> : tensor<2xi32>}> : () -> tensor<2xi32>
  %shift = "tosa.const"() <{values = dense<[31, 33]> : tensor<2xi8>}> : () -> tensor<2xi8>
  %rescaled = tosa.rescale %x, %multiplier, %shift, %zp, %zp {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false} : (!image, tensor<2xi32>, tensor<2xi8>, !zp, !zp) -> !image
  %position = tosa.argmax %x {axis = 1 : i32} : (!image) -> tensor<?x?x2xi32>
  return %conv, %depthwise, %transposed, %average, %largest, %resized, %rescaled, %position
      : !sums, !sums, !sums, !image, !image, tensor<?x?x?x2xi32>, !image, tensor<?x?x2xi32>
}

// -----

// An open size may turn out to be 1, and then it broadcasts.
// SIZES: 2x4x8 2x4x8 2x3
// SIZES: 3x2x4 1x2x1 3x2
!t = tensor<?x?x?xf32>
func.func @main(%x: !t, %y: !t, %rows: tensor<?x?xi32>)
    -> (!t, !t, tensor<?x1x?xf32>, !t, !t, !t, !t, !t, !t, !t) {
  %sum = tosa.add %y, %x : (!t, !t) -> !t
  %larger = tosa.maximum %y, %x : (!t, !t) -> !t
  %total = tosa.reduce_sum %x {axis = 1 : i32} : (!t) -> tensor<?x1x?xf32>
  %turned = tosa.transpose %x {perms = array<i32: 0, 2, 1>} : (!t) -> !t
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %product = tosa.matmul %x, %turned, %zp, %zp : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t
  %reversed = tosa.reverse %x {axis = 2 : i32} : (!t) -> !t
  %joined = tosa.concat %x, %reversed {axis = 1 : i32} : (!t, !t) -> !t
  %picked = tosa.gather %reversed, %rows : (!t, tensor<?x?xi32>) -> !t
  %placed = tosa.scatter %joined, %rows, %picked : (!t, tensor<?x?xi32>, !t) -> !t
  %real, %imaginary = tosa.rfft2d %x : (!t) -> (!t, !t)
  %back:2 = tosa.fft2d %x, %reversed {inverse = true} : (!t, !t) -> (!t, !t)
  return %sum, %larger, %total, %product, %picked, %placed, %real, %imaginary, %back#0, %back#1
      : !t, !t, tensor<?x1x?xf32>, !t, !t, !t, !t, !t, !t, !t
}

// -----

// The shape ops, and -1 for a size.
// SIZES: 5x6
// SIZES: 9x4
!t = tensor<?x?xf32>
!s1 = !tosa.shape<1>
!s2 = !tosa.shape<2>
func.func @main(%x: !t) -> (!t, !t, !t, !t, tensor<?x2xf32>, !t, !t) {
  %h = tosa.dim %x {axis = 0 : i32} : (!t) -> !s1
  %w = tosa.dim %x {axis = 1 : i32} : (!t) -> !s1
  %size = tosa.concat_shape %h, %w : (!s1, !s1) -> !s2
  %swapped = tosa.concat_shape %w, %h : (!s1, !s1) -> !s2
  %reshaped = tosa.reshape %x, %swapped : (!t, !s2) -> !t

  %four = tosa.const_shape {values = dense<4> : tensor<2xindex>} : () -> !s2
  %start = tosa.div_floor_shape %size, %four : (!s2, !s2) -> !s2
  %rest = tosa.sub_shape %size, %start : (!s2, !s2) -> !s2
  %kept = tosa.min_shape %rest, %four : (!s2, !s2) -> !s2
  %sliced = tosa.slice %x, %start, %kept : (!t, !s2, !s2) -> !t

  %counts = tosa.div_ceil_shape %size, %four : (!s2, !s2) -> !s2
  %tiled = tosa.tile %x, %counts : (!t, !s2) -> !t

  %up = tosa.log2_ceil_shape %h : (!s1) -> !s1
  %down = tosa.log2_floor_shape %w : (!s1) -> !s1
  %power = tosa.exp2_shape %down : (!s1) -> !s1
  %modulus = tosa.mod_shape %h, %w : (!s1, !s1) -> !s1
  %most = tosa.max_shape %modulus, %down : (!s1, !s1) -> !s1
  %one = "tosa.const"() <{values = dense<1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %second = tosa.slice_shape %counts, %one, %one : (!s2, tensor<1xi32>, tensor<1xi32>) -> !s1
  %product = tosa.mul_shape %second, %up : (!s1, !s1) -> !s1
  %added = tosa.add_shape %product, %down : (!s1, !s1) -> !s1
  %first = tosa.concat_shape %power, %most : (!s1, !s1) -> !s2
  %many = tosa.tile %x, %first : (!t, !s2) -> !t
  %last = tosa.concat_shape %added, %up : (!s1, !s1) -> !s2
  %part = tosa.slice %many, %start, %last : (!t, !s2, !s2) -> !t
  %padding = tosa.const_shape {values = dense<[1, 0, 2, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %nine = "tosa.const"() <{values = dense<9.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %padded = tosa.pad %part, %padding, %nine : (!t, !tosa.shape<4>, tensor<1xf32>) -> !t

  %open = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !s2
  %pairs = tosa.reshape %x, %open : (!t, !s2) -> tensor<?x2xf32>
  %corner = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !s2
  %tail = tosa.slice %x, %corner, %open : (!t, !s2, !s2) -> !t
  return %reshaped, %sliced, %tiled, %padded, %pairs, %tail, %many : !t, !t, !t, !t, tensor<?x2xf32>, !t, !t
}
