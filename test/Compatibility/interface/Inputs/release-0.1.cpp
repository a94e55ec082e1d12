// Uses the public C++ functions as release 0.1 declared them.

#include "lib/Formats/ReadModel.h"
#include "lib/Formats/WriteFlatbuffer.h"
#include "lib/Lowering/ApplyScale.h"
#include "lib/Lowering/Patterns.h"
#include "lib/Report/Report.h"
#include "lib/Rewrite/Decisions.h"
#include "lib/Rewrite/Patterns.h"
#include "lib/Rewrite/Steering.h"
#include "lib/Runtime/Bundle.h"
#include "lib/Runtime/Emit.h"
#include "lib/Support/UpstreamPolicy.h"
#include "lib/Target/Profile.h"
#include "pipelines/Compile.h"
#include "pipelines/Config.h"
#include "pipelines/Registration.h"
#include "pipelines/Stages.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace tosac;

static const llvm::ExitOnError check("error: ");

static void require(LogicalResult result) {
  if (failed(result))
    llvm::reportFatalUsageError("a step failed");
}

static void populateEverything(MLIRContext &context) {
  TypeConverter converter;
  RewritePatternSet patterns(&context);
  for (auto populate :
       {populateActivationsToTablePatterns, populateAffineIntoConvPatterns,
        populateCastIntoTransposePatterns, populateConv1x1ToMatmulPatterns,
        populateDepthwiseToMulPatterns, populateDropIdentitiesPatterns,
        populateMatmulToConv1x1Patterns, populateMergeRescalesPatterns,
        populateNarrowI64Patterns, populateNarrowReduceMaxPatterns,
        populateNarrowTablesPatterns, populatePadIntoAvgPoolPatterns,
        populatePadIntoConvPatterns, populatePadIntoMaxPoolPatterns,
        populateRemoveTransposesPatterns, populateSliceOfConcatPatterns,
        populateSumToDepthwisePatterns, populateTransposeConvToConvPatterns})
    populate(patterns, nullptr);
  for (auto populate :
       {populateContractionLoweringPatterns,
        populateControlFlowLoweringPatterns, populateDataLayoutLoweringPatterns,
        populateElementwiseLoweringPatterns, populateFourierLoweringPatterns,
        populateReductionLoweringPatterns, populateResizeLoweringPatterns,
        populateShapeLoweringPatterns})
    populate(patterns);
  populateApplyScaleExpansionPatterns(patterns, 32);
  populateTrustedLoweringPatterns(converter, patterns);
}

static void steerOneRewrite(ModuleOp module, const Config &config) {
  Profile profile = check(parseProfile(
      R"({"schema": 1, "name": "mine", "extends": "gemm-x"})", "mine.json"));
  require(compileModule(module, profile, config, {}, Stage::Import));
  Steering steering(profile);
  RewritePatternSet patterns(module.getContext());
  populateConv1x1ToMatmulPatterns(patterns, &steering);
  require(applyPatterns(module, std::move(patterns), &steering));
  appendDecisions(module, steering.getDecisions());
  auto fired = [](const Decision &decision) {
    return decision.outcome == RewriteOutcome::Fired;
  };
  std::vector<Decision> decisions = getDecisions(module);
  llvm::outs() << decisions.front().rewrite << " fired "
               << llvm::count_if(decisions, fired) << " times\n";
}

static void explain(ModuleOp module, const Config &config) {
  require(compileModule(module, check(loadProfile("npu-x")), config,
                        {.inputShapes = {{1, 16, 16, 1}}}, Stage::Place));
  Report report = collectReport(module, "model.mlir");
  printReport(report, check(getReportFormat("a.txt")), llvm::outs());
  printComparison({{"npu-x", report, ""}}, ReportFormat::Text, llvm::outs());
}

static void serialise(ModuleOp module, const Config &config) {
  require(compileModule(module, check(loadProfile("generic")), config,
                        {.inputShapes = {{1, 16, 16, 1}}}, Stage::Rewrite));
  FailureOr<std::string> bytes =
      writeFlatbuffer(*module.getOps<func::FuncOp>().begin());
  require(bytes);
  llvm::outs() << "flatbuffer: " << bytes->substr(4, 4) << "\n";
}

static void makeMachineCode(ModuleOp module, const Config &config) {
  require(compileModule(module, check(loadProfile("npu-x")), config,
                        {.inputShapes = {{1, 16, 16, 1}}, .name = "shapes"}));
  std::error_code error;
  llvm::raw_fd_ostream file("shapes.o", error);
  FailureOr<Footprint> footprint = emitObject(module, file);
  require(success(succeeded(footprint) && footprint->getFlashBytes() > 0));
  for (auto emit : {emitLLVMIR, emitAssembly, emitSharedLibrary})
    require(emit(module, llvm::nulls()));
  require(emitHeader(module, llvm::outs()));
}

static void bundleStageByStage(ModuleOp module, const Config &) {
  attachProfile(module, check(loadProfile("npu-x")));
  PassManager front(module.getContext()), back(module.getContext());
  ImportOptions import;
  import.inputShapes.push_back("1x16x16x1");
  buildImportStage(front, import);
  buildRewriteStage(front, RewriteOptions());
  buildPlaceStage(front);
  buildLowerStage(back);
  buildCodegenStage(back, CodegenOptions());
  require(front.run(module));
  FailureOr<std::vector<BundleFile>> files =
      buildBundle(module, [&] { return back.run(module); });
  require(files);
  llvm::outs() << "bundle:";
  for (const BundleFile &file : *files)
    llvm::outs() << " " << file.name;
  llvm::outs() << "\n";
}

int main(int, char **argv) {
  registerPasses();
  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      check(llvm::errorOrToExpected(llvm::MemoryBuffer::getFile(argv[1]))), {});
  Config config = check(loadConfig("default"));
  for (auto use : {steerOneRewrite, explain, serialise, makeMachineCode,
                   bundleStageByStage}) {
    OwningOpRef<ModuleOp> module = readModel(sources, context);
    require(success(static_cast<bool>(module)));
    use(*module, config);
  }
  populateEverything(context);
  return 0;
}
