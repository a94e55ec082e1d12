#include "driver/Outputs.h"

#include "driver/Console.h"
#include "driver/EarlierOutputs.h"
#include "driver/Linker.h"
#include "lib/Dialect/Signature.h"
#include "lib/Formats/WriteFlatbuffer.h"
#include "lib/Offload/Contract.h"
#include "lib/Output/Bundle.h"
#include "lib/Output/Description.h"
#include "lib/Output/Emit.h"
#include "lib/Output/WeightFile.h"
#include "lib/Placement/Estimate.h"
#include "lib/Placement/Placement.h"
#include "lib/Support/Json.h"
#include "lib/Support/Resources.h"
#include "lib/Target/Driver/Driver.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace tosac;

//===----------------------------------------------------------------------===//
// --emit and --compile-to
//===----------------------------------------------------------------------===//

static LogicalResult emitMlir(const Compilation &compilation, raw_ostream &os) {
  // A report may still need the records that the closing pass removes.
  OwningOpRef<ModuleOp> copy = ModuleOp(compilation.module).clone();
  auto pm = PassManager::on<ModuleOp>(copy->getContext());
  pm.enableVerifier(false);
  if (failed(runPassText(
          *copy, getClosingPassText(compilation.request, compilation.config),
          pm)))
    return failure();
  OpPrintingFlags flags;
  // Messages and reports after a dump should still point into the model.
  if (!compilation.request.compileTo.empty())
    flags.enableDebugInfo();
  copy->print(os, flags);
  os << "\n";
  return success();
}

static FailureOr<func::FuncOp> requireEntryFunction(ModuleOp module) {
  if (func::FuncOp entry = getEntryFunction(module))
    return entry;
  return emitError(module.getLoc())
         << "the module has no entry function; start from the model";
}

static LogicalResult emitFlatbuffer(ModuleOp module, raw_ostream &os) {
  FailureOr<func::FuncOp> entry = requireEntryFunction(module);
  if (failed(entry) || failed(checkFitsUnits(module)))
    return failure();
  FailureOr<std::string> bytes = writeFlatbuffer(*entry);
  if (succeeded(bytes))
    os << *bytes;
  return bytes;
}

static LogicalResult emitSignature(const Compilation &compilation,
                                   raw_ostream &os) {
  ModuleOp module = compilation.module;
  llvm::json::Value description = nullptr;
  if (compilation.hasRun(Stage::Codegen)) {
    FailureOr<ModelInterface> interface = getModelInterface(module);
    if (failed(interface))
      return failure();
    description = describeInterface(*interface, module);
  } else {
    FailureOr<func::FuncOp> entry = requireEntryFunction(module);
    if (failed(entry))
      return failure();
    description = describeSignature(getSignature(*entry));
  }
  os << llvm::formatv("{0:2}\n", description);
  return success();
}

static LogicalResult emitMeasuredObject(Compilation &compilation,
                                        raw_ostream &os) {
  FailureOr<Footprint> footprint = emitObject(compilation.module, os);
  if (failed(footprint) || !compilation.report)
    return footprint;
  compilation.report->footprint = *footprint;
  if (compilation.profile.units.empty() ||
      compilation.options.offload == "vela")
    compilation.report->cost.memories =
        fillMemories(compilation.profile, footprint->getFlashBytes(),
                     footprint->getRamBytes());
  return footprint;
}

namespace {
/// Collects a file that may be as large as the weights.
struct ContentStream : llvm::raw_string_ostream {
  explicit ContentStream(std::string &contents)
      : raw_string_ostream(contents), contents(contents) {}

  void reserveExtraSpace(uint64_t bytes) override {
    raw_string_ostream::reserveExtraSpace(bytes);
    preferHugePages({contents.data(), contents.capacity()});
  }

  std::string &contents;
};
} // namespace

static LogicalResult addFile(Compilation &compilation, EmitKind kind,
                             StringRef path, OutputFiles &files) {
  std::string contents;
  ContentStream os(contents);
  auto emit = [&] {
    switch (kind) {
    case EmitKind::Signature:
      return emitSignature(compilation, os);
    case EmitKind::Flatbuffer:
      return emitFlatbuffer(compilation.module, os);
    case EmitKind::LLVM:
      return emitLLVMIR(compilation.module, os);
    case EmitKind::Assembly:
      return emitAssembly(compilation.module, os);
    case EmitKind::Header:
      return emitHeader(compilation.module, os);
    case EmitKind::Object:
      return emitMeasuredObject(compilation, os);
    case EmitKind::Shared:
      return linkSharedLibrary(compilation.module, linkWithLld, os);
    default:
      return emitMlir(compilation, os);
    }
  };
  if (failed(emit()))
    return failure();
  files.add(path, std::move(contents));
  return success();
}

