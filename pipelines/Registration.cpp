#include "pipelines/Registration.h"

#include "lib/Codegen/Passes.h"
#include "lib/Dialect/Dialect.h"
#include "lib/Import/Passes.h"
#include "lib/Kernels/Passes.h"
#include "lib/Lowering/Passes.h"
#include "lib/Offload/Passes.h"
#include "lib/Placement/Passes.h"
#include "lib/Rewrite/Passes.h"
#include "lib/Target/Passes.h"
#include "pipelines/Dump.h"
#include "pipelines/Stages.h"

#include "mlir/Conversion/Passes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Pass/PassRegistry.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

void tosac::registerDialects(DialectRegistry &registry) {
  registry.insert<affine::AffineDialect, arith::ArithDialect,
                  cf::ControlFlowDialect, func::FuncDialect,
                  linalg::LinalgDialect, LLVM::LLVMDialect, math::MathDialect,
                  memref::MemRefDialect, ml_program::MLProgramDialect,
                  quant::QuantDialect, scf::SCFDialect, tensor::TensorDialect,
                  tosa::TosaDialect, TosacDialect, vector::VectorDialect>();
  registerKernelDialect(registry);
  registerCodegenDialects(registry);
}

/// Those that work on the IR between two stages, which a config may name.
static void registerUpstreamPasses() {
  registerTransformsPasses();
  registerLinalgPasses();
  tosa::registerTosaPasses();
  registerTosaToArithPass();
  registerTosaToLinalg();
  registerTosaToLinalgNamed();
  registerTosaToMLProgram();
  registerTosaToSCFPass();
  registerTosaToTensorPass();
}

void tosac::registerPasses() {
  registerUpstreamPasses();
  registerTargetPasses();
  registerImportPasses();
  registerRewritePasses();
  registerPassOfEachRewrite();
  registerPlacementPasses();
  registerOffloadPasses();
  registerLoweringPasses();
  registerKernelsPasses();
  registerCodegenPasses();
  registerPipelinesPasses();

  PassPipelineRegistration<ImportOptions>("tosac-import", "The import stage",
                                          buildImportStage);
  PassPipelineRegistration<RewriteOptions>("tosac-rewrite", "The rewrite stage",
                                           buildRewriteStage);
  PassPipelineRegistration<>("tosac-place", "The place stage", buildPlaceStage);
  PassPipelineRegistration<LowerOptions>("tosac-lower", "The lower stage",
                                         buildLowerStageWith);
  PassPipelineRegistration<CodegenOptions>("tosac-codegen", "The codegen stage",
                                           buildCodegenStage);
}
