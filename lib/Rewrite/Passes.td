include "mlir/Pass/PassBase.td"

def SearchRewritesPass : Pass<"tosac-search-rewrites", "::mlir::ModuleOp"> {
  let summary = "Chains rewrites until an op fits a unit, or fits it better";
  let description = [{
    Needs TOSA and a profile. For each op it searches the chains of steps whose
    policy is `if-unsupported` or `if-faster`, takes the cheapest where the
    policies ask for it, and records the decisions.
  }];
  let dependentDialects = [
    "::mlir::func::FuncDialect", "::mlir::tensor::TensorDialect",
    "::mlir::tosa::TosaDialect"
  ];
}

def FitRescalesPass : Pass<"tosac-fit-rescales", "::mlir::ModuleOp"> {
  let summary = "Fits rescales to the units that may approximate them";
  let description = [{
    Needs a placed module. In the regions of a unit whose `scaling` has
    `approximate`, each multiplier becomes the nearest that the unit can hold.
    The error of each rescale is recorded as a decision.
  }];
  let dependentDialects = ["::mlir::tosa::TosaDialect"];
}

def EmulateRescalesPass : Pass<"tosac-emulate-rescales", "::mlir::ModuleOp"> {
  let summary = "Spells out those rescales in the unit's own arithmetic";
  let description = [{
    The CPU then computes what the chip would. It makes ops on i64, so it runs
    just before the lowering.
  }];
  let dependentDialects = ["::mlir::tosa::TosaDialect"];
}

def ClearRewriteMarksPass
    : Pass<"tosac-clear-rewrite-marks", "::mlir::ModuleOp"> {
  let summary = "Forgets which rewrite made which op";
  let description = [{
    A rewrite marks its ops with `tosac.made_by`, so that its inverse leaves
    them alone. That holds for one compilation: the output is a model like any
    other.
  }];
}

def RemarkDecisionsPass : Pass<"tosac-remark-decisions", "::mlir::ModuleOp"> {
  let summary = "Turns the recorded rewrite decisions into remarks";
  let description = [{
    Emits one remark at each candidate, with the outcome and every reason, and
    removes the record from the module.
  }];
}
