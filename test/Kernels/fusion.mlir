// RUN: tosa-compile-opt %s --split-input-file --tosac-attach-target=target=x86-64-avx2 --tosac-lower --tosac-generate-kernels | FileCheck %s

// Expand, depthwise, project and the residual add are one kernel.
// CHECK-LABEL: func.func @inverted_residual
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "conv i8 1x1 32x32x8>32x32x48 + depthwise i8 3x3 32x32x48>32x32x48 + conv i8 1x1 32x32x48>32x32x8"
// CHECK-NOT: kernel.launch
// CHECK: return
func.func @inverted_residual(%x: tensor<1x32x32x8xi8>) -> tensor<1x32x32x8xi8> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %bias = "tosa.const"() <{values = dense<7> : tensor<1xi32>}> : () -> tensor<1xi32>
  %multiplier = "tosa.const"() <{values = dense<1500000001> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<36> : tensor<1xi8>}> : () -> tensor<1xi8>
  %a_w = "tosa.const"() <{values = dense<2> : tensor<48x1x1x8xi8>}> : () -> tensor<48x1x1x8xi8>
  %a_sum = tosa.conv2d %x, %a_w, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x32x32x8xi8>, tensor<48x1x1x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x32x32x48xi32>
  %a = tosa.rescale %a_sum, %multiplier, %shift, %zero32, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x32x32x48xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x32x32x48xi8>
  %b_w = "tosa.const"() <{values = dense<2> : tensor<3x3x48x1xi8>}> : () -> tensor<3x3x48x1xi8>
  %b_sum = tosa.depthwise_conv2d %a, %b_w, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x32x32x48xi8>, tensor<3x3x48x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x32x32x48xi32>
  %b = tosa.rescale %b_sum, %multiplier, %shift, %zero32, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x32x32x48xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x32x32x48xi8>
  %c_w = "tosa.const"() <{values = dense<2> : tensor<8x1x1x48xi8>}> : () -> tensor<8x1x1x48xi8>
  %c_sum = tosa.conv2d %b, %c_w, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x32x32x48xi8>, tensor<8x1x1x48xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x32x32x8xi32>
  %c = tosa.rescale %c_sum, %multiplier, %shift, %zero32, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x32x32x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x32x32x8xi8>
  %left = tosa.rescale %x, %multiplier, %shift, %zero, %zero32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x32x32x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x32x32x8xi32>
  %right = tosa.rescale %c, %multiplier, %shift, %zero, %zero32 {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x32x32x8xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi32>) -> tensor<1x32x32x8xi32>
  %sum = tosa.add %left, %right : (tensor<1x32x32x8xi32>, tensor<1x32x32x8xi32>) -> tensor<1x32x32x8xi32>
  %y = tosa.rescale %sum, %multiplier, %shift, %zero32, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x32x32x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x32x32x8xi8>
  return %y : tensor<1x32x32x8xi8>
}

// -----

// Rows this short would waste much of each tile, so the layers stay apart.
// CHECK-LABEL: func.func @short_rows
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "depthwise i8 3x3 7x7x48>7x7x48"
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "conv i8 1x1 7x7x48>7x7x8"
// CHECK-NOT: kernel.launch
// CHECK: return
func.func @short_rows(%x: tensor<1x7x7x48xi8>) -> tensor<1x7x7x8xi8> {
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %bias = "tosa.const"() <{values = dense<7> : tensor<1xi32>}> : () -> tensor<1xi32>
  %multiplier = "tosa.const"() <{values = dense<1500000001> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<36> : tensor<1xi8>}> : () -> tensor<1xi8>
  %b_w = "tosa.const"() <{values = dense<2> : tensor<3x3x48x1xi8>}> : () -> tensor<3x3x48x1xi8>
  %b_sum = tosa.depthwise_conv2d %x, %b_w, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x7x7x48xi8>, tensor<3x3x48x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x7x7x48xi32>
  %b = tosa.rescale %b_sum, %multiplier, %shift, %zero32, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x7x7x48xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x7x7x48xi8>
  %c_w = "tosa.const"() <{values = dense<2> : tensor<8x1x1x48xi8>}> : () -> tensor<8x1x1x48xi8>
  %c_sum = tosa.conv2d %b, %c_w, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x7x7x48xi8>, tensor<8x1x1x48xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x7x7x8xi32>
  %c = tosa.rescale %c_sum, %multiplier, %shift, %zero32, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x7x7x8xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x7x7x8xi8>
  return %c : tensor<1x7x7x8xi8>
}

// -----

