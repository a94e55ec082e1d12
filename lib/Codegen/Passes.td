include "mlir/Pass/PassBase.td"

def FlattenModelPass : Pass<"tosac-flatten-model", "mlir::ModuleOp"> {
  let summary = "Leave one function with static inputs and outputs";
  let description = [{
    Inlines every call, and propagates static shapes through casts. An input or
    output that still has an open dimension is an error.
  }];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::tensor::TensorDialect"
  ];
}

def FitArenaPass : Pass<"tosac-fit-arena", "mlir::ModuleOp"> {
  let summary = "Generate the fastest kernels whose arena fits the profile's limit";
  let description = [{
    Runs `tosac-generate-kernels` with these options. If the profile has
    `codegen.arena_bytes`, it first plans the arena of a copy of the model, with
    less and less working memory until one fits. It is an error if none does.
  }];
  let options = [
    Option<"size", "size", "bool", "false", "Prefer least code and arena to speed">,
    Option<"threads", "threads", "unsigned", "1", "Threads that share each kernel">,
    Option<"ports", "ports", "bool", "false",
           "Leave room in the arena for the inputs and outputs">,
    Option<"printPlans", "print-plans", "bool", "false",
           "Print each kernel's plan to standard error">,
  ];
}

def BufferizePass : Pass<"tosac-bufferize", "mlir::ModuleOp"> {
  let summary = "Give the model its C interface, and each tensor a buffer";
  let description = [{
    Turns the flattened entry function into `<name>_run`, which takes pointers
    to the arena, the inputs and the outputs, and adds `<name>_init`. Constants
    become read-only bytes, variables take the start of the arena, and
    `tosa.custom` becomes a call.

    Afterwards every memref is a view of one `memref.alloc` or one pointer:
    none is carried by control flow. Inputs are never written, and a result is
    computed in the caller's buffer unless it is part of another tensor.
  }];
  let options = [
    Option<"name", "name", "std::string", [{"model"}],
           "Prefix of the C functions">
  ];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::bufferization::BufferizationDialect", "mlir::cf::ControlFlowDialect",
    "mlir::func::FuncDialect", "mlir::linalg::LinalgDialect",
    "mlir::LLVM::LLVMDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect", "mlir::tensor::TensorDialect",
    "tosac::TosacDialect"
  ];
}

def TimeStepsPass : Pass<"tosac-time-steps", "mlir::ModuleOp"> {
  let summary = "Announce each kernel and loop nest to the profiler";
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::func::FuncDialect"
  ];
}

def LowerToLoopsPass : Pass<"tosac-lower-to-loops", "mlir::ModuleOp"> {
  let summary = "Turn Linalg ops and strided copies into plain loops";
  let description = [{
    Each loop nest becomes a function of its own, so LLVM's time grows linearly
    with the model, equal nests are merged, and distinct buffers are `noalias`.
  }];
  let options = [
    Option<"vectorize", "vectorize", "bool", "false",
           "Let LLVM vectorise the loops">
  ];
  let dependentDialects = [
    "mlir::affine::AffineDialect", "mlir::arith::ArithDialect",
    "mlir::func::FuncDialect", "mlir::linalg::LinalgDialect",
    "mlir::LLVM::LLVMDialect", "mlir::memref::MemRefDialect",
    "mlir::scf::SCFDialect"
  ];
}

def PlanArenaPass : Pass<"tosac-plan-arena", "mlir::ModuleOp"> {
  let summary = "Place every buffer in the caller's arena";
  let description = [{
    Replaces each `memref.alloc` by an aligned part of the arena. Two buffers
    share bytes only if no op runs while both are alive. Adds
    `<name>_arena_bytes`.
  }];
  let options = [
    Option<"ports", "ports", "bool", "false",
           "Leave room in the arena for the inputs and outputs">,
  ];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::func::FuncDialect",
    "mlir::LLVM::LLVMDialect"
  ];
}

def EmulateNarrowFloatsPass
    : Pass<"tosac-emulate-narrow-floats", "mlir::ModuleOp"> {
  let summary = "Hold f16, bf16 and fp8 as integers, and compute in f32";
  let description = [{
    Needs no memref. Every result is rounded once, to nearest and ties to
    even. LLVM has no fp8, and for the others it calls helpers that many C
    libraries lack. A CPU that converts vectors of f16 itself is left to do so.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect",
                           "mlir::LLVM::LLVMDialect"];
}

def LegalizeMathPass : Pass<"tosac-legalize-math", "mlir::ModuleOp"> {
  let summary = "Keep float arithmetic to its own precision and to C99's library";
  let description = [{
    Needs floats of f32 and f64 only. Rewrites the Math ops for which LLVM would
    call a function that C99 lacks. On x87, stores each result to round it.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::LLVM::LLVMDialect",
    "mlir::math::MathDialect"
  ];
}

def LowerBuffersPass : Pass<"tosac-lower-buffers", "mlir::ModuleOp"> {
  let summary = "Turn memrefs into bare pointers";
  let description = [{
    Needs a planned arena. Integers are stored as `getStorageBytes` describes,
    and floats narrower than f32 as their bits.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::LLVM::LLVMDialect"
  ];
}

def LowerToLLVMPass : Pass<"tosac-lower-to-llvm", "mlir::ModuleOp"> {
  let summary = "Convert what is left to the LLVM dialect";
  let description = [{
    `index` gets the width of the target's pointers. A failed `cf.assert`
    returns from every function up to `<name>_run`, whose status names it.
  }];
  let options = [
    Option<"size", "size", "bool", "false", "Have LLVM prefer small code">
  ];
  let dependentDialects = [
    "mlir::arith::ArithDialect", "mlir::cf::ControlFlowDialect",
    "mlir::func::FuncDialect", "mlir::LLVM::LLVMDialect",
    "mlir::ub::UBDialect", "mlir::vector::VectorDialect"
  ];
}

def CheckCodegenPass : Pass<"tosac-check-codegen", "mlir::ModuleOp"> {
  let summary = "Check that only the LLVM dialect is left";
}
