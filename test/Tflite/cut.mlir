// --cut on a model that is not a .tflite file.

// RUN: tosa-compile %s --cut=first --emit=tosa | FileCheck %s --check-prefix=FIRST --implicit-check-not=variable
// FIRST: func.func @main(%arg0: tensor<2xf32>, %arg1: tensor<2xf32>) -> (tensor<2xf32> {tosac.name = "first"})
// FIRST-NEXT: tosa.abs
// FIRST-NEXT: %[[LAST:.*]] = tosa.exp
// FIRST-NEXT: return %[[LAST]]

// A variable that is read is still written, though that comes after the cut.
// RUN: tosa-compile %s --cut=sum --emit=tosa | FileCheck %s --check-prefix=SUM --implicit-check-not=tosa.log
// SUM: %[[SUM:.*]] = tosa.add
// SUM: tosa.variable_write @state
// SUM: return %[[SUM]]

// RUN: tosa-compile %s --cut=result,first --emit=tosa | FileCheck %s --check-prefix=BOTH
// BOTH: -> (tensor<2xf32> {tosac.name = "result"}, tensor<2xf32> {tosac.name = "first"})

// RUN: not tosa-compile %s --cut=frist 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: error: --cut: the model has no tensor named 'frist'; the nearest is 'first'

tosa.variable @state = dense<0.0> : tensor<2xf32>

func.func @main(%x: tensor<2xf32>, %y: tensor<2xf32>) -> (tensor<2xf32> {tosac.name = "result"}) {
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32> loc("first")
  %1 = tosa.exp %0 : (tensor<2xf32>) -> tensor<2xf32> loc("first")
  %2 = tosa.variable_read @state : tensor<2xf32> loc("past")
  %3 = tosa.add %1, %2 : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> loc("sum")
  %4 = tosa.maximum %3, %y : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32> loc("next")
  tosa.variable_write @state, %4 : tensor<2xf32>
  %5 = tosa.log %4 : (tensor<2xf32>) -> tensor<2xf32> loc("last")
  return %5 : tensor<2xf32>
}
