#loc1 = loc("conv.mlir":5:8)
#loc3 = loc("conv.mlir":1:17)
#loc5 = loc("conv.mlir":3:8)
#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d3)>
module attributes {tosac.decisions = [{at = #loc1, dialect = "tosa", op = "conv2d", outcome = "kept", policy = "never", reasons = [{message = "the policy is never", pointer = "/rewrites/conv1x1-to-matmul", value = "never"}], rewrite = "conv1x1-to-matmul"}], tosac.dump = {config = "default", stage = "lower", version = 1 : i64}, tosac.profile = {apply_scale = {lower = "backend", width = 64 : i64}, clock_hz = 1000000000 : i64, codegen = {cpu = "generic", dot = "portable", features = [], l1_bytes = 32768 : i64, l2_bytes = 262144 : i64, tiles = {f32 = [4, 8], i8 = [4, 8]}, triple = "x86_64-pc-linux-gnu", vector_bits = 128 : i64, vector_registers = 16 : i64}, cpu_rates = {elements_per_cycle = 1 : i64, float_macs_per_cycle = 2 : i64, input_block = 4 : i64, macs_per_cycle = 4 : i64, op_cycles = 50 : i64}, description = "Any CPU of this machine's architecture: portable code on 128-bit vectors", name = "generic", pipeline = "default", rewrites = {"affine-into-conv" = "always", "cast-into-transpose" = "always", "pad-into-conv" = "always", "pad-into-max-pool" = "always", "remove-transposes" = "always", "slice-of-concat" = "always", "transpose-conv-to-conv" = "always"}, schema = 1 : i64}} {
  func.func @main(%arg0: tensor<1x2x2x2xi8> loc("conv.mlir":1:17)) -> tensor<1x2x2x2xi32> {
    %cst = arith.constant dense<[[[[1, 2]]], [[[3, -4]]]]> : tensor<2x1x1x2xi8> loc(#loc4)
    %cst_0 = arith.constant dense<[10, 20]> : tensor<2xi32> loc(#loc5)
    %c0_i32 = arith.constant 0 : i32 loc(#loc1)
    %0 = tensor.empty() : tensor<1x2x2x2xi32> loc(#loc1)
    %1 = linalg.fill ins(%c0_i32 : i32) outs(%0 : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32> loc(#loc1)
    %2 = linalg.conv_2d_nhwc_fhwc {dilations = dense<1> : tensor<2xi64>, strides = dense<1> : tensor<2xi64>} ins(%arg0, %cst : tensor<1x2x2x2xi8>, tensor<2x1x1x2xi8>) outs(%1 : tensor<1x2x2x2xi32>) -> tensor<1x2x2x2xi32> loc(#loc1)
    %3 = tensor.empty() : tensor<1x2x2x2xi32> loc(#loc1)
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%2, %cst_0 : tensor<1x2x2x2xi32>, tensor<2xi32>) outs(%3 : tensor<1x2x2x2xi32>) {
    ^bb0(%in: i32 loc("conv.mlir":5:8), %in_1: i32 loc("conv.mlir":3:8), %out: i32 loc("conv.mlir":5:8)):
      %5 = arith.addi %in, %in_1 : i32 loc(#loc1)
      linalg.yield %5 : i32 loc(#loc1)
    } -> tensor<1x2x2x2xi32> loc(#loc1)
    return %4 : tensor<1x2x2x2xi32> loc(#loc6)
  } loc(#loc2)
} loc(#loc)
#loc = loc("conv.mlir":0:0)
#loc2 = loc("conv.mlir":1:1)
#loc4 = loc("conv.mlir":2:8)
#loc6 = loc("conv.mlir":6:3)

