// Unsigned tensors keep their meaning once their types are signless.

// RUN: %python %S/../Lowering/Inputs/run_examples.py %s --config=reference

// GIVEN: uint8([0, 127, 128, 255]), uint8([1, 200, 100, 254])
// GIVES: uint8([3, 127, 128, 200]), uint8([1, 200, 128, 255]), array([False, False, True, True]),
//        uint8([1]), int32(3), int32([0, 25400, 12800, 64770])
!t = tensor<4xui8>
func.func @main(%x: !t, %y: !t) -> (!t, !t, tensor<4xi1>, tensor<1xui8>, tensor<i32>, tensor<4xi32>) {
  %shift = arith.constant dense<0> : tensor<1xi8>
  %0 = tosa.clamp %x {min_val = 3 : ui8, max_val = 200 : ui8} : (!t) -> !t
  %1 = tosa.maximum %x, %y : (!t, !t) -> !t
  %2 = tosa.greater %x, %y : (!t, !t) -> tensor<4xi1>
  %3 = tosa.reduce_min %y {axis = 0 : i32} : (!t) -> tensor<1xui8>
  %4 = tosa.argmax %x {axis = 0 : i32} : (!t) -> tensor<i32>
  %5 = tosa.mul %x, %y, %shift : (!t, !t, tensor<1xi8>) -> tensor<4xi32>
  return %0, %1, %2, %3, %4, %5 : !t, !t, tensor<4xi1>, tensor<1xui8>, tensor<i32>, tensor<4xi32>
}

// -----

// GIVEN: uint8([0, 128, 255]), float32([-5, 200.5, 300]), uint32([1, 2**31, 2**32 - 256])
// GIVES: float32([0, 128, 255]), int16([0, 128, 255]), uint8([0, 200, 255]),
//        float32([1, 2**31, 2**32 - 256])
func.func @main(%x: tensor<3xui8>, %f: tensor<3xf32>, %w: tensor<3xui32>) -> (tensor<3xf32>, tensor<3xi16>, tensor<3xui8>, tensor<3xf32>) {
  %0 = tosa.cast %x : (tensor<3xui8>) -> tensor<3xf32>
  %1 = tosa.cast %x : (tensor<3xui8>) -> tensor<3xi16>
  %2 = tosa.cast %f : (tensor<3xf32>) -> tensor<3xui8>
  %3 = tosa.cast %w : (tensor<3xui32>) -> tensor<3xf32>
  return %0, %1, %2, %3 : tensor<3xf32>, tensor<3xi16>, tensor<3xui8>, tensor<3xf32>
}

// -----

// With a zero point of 130, the values are -130 and 125.
// GIVEN: uint8([[[[0], [255]]]])
// GIVES: int32([[[[130 * 130 + 125 * 125]]]]), uint8([[[[127]]]])
!t = tensor<1x1x2x1xui8>
func.func @main(%x: !t) -> (tensor<1x1x1x1xi32>, tensor<1x1x1x1xui8>) {
  %zp = "tosa.const"() <{values = dense<130> : tensor<1xui8>}> : () -> tensor<1xui8>
  %bias = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.conv2d %x, %x, %bias, %zp, %zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!t, !t, tensor<1xi32>, tensor<1xui8>, tensor<1xui8>) -> tensor<1x1x1x1xi32>
  %1 = tosa.avg_pool2d %x, %zp, %zp {acc_type = i32, kernel = array<i64: 1, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!t, tensor<1xui8>, tensor<1xui8>) -> tensor<1x1x1x1xui8>
  return %0, %1 : tensor<1x1x1x1xi32>, tensor<1x1x1x1xui8>
}

// -----

// Rescales by 2 that the specification has no unsigned form of.
// GIVEN: uint8([0, 140, 255])
// GIVES: int32([-260, 20, 250]), uint8([0, 150, 255])
!t = tensor<3xui8>
func.func @main(%x: !t) -> (tensor<3xi32>, !t) {
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<29> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zp = "tosa.const"() <{values = dense<130> : tensor<1xui8>}> : () -> tensor<1xui8>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.rescale %x, %m, %s, %zp, %zero {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (!t, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xi32>) -> tensor<3xi32>
  %1 = tosa.rescale %x, %m, %s, %zp, %zp {input_unsigned = true, output_unsigned = true, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (!t, tensor<1xi32>, tensor<1xi8>, tensor<1xui8>, tensor<1xui8>) -> !t
  return %0, %1 : tensor<3xi32>, !t
}

// -----

// GIVEN: uint8([200])
// FAILS: 'tosa.table' has no exact form for these unsigned tensors
func.func @main(%x: tensor<1xui8>) -> tensor<1xi8> {
  %table = "tosa.const"() <{values = dense<1> : tensor<256xi8>}> : () -> tensor<256xi8>
  %0 = tosa.table %x, %table : (tensor<1xui8>, tensor<256xi8>) -> tensor<1xi8>
  return %0 : tensor<1xi8>
}

// -----

// Quantised types, per tensor and per channel, are their storage.
// GIVEN: int8([[[[1],[2]]]])
// GIVES: int8([[[[2],[4]]]])
!q = tensor<?x1x2x1x!quant.uniform<i8:f32, 0.5>>
!w = tensor<1x1x1x1x!quant.uniform<i8<-127:127>:f32:0, {0.5}>>
!a = tensor<?x1x2x1x!quant.uniform<i32:f32, 0.25>>
func.func @main(%x: !q) -> !q {
  %w = "tosa.const"() <{values = dense<2> : tensor<1x1x1x1xi8>}> : () -> !w
  %b = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1x!quant.uniform<i32:f32, 0.25>>
  %z = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %z32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %m = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %s = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.conv2d %x, %w, %b, %z, %z {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!q, !w, tensor<1x!quant.uniform<i32:f32, 0.25>>, tensor<1xi8>, tensor<1xi8>) -> !a
  %1 = tosa.rescale %0, %m, %s, %z32, %z {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (!a, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> !q
  return %1 : !q
}
