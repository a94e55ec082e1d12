// To save memory, a kernel writes over a tensor that nothing reads later. One
// image of 16,384 bytes then serves the depthwise layer and the add.

// RUN: tosa-compile %s --entry=last_use --target=cortex-m55 --config=size --print-kernels --emit=header 2>&1 | FileCheck %s
// CHECK:      map {{.*}} tasks=1{{$}}
// CHECK:      depthwise {{.*}} overwrites
// CHECK:      map {{.*}} overwrites
// CHECK:      #define MODEL_ARENA_BYTES 18{{[0-9][0-9][0-9]$}}

// RUN: tosa-compile %s --entry=later_use --target=cortex-m55 --config=size --print-kernels --emit=header 2>&1 | not grep 'depthwise.*overwrites'
// RUN: tosa-compile %s --entry=last_use --target=cortex-m55 --print-kernels --emit=header 2>&1 | not grep overwrites

!image = tensor<1x32x16x8xf32>
!line = tensor<1x1x16x8xf32>

func.func private @filter(%x: !image) -> !image {
  %weights = "tosa.const"() <{values = dense<0.5> : tensor<3x3x8x1xf32>}> : () -> tensor<3x3x8x1xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.depthwise_conv2d %x, %weights, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (!image, tensor<3x3x8x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> !image
  return %y : !image
}

func.func @last_use(%input: !image) -> (!line, !line, !line) {
  %a = tosa.abs %input : (!image) -> !image
  %most = tosa.reduce_max %a {axis = 1 : i32} : (!image) -> !line
  %y = func.call @filter(%a) : (!image) -> !image
  %least = tosa.reduce_min %y {axis = 1 : i32} : (!image) -> !line
  %z = tosa.add %y, %most : (!image, !line) -> !image
  %first = tosa.reduce_sum %z {axis = 1 : i32} : (!image) -> !line
  %second = tosa.reduce_max %z {axis = 1 : i32} : (!image) -> !line
  return %least, %first, %second : !line, !line, !line
}

func.func @later_use(%input: !image) -> (!image, !line) {
  %a = tosa.abs %input : (!image) -> !image
  %y = func.call @filter(%a) : (!image) -> !image
  %most = tosa.reduce_max %a {axis = 1 : i32} : (!image) -> !line
  return %y, %most : !image, !line
}