// A transpose on either side is folded into the layer.
// CHECK-LABEL: func.func @winograd
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "conv f32 3x3 8x8x16>8x8x32 (Winograd)"
// CHECK-NOT: kernel.launch
// CHECK: return
func.func @winograd(%x: tensor<1x16x8x8xf32>) -> tensor<1x32x8x8xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %a = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (tensor<1x16x8x8xf32>) -> tensor<1x8x8x16xf32>
  %b_w = "tosa.const"() <{values = dense<2.0> : tensor<32x3x3x16xf32>}> : () -> tensor<32x3x3x16xf32>
  %b = tosa.conv2d %a, %b_w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x8x8x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x32xf32>
  %y = tosa.transpose %b {perms = array<i32: 0, 3, 1, 2>} : (tensor<1x8x8x32xf32>) -> tensor<1x32x8x8xf32>
  return %y : tensor<1x32x8x8xf32>
}

// -----

// A local error bound rules out Winograd's method.
// CHECK-LABEL: func.func @local_bound
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "conv f32 3x3 8x8x16>8x8x32"
// CHECK-NOT: kernel.launch
// CHECK: return
func.func @local_bound(%x: tensor<1x8x8x16xf32>) -> tensor<1x8x8x32xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y_w = "tosa.const"() <{values = dense<2.0> : tensor<32x3x3x16xf32>}> : () -> tensor<32x3x3x16xf32>
  %y = tosa.conv2d %x, %y_w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x8x8x16xf32>, tensor<32x3x3x16xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x32xf32>
  return %y : tensor<1x8x8x32xf32>
}

// -----

// Both layers write straight into the concatenation.
// CHECK-LABEL: func.func @concat_in_place
// CHECK: %[[HALF:.*]] = kernel.launch {{.*}}"conv f32 1x1 4x4x3>4x4x5"{{.*}} -> tensor<1x4x4x14xf32>
// CHECK-NOT: kernel.launch
// CHECK: %[[WHOLE:.*]] = kernel.launch {{.*}} outs(%[[HALF]] {{.*}}"conv f32 1x1 4x4x3>4x4x9"
// CHECK-NEXT: return %[[WHOLE]]
func.func @concat_in_place(%x: tensor<1x4x4x3xf32>) -> tensor<1x4x4x14xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %bias = "tosa.const"() <{values = dense<1.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %a_w = "tosa.const"() <{values = dense<2.0> : tensor<5x1x1x3xf32>}> : () -> tensor<5x1x1x3xf32>
  %a = tosa.conv2d %x, %a_w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xf32>, tensor<5x1x1x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x5xf32>
  %b_w = "tosa.const"() <{values = dense<2.0> : tensor<9x1x1x3xf32>}> : () -> tensor<9x1x1x3xf32>
  %b = tosa.conv2d %x, %b_w, %bias, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xf32>, tensor<9x1x1x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x9xf32>
  %y = tosa.concat %a, %b {axis = 3 : i32} : (tensor<1x4x4x5xf32>, tensor<1x4x4x9xf32>) -> tensor<1x4x4x14xf32>
  return %y : tensor<1x4x4x14xf32>
}

// -----

// A value that two kernels need is stored; one that only one needs is not.
// CHECK-LABEL: func.func @shared_value
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "map 4x40"
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "reduce 4x40"
// CHECK-NOT: kernel.launch
// CHECK: kernel.launch {{.*}}description = "map 4x40"
// CHECK-NOT: kernel.launch
// CHECK: return
func.func @shared_value(%x: tensor<4x40xf32>) -> tensor<4x40xf32> {
  %a = tosa.abs %x : (tensor<4x40xf32>) -> tensor<4x40xf32>
  %b = tosa.exp %a : (tensor<4x40xf32>) -> tensor<4x40xf32>
  %c = tosa.add %b, %b : (tensor<4x40xf32>, tensor<4x40xf32>) -> tensor<4x40xf32>
  %sum = tosa.reduce_sum %c {axis = 0 : i32} : (tensor<4x40xf32>) -> tensor<1x40xf32>
  %y = tosa.sub %b, %sum : (tensor<4x40xf32>, tensor<1x40xf32>) -> tensor<4x40xf32>
  return %y : tensor<4x40xf32>
}

// -----

// Other types are left to plain loops.
// CHECK-LABEL: func.func @other_types
// CHECK-NOT: kernel.launch
// CHECK: linalg.generic
func.func @other_types(%x: tensor<8xf16>) -> tensor<8xf8E5M2> {
  %y = tosa.cast %x : (tensor<8xf16>) -> tensor<8xf8E5M2>
  return %y : tensor<8xf8E5M2>
}
