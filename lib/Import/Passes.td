include "mlir/Pass/PassBase.td"

def SelectEntryPass : Pass<"tosac-select-entry", "mlir::ModuleOp"> {
  let summary = "Keep one function, with every call inlined";
  let description = [{
    Takes the function that `entry` names. Without that option it takes the only
    public function, else `main`, else the only one that nothing calls. Calls
    are inlined by plain cloning, because upstream's inliner also folds. The
    function becomes public and all others are erased.
  }];
  let options = [
    Option<"entry", "entry", "std::string", "", "The function to compile">
  ];
}

def PinTflitePass : Pass<"tosac-pin-tflite", "mlir::ModuleOp"> {
  let summary = "Translate a .tflite model again, for the inputs' shapes";
  let description = [{
    Some operators have a TOSA form only for known sizes, such as a strided
    convolution with `SAME` padding. Where the reader met one, it kept the file.
    Any other module stays as it is. The entry must have been selected.
  }];
  let options = [
    ListOption<"inputShapes", "input-shapes", "std::string",
               "Shapes such as 1x8x8x3 in argument order; 'scalar' is rank 0">
  ];
  let dependentDialects = ["mlir::quant::QuantDialect",
                           "mlir::tosa::TosaDialect"];
}

def CutModelPass : Pass<"tosac-cut-model", "mlir::ModuleOp"> {
  let summary = "Make the named tensors the model's outputs";
  let description = [{
    A name is that of a layer's location, of an output, or of a custom operator.
    The last stands for the tensors that the operator takes, and the outputs
    that do not depend on it. What the new outputs do not need is erased; the
    inputs all stay.
  }];
  let options = [
    ListOption<"tensors", "tensors", "std::string", "The names, in order">
  ];
}

def FinishTflitePass : Pass<"tosac-finish-tflite", "mlir::ModuleOp"> {
  let summary = "Refuse the .tflite operators that have no TOSA form";
  let description = [{
    The reader leaves a stand-in for each. This lists those that are still
    there in one error, and otherwise removes the reader's attributes.
  }];
}

def RecordSignaturePass : Pass<"tosac-record-signature", "mlir::ModuleOp"> {
  let summary = "Keep the declared interface, and drop foreign attributes";
  let description = [{
    Gives each argument and result of the entry function a `tosac.name` if the
    exporter named it, and a `tosac.type` if its elements are signed, unsigned
    or quantised. Every attribute of the module and the function that is not
    `tosac.*` is removed.
  }];
}

def ConvertToSignlessPass : Pass<"tosac-convert-to-signless", "mlir::ModuleOp"> {
  let summary = "Replace unsigned and quantised types by signless storage";
  let description = [{
    TOSA reads every integer as signed, so an op whose result depends on the
    sign is rewritten to keep its unsigned meaning: comparisons and zero-point
    arithmetic flip the top bit, and casts extend with zeros. `rescale` follows
    its own flags. An unsigned op with no exact signed form is an error.
    A tensor `arith.constant` becomes a `tosa.const`.
  }];
  let dependentDialects = ["mlir::tosa::TosaDialect"];
}

def InferShapesPass : Pass<"tosac-infer-shapes", "mlir::ModuleOp"> {
  let summary = "Pin the inputs' shapes and carry them through the model";
  let description = [{
    Makes each type as static as the inputs allow, through `cond_if` and
    `while_loop` too. Shape ops on known sizes become `const_shape`, and a size
    of -1 is spelled out where it is known. The model's own `tensor.cast`s stay.
    An op whose shapes are not followed keeps its operand types, behind a cast.
    The pass may run again whenever more has become static.
  }];
  let options = [
    ListOption<"inputShapes", "input-shapes", "std::string",
               "Shapes such as 1x8x8x3 in argument order; 'scalar' is rank 0">
  ];
  let dependentDialects = ["mlir::tensor::TensorDialect",
                           "mlir::tosa::TosaDialect"];
}

def TieStatePass : Pass<"tosac-tie-state", "mlir::ModuleOp"> {
  let summary = "Turn outputs, and the inputs that take them back, into variables";
  let description = [{
    A tie is `OUTPUTS=INPUTS`, or `OUTPUTS` alone for state that the model only
    writes. Each side is a number, a range such as `1-60`, or a name, in which
    one `*` stands for any text. The variables are named `state.0` and so on, in
    the order of the ties, and start as zeros.
  }];
  let options = [ListOption<"ties", "ties", "std::string", "The ties, in order">];
  let dependentDialects = ["mlir::tosa::TosaDialect"];
}

def FoldConstantsPass : Pass<"tosac-fold-constants", "mlir::ModuleOp"> {
  let summary = "Evaluate the ops whose operands are all constant";
  let description = [{
    Covers data movement, elementwise ops, reductions, matmuls and resizes, on
    dense and `dense_resource` data. Integers follow the specification bit for
    bit; floats are computed in f64 and rounded once. An op stays if the
    specification leaves its result unpredictable, or if the result is much
    larger than its operands, is needed at run time, and is either copies of
    them or large beside the model's weights. Only the ends of a chain become
    attributes. Narrow weights of layers and gathers stay narrow.
  }];
  let dependentDialects = ["mlir::tosa::TosaDialect"];
}

def RemoveNoOpsPass : Pass<"tosac-remove-no-ops", "mlir::ModuleOp"> {
  let summary = "Remove ops that return their input, and unused ones";
  let description = [{
    Removes only what holds for every input, NaN included: a clamp to the whole
    range, an empty pad, a whole slice and the like. Of two reshapes in a row
    the last is enough.
  }];
}

def VerifyImportPass : Pass<"tosac-verify-import", "mlir::ModuleOp"> {
  let summary = "Check what the import stage promises";
  let description = [{
    There is one function, with no calls. Its TOSA is valid, ranked and
    signless, and uses no operator that later stages lack.
  }];
}
