include "mlir/Pass/PassBase.td"

def LowerOpsPass : Pass<"tosac-lower-ops", "mlir::ModuleOp"> {
  let summary = "Lower TOSA to Linalg on tensors";
  let description = [{
    Needs valid TOSA with signless types and ranked tensors; sizes may be
    dynamic. Lowers every TOSA 1.0 op and the shape ops, in the forms that
    docs/lowering.md gives, without running a TOSA fold. `tosa.custom` and ops
    of other dialects stay, and rescaling leaves a scalar `tosa.apply_scale`.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::cf::ControlFlowDialect",
    "mlir::linalg::LinalgDialect", "mlir::math::MathDialect",
    "mlir::ml_program::MLProgramDialect", "mlir::scf::SCFDialect",
    "mlir::tensor::TensorDialect"
  ];
}

def ExpandApplyScalePass : Pass<"tosac-expand-apply-scale"> {
  let summary = "Expand tosa.apply_scale into integer arithmetic";
  let description = [{
    Replaces each `tosa.apply_scale`, on scalars or vectors, by exact Arith ops.
    In 32 bits, values of up to 32 bits leave no i64 arithmetic. Needs a profile
    on the module unless `width` is given and `only-if-early` is not.
  }];
  let options = [
    Option<"width", "width", "unsigned", "0",
           "32 or 64; by default the profile's apply_scale.width">,
    Option<"onlyIfEarly", "only-if-early", "bool", "false",
           "Do nothing unless the profile's apply_scale.lower is 'early'">
  ];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}

def FoldLoweredPass : Pass<"tosac-fold-lowered", "mlir::ModuleOp"> {
  let summary = "Fold sizes, casts and scalar constants after lowering";
  let description = [{
    Runs op folders and no canonicalization pattern, so the lowered forms stay,
    and gathers the constants at the top of each function. Does nothing while a
    TOSA op with a folder remains, since those folders give wrong values.
  }];
}

def VerifyLoweredPass : Pass<"tosac-verify-lowered", "mlir::ModuleOp"> {
  let summary = "Check what the lower stage promises";
  let description = [{
    Fails unless every registered op is of Linalg, Arith, Math, Tensor, SCF,
    Func or MLProgram, or is `cf.assert`, `tosa.custom`, or a `tosa.apply_scale`
    that the profile keeps for the back end.
  }];
}
