// ERROR_IF conditions, most of which MLIR's own verifier lets through.

// RUN: tosa-compile %s --emit=tosa --split-input-file --verify-diagnostics -o /dev/null

func.func @main(%x: tensor<1x4x4x3xf32>, %w: tensor<2x1x1x4xf32>, %b: tensor<2xf32>, %z: tensor<1xf32>) {
  // expected-error @+1 {{invalid TOSA: 'tosa.conv2d' has operands that disagree on the channels of input and weight: 3 and 4}}
  %0 = tosa.conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xf32>, tensor<2x1x1x4xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x2xf32>
  return
}

// -----

func.func @main(%x: tensor<1x4x4x3xf32>, %w: tensor<1x1x3x2xf32>, %b: tensor<3xf32>, %z: tensor<1xf32>) {
  // expected-error @+1 {{the output channels of weight and bias: 6 and 3}}
  %0 = tosa.depthwise_conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x3xf32>, tensor<1x1x3x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x?xf32>
  return
}

// -----

func.func @main(%x: tensor<1x2x2x1xf32>, %w: tensor<1x2x2x1xf32>, %z: tensor<1xf32>) {
  // expected-error @+1 {{has out_pad [-2, 0, 0, 0], which cuts off a whole kernel of 2}}
  %0 = tosa.transpose_conv2d %x, %w, %z, %z, %z {acc_type = f32, out_pad = array<i64: -2, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x2x2x1xf32>, tensor<1x2x2x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x4x1xf32>
  return
}

// -----

func.func @main(%x: tensor<1x4x4x1xi8>) {
  // With no constant of TOSA 1.0, this could be a model of MLIR 19, which is upgraded.
  %c = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @+1 {{has a stride of 2 on axis 1, which does not divide the padded input's 4 less the window's 3}}
  %0 = tosa.max_pool2d %x {kernel = array<i64: 3, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>} : (tensor<1x4x4x1xi8>) -> tensor<1x1x2x1xi8>
  return
}

// -----

func.func @main(%x: tensor<1x4x4x1xi8>) {
  // expected-error @+1 {{has stride [0, 1], but each must be an i32 of at least 1}}
  %0 = tosa.max_pool2d %x {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 0, 1>} : (tensor<1x4x4x1xi8>) -> tensor<1x4x4x1xi8>
  return
}

// -----

func.func @main(%x: tensor<1x4x4x1xi8>) {
  // expected-error @+1 {{has pad [2, 0, 0, 0], which must be smaller than its kernel [2, 2]}}
  %0 = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 2, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xi8>) -> tensor<1x5x3x1xi8>
  return
}

// -----

func.func @main(%x: tensor<1x2x2x1xi8>) {
  // expected-error @+1 {{has a window of 3 on axis 1, where the padded input has only 2}}
  %0 = tosa.max_pool2d %x {kernel = array<i64: 3, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x2x2x1xi8>) -> tensor<1x?x2x1xi8>
  return
}

// -----

