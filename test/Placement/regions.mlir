// The toy target gives no rates, so no region stays on the CPU for its cost.
// RUN: tosa-compile-opt %s --split-input-file --tosac-attach-target=target=%S/Inputs/toy.json \
// RUN:   --tosac-place --tosac-place | grep -v tosac.profile | FileCheck %s

// A path through the CPU between two ops would make a cycle of one region.
// CHECK-LABEL: @split_by_the_cpu
// CHECK-NEXT: %[[A:.+]] = call @region0(%arg0)
// CHECK-NEXT: %[[B:.+]] = tosa.clz %[[A]]
// CHECK-NEXT: %[[C:.+]] = call @region1(%[[A]], %[[B]])
// CHECK-NEXT: return %[[C]]
// CHECK: private @region0({{.*}} attributes {tosac.unit = "mac"}
// CHECK-NEXT: tosa.add
// CHECK: private @region1
// CHECK-NEXT: tosa.sub
// CHECK-NOT: @region2
func.func @split_by_the_cpu(%x: tensor<4xi32>) -> tensor<4xi32> {
  %a = tosa.add %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %b = tosa.clz %a : (tensor<4xi32>) -> tensor<4xi32>
  %c = tosa.sub %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %c : tensor<4xi32>
}

// -----

// CPU ops that only lie between in the text move out of the way. A constant
// that both sides use is copied.
// CHECK-LABEL: @interleaved
// CHECK-NEXT: tosa.const
// CHECK-NEXT: %[[B:.+]] = tosa.maximum
// CHECK-NEXT: %[[R:.+]]:2 = call @region0(%arg0, %[[B]])
// CHECK-NEXT: %[[D:.+]] = tosa.clz %[[R]]#0
// CHECK-NEXT: return %[[R]]#1, %[[D]]
// CHECK: private @region0
// CHECK-NEXT: tosa.const
// CHECK-NEXT: tosa.add
// CHECK-NEXT: tosa.sub
func.func @interleaved(%x: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %k = "tosa.const"() <{values = dense<3> : tensor<4xi32>}> : () -> tensor<4xi32>
  %a = tosa.add %x, %k : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %d = tosa.clz %a : (tensor<4xi32>) -> tensor<4xi32>
  %b = tosa.maximum %x, %k : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %c = tosa.sub %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %c, %d : tensor<4xi32>, tensor<4xi32>
}

// -----

// CHECK-LABEL: @two_units
// CHECK: private @region0({{.*}} "mac"
// CHECK: private @region1({{.*}} "logic"
// CHECK: private @region2({{.*}} "mac"
func.func @two_units(%x: tensor<4xi32>) -> tensor<4xi32> {
  %a = tosa.add %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %b = tosa.bitwise_not %a : (tensor<4xi32>) -> tensor<4xi32>
  %c = tosa.sub %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %c : tensor<4xi32>
}

// -----

// A transpose on its own stays, even beside a region that it could join.
// CHECK-LABEL: @only_moves_data
// CHECK-NEXT: tosa.transpose {{.*}} tosac.kept_on_cpu = "its region would only move data"
// CHECK-NEXT: call @region0
// CHECK: private @region0
// CHECK-NEXT: tosa.add
// CHECK-NEXT: tosa.transpose
func.func @only_moves_data(%x: tensor<2x2xi32>) -> (tensor<2x2xi32>, tensor<2x2xi32>) {
  %a = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x2xi32>) -> tensor<2x2xi32>
  %b = tosa.add %x, %x : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %c = tosa.transpose %b {perms = array<i32: 1, 0>} : (tensor<2x2xi32>) -> tensor<2x2xi32>
  return %a, %c : tensor<2x2xi32>, tensor<2x2xi32>
}

// -----

// The unit takes an abs only on the way into an add, and only if nothing else
// reads it.
// CHECK-LABEL: @fused_input
// CHECK-NEXT: %[[B:.+]] = tosa.abs %arg1
// CHECK-NEXT: call @region0(%arg0, %[[B]])
// CHECK: private @region0
// CHECK-NEXT: tosa.abs
// CHECK-NEXT: tosa.add
func.func @fused_input(%x: tensor<4xi32>, %y: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  %a = tosa.abs %x : (tensor<4xi32>) -> tensor<4xi32>
  %b = tosa.abs %y : (tensor<4xi32>) -> tensor<4xi32>
  %c = tosa.add %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %b, %c : tensor<4xi32>, tensor<4xi32>
}

// -----

// The second read is ready from the start, but must stay after the write.
// CHECK-LABEL: @variables_keep_their_order
// CHECK-NEXT: tosa.variable_read
// CHECK-NEXT: call @region0
// CHECK-NEXT: tosa.variable_write
// CHECK-NEXT: tosa.variable_read
tosa.variable @state = dense<0> : tensor<4xi32>
func.func @variables_keep_their_order(%x: tensor<4xi32>) -> tensor<4xi32> {
  %old = tosa.variable_read @state : tensor<4xi32>
  %sum = tosa.add %x, %old : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  tosa.variable_write @state, %sum : tensor<4xi32>
  %new = tosa.variable_read @state : tensor<4xi32>
  return %new : tensor<4xi32>
}

// -----

// A branch waits for what its body reads, and its body has regions too.
// CHECK-LABEL: @branch
// CHECK-NEXT: %[[A:.+]] = call @region0(%arg1)
// CHECK-NEXT: tosa.cond_if
// CHECK-NEXT: call @region1(%[[A]], %arg1)
func.func @branch(%flag: tensor<i1>, %x: tensor<4xi32>) -> tensor<4xi32> {
  %a = tosa.add %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %b = tosa.cond_if %flag : tensor<i1> -> tensor<4xi32> {
    %c = tosa.sub %a, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
    tosa.yield %c : tensor<4xi32>
  } else {
    tosa.yield %x : tensor<4xi32>
  }
  return %b : tensor<4xi32>
}

// -----

// CHECK-LABEL: func.func @region0(
// CHECK-NEXT: call @region0_0(
func.func @region0(%x: tensor<4xi32>) -> tensor<4xi32> {
  %a = tosa.add %x, %x : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %a : tensor<4xi32>
}
