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
