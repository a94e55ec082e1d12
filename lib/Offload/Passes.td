include "mlir/Pass/PassBase.td"

def OffloadRegionsPass : Pass<"tosac-offload-regions", "mlir::ModuleOp"> {
  let summary = "Replace the ops of regions by code that drives their unit";
  let description = [{
    Needs a placed module. Each fused group whose rule has a `call` becomes a
    `tosa.custom` of the domain `tosac.routine`. It names an `llvm.func` that
    calls the driver, once or for each tile. Other regions are left to the CPU.

    The mode `vela` also compiles each region of an Ethos-U with Vela. `check`
    computes each layer on the CPU as well, for `--driver` to compare. `cpu`
    changes nothing.
  }];
  let options = [
    Option<"mode", "mode", "std::string", [{"drivers"}],
           "drivers, vela, check or cpu">
  ];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::cf::ControlFlowDialect",
    "mlir::LLVM::LLVMDialect", "mlir::scf::SCFDialect",
    "mlir::tosa::TosaDialect"
  ];
}