func.func @main(%a: tensor<1x2x3xi16>, %b: tensor<1x3x2xi16>) {
  %z = "tosa.const"() <{values = dense<1> : tensor<1xi16>}> : () -> tensor<1xi16>
  // expected-error @+1 {{needs a_zp to be 0, since its type is not i8}}
  %0 = tosa.matmul %a, %b, %z, %z : (tensor<1x2x3xi16>, tensor<1x3x2xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<1x2x2xi48>
  return
}

// -----

func.func @main(%x: tensor<1x4x6xf32>) {
  // expected-error @+1 {{needs a height and width that are powers of two, not 6}}
  %0:2 = tosa.rfft2d %x : (tensor<1x4x6xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
  return
}

// -----

// The mistake is named, and not the size of the tensor that follows from it.
func.func @main(%x: tensor<1x10x10x64xf32>) {
  %scale = tosa.const_shape {values = dense<[2000, 1, 2000, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{invalid TOSA: 'tosa.resize' resizes 10 to 18001, but both must be below 16384}}
  %0 = tosa.resize %x, %scale, %none, %none {mode = BILINEAR} : (tensor<1x10x10x64xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x18001x18001x64xf32>
  return
}

// -----

func.func @main(%x: tensor<1x2x2x1xi8>) {
  %scale = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{must widen integers in BILINEAR mode, and only then}}
  %0 = tosa.resize %x, %scale, %none, %none {mode = BILINEAR} : (tensor<1x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2x2x1xi8>
  return
}

// -----

func.func @main(%a: tensor<2x3xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{cannot broadcast shapes [2, 3] and [2, 2]}}
  %0 = tosa.add %a, %b : (tensor<2x3xf32>, tensor<2x2xf32>) -> tensor<2x3xf32>
  return
}

// -----

// A vague type in between does not hide the mismatch.
func.func @main(%a: tensor<3xf32>) {
  %0 = tosa.abs %a : (tensor<3xf32>) -> tensor<?xf32>
  // expected-error @+1 {{invalid TOSA: 'tosa.abs' gives shape [3], but declares [4]}}
  %1 = tosa.abs %0 : (tensor<?xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @main(%x: tensor<2xi32>) {
  // expected-error @+1 {{invalid TOSA: 'tosa.exp' has no form that takes (i32) and gives (i32)}}
  %0 = tosa.exp %x : (tensor<2xi32>) -> tensor<2xi32>
  return
}

// -----

func.func @main(%x: tensor<2xf32>) {
  // expected-error @+1 {{needs min_val <= max_val and no NaN}}
  %0 = tosa.clamp %x {min_val = 0x7FC00000 : f32, max_val = 1.0 : f32} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%x: tensor<2xi8>) {
  %shift = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-error @+1 {{has a shift of 1, but only i32 operands may shift}}
  %0 = tosa.mul %x, %x, %shift : (tensor<2xi8>, tensor<2xi8>, tensor<1xi8>) -> tensor<2xi32>
  return
}

// -----

func.func @main(%x: tensor<2xi8>, %table: tensor<255xi8>) {
  // expected-error @+1 {{needs a table of 256 entries, not 255}}
  %0 = tosa.table %x, %table : (tensor<2xi8>, tensor<255xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @main(%x: tensor<2xi8>, %m: tensor<1xi32>, %s: tensor<1xi8>) {
  // expected-error @+1 {{has both input_unsigned and output_unsigned}}
  %0 = tosa.rescale %x, %m, %s, %s, %s {input_unsigned = true, output_unsigned = true, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @main(%x: tensor<2xi8>, %m: tensor<1xi16>, %s: tensor<1xi8>) {
  // expected-error @+1 {{needs scale32 for DOUBLE_ROUND}}
  %0 = tosa.rescale %x, %m, %s, %s, %s {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = false} : (tensor<2xi8>, tensor<1xi16>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @main(%x: tensor<2xi8>) {
  // expected-error @+1 {{has axis 7, which a tensor of rank 1 lacks}}
  %0 = tosa.concat %x, %x {axis = 7 : i32} : (tensor<2xi8>, tensor<2xi8>) -> tensor<4xi8>
  return
}

// -----

// Upstream's inference divides by the zero.
func.func @main(%x: tensor<6xi8>) {
  %shape = tosa.const_shape {values = dense<[0, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{needs positive extents, but has the shape [0, -1]}}
  %0 = tosa.reshape %x, %shape : (tensor<6xi8>, !tosa.shape<2>) -> tensor<?x?xi8>
  return
}

// -----

func.func @main(%x: tensor<6xi8>) {
  %four = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{runs past the end of [6] with start [4] and size [4]}}
  %0 = tosa.slice %x, %four, %four : (tensor<6xi8>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<4xi8>
  return
}

// -----

func.func @main(%x: tensor<6xi8>, %fill: tensor<1xi8>) {
  %padding = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  // expected-error @+1 {{has negative padding [-1, 0]}}
  %0 = tosa.pad %x, %padding, %fill : (tensor<6xi8>, !tosa.shape<2>, tensor<1xi8>) -> tensor<5xi8>
  return
}

// -----

func.func @main(%x: tensor<2x2xi8>) {
  // expected-error @+1 {{has perms [1, 1], which is no permutation of 2 axes}}
  %0 = tosa.transpose %x {perms = array<i32: 1, 1>} : (tensor<2x2xi8>) -> tensor<2x2xi8>
  return
}

// -----

func.func @main() {
  %zero = tosa.const_shape {values = dense<0> : tensor<1xindex>} : () -> !tosa.shape<1>
  // expected-error @+1 {{'tosa.mod_shape' has no result for 0 and 0}}
  %0 = tosa.mod_shape %zero, %zero : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  return
}

// -----

func.func @main(%c: tensor<2xi1>) {
  // expected-error @+1 {{needs a condition of one i1, not tensor<2xi1>}}
  "tosa.cond_if"(%c) ({ "tosa.yield"() : () -> () }, { "tosa.yield"() : () -> () }) : (tensor<2xi1>) -> ()
  return
}

// -----

tosa.variable @state : tensor<2xi8>
func.func @main(%x: tensor<3xi8>) {
  // expected-error @+1 {{writes shape [3] to a variable of shape [2]}}
  tosa.variable_write @state, %x : tensor<3xi8>
  return
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{invalid TOSA: 'tosa.add' has 1 operands, but takes 2}}
  %0 = "tosa.add"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{invalid TOSA: 'tosa.reverse' op requires attribute 'axis'}}
  %0 = "tosa.reverse"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  return
}
