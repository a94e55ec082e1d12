// RUN: tosa-compile %s --emit=tosa -o %t.mlir
// RUN: FileCheck %s --implicit-check-not=tf --input-file=%t.mlir

// Importing again changes nothing.
// RUN: tosa-compile %t.mlir --emit=tosa | diff %t.mlir -

// CHECK: func.func @main(
// CHECK-SAME: %arg0: tensor<2xi8> {tosac.name = "image", tosac.type = ui8},
// CHECK-SAME: %arg1: tensor<2xi8> {tosac.name = "mask", tosac.type = !quant.uniform<i8:f32, 5.000000e-01:1>})
// CHECK-SAME: -> (tensor<2xi8> {tosac.name = "same", tosac.type = ui8})
module attributes {tfl.schema_version = 3 : i32, tf.shape = #tf_type.shape<2>} {
  func.func @main(%x: tensor<2xui8>, %y: tensor<2x!quant.uniform<i8:f32, 0.5:1>> {tf_saved_model.index_path = ["mask"]}) -> tensor<2xui8>
      attributes {tf.entry_function = {inputs = "image,serving_default_mask:0", outputs = "same"}} {
    return %x : tensor<2xui8>
  }
}
