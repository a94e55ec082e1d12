// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-split-max-pool=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @whole(
// CHECK: kernel = array<i64: 3, 3>{{.*}}stride = array<i64: 3, 3>
// CHECK: kernel = array<i64: 3, 3>{{.*}}-> tensor<1x1x1x4xi8>
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {max_pool2d = {limits = {kernel = {max = 3}}}}}]}>} {
func.func @whole(%x: tensor<1x9x9x4xi8>) -> tensor<1x1x1x4xi8> {
  // expected-remark @below {{fired}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 9, 9>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x9x9x4xi8>) -> tensor<1x1x1x4xi8>
  return %y : tensor<1x1x1x4xi8>
}
}

// -----

module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {max_pool2d = {limits = {kernel = {max = 3}}}}}]}>} {
func.func @padded_floats(%x: tensor<1x5x5x4xf32>) -> tensor<1x3x3x4xf32> {
  // expected-remark @below {{declined: the type of a padded pool is f32}}
  %y = tosa.max_pool2d %x {kernel = array<i64: 5, 5>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>} : (tensor<1x5x5x4xf32>) -> tensor<1x3x3x4xf32>
  return %y : tensor<1x3x3x4xf32>
}
}
