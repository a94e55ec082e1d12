// RUN: rm -rf %t && mkdir %t && cd %t
// DEFINE: %{tile-x} = %root/examples/tile-x/tile-x.json

// A tile of one pixel and one channel has 1,152 bytes each of input and weights, 12 of other
// constants, and 4 of output.
// RUN: sed s/131072/2319/ %{tile-x} > small.json
// RUN: tosa-compile %s --target=small.json --report | FileCheck %s --check-prefix=SMALL
// SMALL-NOT: Tiles
// SMALL: engine: its smallest tile is 2320 bytes, must be at most 2319 (/memories/0/bytes)

// RUN: sed s/131072/2320/ %{tile-x} > least.json
// RUN: tosa-compile %s --target=least.json --report -o least.o | FileCheck %s --check-prefix=LEAST
// LEAST: scratchpad holds 2.3 KiB of 2.3 KiB
// LEAST: Tiles, estimated
// LEAST: 0 tosa.conv2d 1x24x24x40xi32 1x1x1 23,040 2.3 KiB {{.*}} single-buffered

// The code for those tiles is a loop.
// RUN: llvm-objdump -r least.o | grep -c engine_run | FileCheck %s --check-prefix=CALLS
// CALLS: {{^1$}}

// RUN: tosa-compile %s --target=least.json --report=least.html
// RUN: FileCheck %s --check-prefix=HTML < least.html
// RUN: test $(wc -c < least.html) -lt 50000
// HTML: <h2 id='timeline'>
// HTML: <title>0 tosa.conv2d: 23,040 of 1x1x1, {{.*}} cycles</title>{{.*}}<rect

// A tile, and what is left after the last whole one, keep to the rule's limits.
// RUN: sed -e s/131072/16000/ -e 's/"stride": {/"output_channels": {"multiple_of": 4, "min": 8}, &/' \
// RUN:   -e 's/"stride": {/"output_w": {"multiple_of": 3}, &/' %{tile-x} > limited.json
// RUN: tosa-compile %s --target=limited.json --report=report.json
// RUN: %python -c "import json; print(json.load(open('report.json'))['tiles'][0]['tile'])" \
// RUN:   | FileCheck %s --check-prefix=LIMITED
// LIMITED: [{{[0-9]+}}, {{3|6|9|12|24}}, 8]

// Tiles of rows or columns would have padding on only some sides.
// RUN: sed 's/"below": "kernel"/"equals": "pad"/' %{tile-x} > even.json
// RUN: tosa-compile %s --target=even.json --report | FileCheck %s --check-prefix=EVEN
// EVEN: Tiles, estimated
// EVEN: 0 tosa.conv2d 1x24x24x40xi32 24x24x{{[0-9]+}}

func.func @main(%image: tensor<1x24x24x128xi8>) -> tensor<1x24x24x40xi8> {
  %weights = "tosa.const"() <{values = dense<3> : tensor<40x3x3x128xi8>}> : () -> tensor<40x3x3x128xi8>
  %bias = "tosa.const"() <{values = dense<5> : tensor<40xi32>}> : () -> tensor<40xi32>
  %zero = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %zero32 = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %multiplier = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<40> : tensor<1xi8>}> : () -> tensor<1xi8>
  %sums = tosa.conv2d %image, %weights, %bias, %zero, %zero {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x24x24x128xi8>, tensor<40x3x3x128xi8>, tensor<40xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x24x24x40xi32>
  %result = tosa.rescale %sums, %multiplier, %shift, %zero32, %zero {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<1x24x24x40xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x24x24x40xi8>
  return %result : tensor<1x24x24x40xi8>
}
