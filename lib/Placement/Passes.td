include "mlir/Pass/PassBase.td"

def PlaceOpsPass : Pass<"tosac-place-ops", "mlir::ModuleOp"> {
  let summary = "Give each op to a unit or to the fallback CPU";
  let description = [{
    Needs TOSA and a profile. Each op goes to the first unit that takes it,
    together with the ops that the unit fuses into it. A unit's ops form as few
    regions as their dependencies allow. A region that only moves data, or that
    costs more to enter than it saves, stays on the CPU, and its ops get the
    reason as `tosac.kept_on_cpu`. Every other region becomes a private function
    with its own constants and the attribute `tosac.unit`.

    With `"fallback": "error"` the pass fails, and lists every op that no unit
    takes. For a CPU, and for a module that is already placed, it does nothing.
  }];
  let dependentDialects = ["mlir::func::FuncDialect", "mlir::tosa::TosaDialect"];
}

def CheckPlacementPass : Pass<"tosac-check-placement", "mlir::ModuleOp"> {
  let summary = "Check what the place stage promises";
  let description = [{
    Fails if a region holds an op that its unit does not take. Warns if the
    constants and the tensors alive at one time exceed the declared memories.
  }];
}
