#include "lib/Codegen/Buffers.h"
#include "lib/Codegen/Passes.h"
#include "lib/Codegen/Statuses.h"
#include "lib/Dialect/Attributes.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/LLVMCommon/ConversionTarget.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/Dialect/Vector/Transforms/VectorRewritePatterns.h"
#include "mlir/Transforms/DialectConversion.h"

namespace tosac {
#define GEN_PASS_DEF_LOWERTOLLVMPASS
#include "lib/Codegen/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

static void populateVectorPatterns(LLVMTypeConverter &types,
                                   RewritePatternSet &patterns) {
  vector::populateVectorBroadcastLoweringPatterns(patterns);
  vector::populateVectorInsertExtractStridedSliceTransforms(patterns);
  vector::populateVectorMaskMaterializationPatterns(
      patterns, /*force32BitVectorIndices=*/true);
  vector::populateVectorShapeCastLoweringPatterns(patterns);
  vector::populateVectorStepLoweringPatterns(patterns);
  populateVectorToLLVMConversionPatterns(types, patterns);
}

/// One conversion for all dialects: each walk over the kernels costs time.
static LogicalResult convertDialects(ModuleOp module, unsigned pointerBits) {
  MLIRContext *context = module.getContext();
  LowerToLLVMOptions options(context);
  options.overrideIndexBitwidth(pointerBits);
  LLVMTypeConverter types(context, options);
  RewritePatternSet patterns(context);
  populateAffineToStdConversionPatterns(patterns);
  populateSCFToControlFlowConversionPatterns(patterns);
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);
  arith::populateArithToLLVMConversionPatterns(types, patterns);
  populateMathToLLVMConversionPatterns(types, patterns,
                                       /*approximateLog1p=*/false,
                                       /*benefit=*/2);
  populateMathToLibmConversionPatterns(patterns);
  populateVectorPatterns(types, patterns);
  cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  index::populateIndexToLLVMConversionPatterns(types, patterns);
  ub::populateUBToLLVMConversionPatterns(types, patterns);
  // Without the tables, each call searches the whole module for its callee.
  SymbolTableCollection symbols;
  populateFuncToLLVMConversionPatterns(types, patterns, &symbols);

  LLVMConversionTarget target(*context);
  target.addLegalOp<ModuleOp, cf::AssertOp>();
  ConversionConfig config;
  config.allowPatternRollback = false;
  config.foldingMode = DialectConversionFoldingMode::AfterPatterns;
  if (failed(
          applyPartialConversion(module, target, std::move(patterns), config)))
    return failure();
  SmallVector<UnrealizedConversionCastOp> casts;
  module.walk([&](UnrealizedConversionCastOp op) { casts.push_back(op); });
  reconcileUnrealizedCasts(casts);
  return success();
}

static void setFunctionAttributes(LLVM::LLVMFuncOp function,
                                  const ModelInterface &interface, bool size) {
  Builder builder(function.getContext());
  function.setNoUnwind(true);
  if (function.isExternal())
    return;
  StringRef name = function.getName();
  if (name != interface.getRunSymbol() && name != interface.getInitSymbol() &&
      name != interface.getArenaBytesSymbol()) {
    function.setLinkage(LLVM::Linkage::Internal);
    function.setUnnamedAddr(LLVM::UnnamedAddr::Global);
    function.setNoInline(true);
  }
  if (marks::kernel.get(function))
    for (BlockArgument argument : function.getArguments())
      if (isa<LLVM::LLVMPointerType>(argument.getType()))
        function.setArgAttr(argument.getArgNumber(),
                            LLVM::LLVMDialect::getNoAliasAttrName(),
                            builder.getUnitAttr());

  SmallVector<Attribute> forLLVM;
  if (ArrayAttr given = function.getPassthroughAttr())
    llvm::append_range(forLLVM, given);
  for (StringRef mark : {marks::kernel.name, marks::vectorize.name})
    if (function->removeAttr(mark))
      forLLVM.push_back(builder.getStringAttr(mark));
  if (size)
    forLLVM.push_back(builder.getStringAttr("optsize"));
  if (!forLLVM.empty())
    function.setPassthroughAttr(builder.getArrayAttr(forLLVM));
}

static LogicalResult lowerToLLVM(ModuleOp module, bool size) {
  FailureOr<BufferizedModel> model = getBufferizedModel(module);
  FailureOr<unsigned> pointerBits = getPointerBits(module);
  if (failed(model) || failed(pointerBits) ||
      failed(convertDialects(module, *pointerBits)) ||
      failed(returnStatuses(module, model->interface)))
    return failure();
  for (auto function : module.getOps<LLVM::LLVMFuncOp>())
    setFunctionAttributes(function, model->interface, size);
  setModelInterface(module, model->interface);
  return success();
}

namespace {
struct LowerToLLVM : tosac::impl::LowerToLLVMPassBase<LowerToLLVM> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(lowerToLLVM(getOperation(), size)))
      signalPassFailure();
  }
};
} // namespace
