include "mlir/Pass/PassBase.td"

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