static LogicalResult addBundle(Compilation &compilation, OutputFiles &files) {
  FailureOr<std::vector<BundleFile>> bundle =
      buildBundle(compilation.module, [&] {
        LogicalResult result = compilation.runThrough(Stage::Codegen);
        setActivity("generating machine code");
        return result;
      });
  if (failed(bundle))
    return failure();

  const std::string &folder = compilation.request.output;
  files.addFolder(folder);
  std::vector<std::string> names;
  for (BundleFile &file : *bundle) {
    std::string path = folder + "/" + file.name;
    files.claim("the bundle", path);
    files.add(path, std::move(file.contents));
    names.push_back(file.name);
  }
  files.addInspection([=] { return inspectEarlierBundle(folder, names); });
  return success();
}

static LogicalResult addWeightFile(Compilation &compilation,
                                   OutputFiles &files) {
  std::string contents;
  ContentStream os(contents);
  if (failed(detachWeights(compilation.module, os)))
    return failure();
  const std::string &path = compilation.request.weights;
  files.addInspection([=] { return inspectEarlierWeights(path); });
  files.add(path, std::move(contents));
  return success();
}

LogicalResult tosac::addCompiledOutput(Compilation &compilation,
                                       OutputFiles &files) {
  const Request &request = compilation.request;
  // Any kind of MLIR text serves for a dump.
  EmitKind kind = request.emit ? request.emit->kind : EmitKind::Linalg;
  bool isReady =
      kind == EmitKind::Signature && compilation.hasRun(Stage::Import);
  FailureOr<size_t> end = getRequestedEnd(request, compilation.config);
  if (failed(end) || (!isReady && failed(compilation.runTo(*end))))
    return failure();

  if (kind == EmitKind::Bundle)
    return addBundle(compilation, files);
  bool needsLLVM = request.emit && request.emit->stage == Stage::Codegen;
  auto isEthosU = [](const Unit &unit) { return !getVelaFlags(unit).empty(); };
  if (needsLLVM && !request.runnable &&
      !marks::driverAlignment.get(compilation.module) &&
      llvm::any_of(compilation.profile.units, isEthosU))
    warn("this code runs on the CPU alone; add --vela to use the NPU of " +
         quote(compilation.profile.name));
  if (needsLLVM)
    releaseUnusedResources(compilation.module);
  if (!request.weights.empty() && failed(addWeightFile(compilation, files)))
    return failure();
  setActivity(needsLLVM ? "generating machine code" : "printing the result");
  if (failed(addFile(compilation, kind, request.output, files)))
    return failure();
  std::string header = request.getHeaderPath();
  if (header.empty())
    return success();
  files.addInspection([=] { return inspectEarlierHeader(header); });
  return addFile(compilation, EmitKind::Header, header, files);
}

//===----------------------------------------------------------------------===//
// --report
//===----------------------------------------------------------------------===//

/// Flash and RAM are the point of compiling for size or for given memories, so
/// there they are worth generating code that nobody asked for.
static bool isSizedForCpu(const Compilation &compilation) {
  const Config &config = compilation.config;
  const auto &options = config.steps[config.indexOf(Stage::Codegen)].options;
  func::FuncOp entry = getEntryFunction(compilation.module);
  auto isStatic = [](Type type) {
    return isa<ShapedType>(type) && cast<ShapedType>(type).hasStaticShape();
  };
  bool forSize = options.contains("size") && options.at("size");
  return (forSize || !compilation.profile.memories.empty()) &&
         compilation.profile.units.empty() && entry &&
         llvm::all_of(entry.getArgumentTypes(), isStatic);
}

LogicalResult tosac::addReport(Compilation &compilation, OutputFiles &files) {
  const Request &request = compilation.request;
  if (!compilation.report && failed(compilation.runThrough(Stage::Place)))
    return failure();

  // --run may have compiled for another CPU than the target's.
  if (!request.run && !compilation.report->footprint &&
      (compilation.hasRun(Stage::Codegen) || isSizedForCpu(compilation) ||
       compilation.options.offload == "vela")) {
    if (failed(compilation.runThrough(Stage::Codegen)))
      return failure();
    setActivity("measuring the code");
    if (failed(emitMeasuredObject(compilation, llvm::nulls())))
      return failure();
  }
  std::string text;
  llvm::raw_string_ostream os(text);
  printReport(*compilation.report, request.reportFormat, os);
  files.add(request.report, std::move(text));
  return success();
}
