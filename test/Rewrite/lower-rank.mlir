// RUN: tosa-compile-opt %s --split-input-file --verify-diagnostics \
// RUN:   --tosac-lower-rank=policy=always --tosac-remark-decisions | FileCheck %s

// CHECK-LABEL: func @broadcast(
// CHECK: tosa.add{{.*}}(tensor<6x4x5x6xi32>, tensor<1x4x5x6xi32>)
module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {add = {limits = {rank = {max = 4}}}}}]}>} {
func.func @broadcast(%a: tensor<2x3x4x5x6xi32>, %b: tensor<1x1x4x5x6xi32>) -> tensor<2x3x4x5x6xi32> {
  // expected-remark @below {{fired}}
  %y = tosa.add %a, %b : (tensor<2x3x4x5x6xi32>, tensor<1x1x4x5x6xi32>) -> tensor<2x3x4x5x6xi32>
  return %y : tensor<2x3x4x5x6xi32>
}
}

// -----

module attributes {tosac.profile = #tosac.profile<{schema = 1, name = "chip", units = [{name = "unit",
    ops = {add = {limits = {rank = {max = 4}}}}}]}>} {
func.func @alternating(%a: tensor<2x3x4x5x6xi32>, %b: tensor<2x1x4x1x6xi32>) -> tensor<2x3x4x5x6xi32> {
  // expected-remark @below {{declined: merging axes would not}}
  %y = tosa.add %a, %b : (tensor<2x3x4x5x6xi32>, tensor<2x1x4x1x6xi32>) -> tensor<2x3x4x5x6xi32>
  return %y : tensor<2x3x4x5x6xi32>
}
}
