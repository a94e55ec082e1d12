// The five stages of a compilation. Each runs on a module, reads the profile
// that the module carries, and ends in a check of what it promises.

#ifndef TOSAC_PIPELINES_STAGES_H
#define TOSAC_PIPELINES_STAGES_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace tosac {

struct ImportOptions : mlir::PassPipelineOptions<ImportOptions> {
  Option<std::string> entry{*this, "entry",
                            llvm::cl::desc("The function to compile")};
  ListOption<std::string> inputShapes{
      *this, "input-shapes",
      llvm::cl::desc(
          "Shapes such as 1x8x8x3 in argument order; 'scalar' is rank 0")};
  ListOption<std::string> cut{
      *this, "cut", llvm::cl::desc("The tensors that become the outputs")};
  ListOption<std::string> state{
      *this, "state",
      llvm::cl::desc("Ties such as 1-60=2-61, of outputs to inputs")};
};

struct RewriteOptions : mlir::PassPipelineOptions<RewriteOptions> {
  Option<bool> optional{*this, "optional",
                        llvm::cl::desc("Apply the profile's optional rewrites"),
                        llvm::cl::init(true)};
};

struct LowerOptions : mlir::PassPipelineOptions<LowerOptions> {
  Option<std::string> offload{
      *this, "offload",
      llvm::cl::desc("Who runs the regions: drivers, vela, check or cpu"),
      llvm::cl::init("drivers")};
};

struct CodegenOptions : mlir::PassPipelineOptions<CodegenOptions> {
  Option<bool> kernels{
      *this, "kernels",
      llvm::cl::desc("Generate kernels instead of plain loops"),
      llvm::cl::init(true)};
  Option<bool> size{*this, "size",
                    llvm::cl::desc("Prefer least code and arena to speed")};
  Option<unsigned> threads{*this, "threads",
                           llvm::cl::desc("Threads that share each kernel"),
                           llvm::cl::init(1)};
  Option<std::string> name{*this, "name",
                           llvm::cl::desc("Prefix of the C functions"),
                           llvm::cl::init("model")};
  Option<bool> profile{*this, "profile", llvm::cl::desc("Time each kernel")};
  Option<bool> portsInArena{
      *this, "ports-in-arena",
      llvm::cl::desc("Leave room in the arena for the inputs and outputs")};
  Option<bool> printKernels{*this, "print-kernels",
                            llvm::cl::desc("Print each kernel's plan")};
};

/// From what an exporter wrote to valid, signless TOSA with inferred shapes.
void buildImportStage(mlir::OpPassManager &pm, const ImportOptions &options);

/// Applies the profile's optional rewrites, and no others.
void buildRewriteStage(mlir::OpPassManager &pm, const RewriteOptions &options);

/// Moves each unit's regions into private functions that name the unit.
void buildPlaceStage(mlir::OpPassManager &pm);

/// From TOSA to calls of the units' drivers, and to Linalg on tensors.
void buildLowerStageWith(mlir::OpPassManager &pm, const LowerOptions &options);
void buildLowerStage(mlir::OpPassManager &pm);

/// From Linalg to the LLVM dialect, with the C interface and one arena.
void buildCodegenStage(mlir::OpPassManager &pm, const CodegenOptions &options);

} // namespace tosac

#endif // TOSAC_PIPELINES_STAGES_H
