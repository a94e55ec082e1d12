include "mlir/Pass/PassBase.td"

def GenerateKernelsPass : Pass<"tosac-generate-kernels", "::mlir::ModuleOp"> {
  let summary = "Fuse Linalg ops and generate a vector kernel for each group";
  let description = [{
    Needs Linalg on tensors and an attached profile. Replaces each group of ops
    that it can fuse by a `kernel.launch` of a function written for its shapes,
    its constants and the profile's CPU. Other ops stay as they are. Integer
    results never change.
  }];
  let options = [
    Option<"size", "size", "bool", "false", "Prefer least code and arena to speed">,
    Option<"threads", "threads", "unsigned", "1", "Threads that share each kernel">,
    Option<"workingBytes", "working-bytes", "int64_t", "0",
           "Run layers row by row where they would need more memory than this">,
    Option<"printPlans", "print-plans", "bool", "false",
           "Print each kernel's plan to standard error">,
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::func::FuncDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::LLVM::LLVMDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect", "::mlir::vector::VectorDialect",
    "::tosac::kernel::KernelDialect",
  ];
}

def LowerLaunchesPass : Pass<"tosac-lower-launches", "::mlir::ModuleOp"> {
  let summary = "Turn each kernel.launch into a call";
  let description = [{
    Needs launches on memrefs. A launch of several tasks becomes an OpenMP
    parallel region. Leaves no op of the kernel dialect.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect",
  ];
}
