#include "pipelines/Compile.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/Pass/PassRegistry.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace tosac;

std::string tosac::formatPassOption(StringRef key, StringRef value) {
  bool isPlain = value.find_first_of(" \t\n\"'{}") == StringRef::npos;
  StringRef mark = isPlain ? "" : value.contains('"') ? "'" : "\"";
  return (key + "=" + mark + value + mark).str();
}

static std::string formatInputShapes(ArrayRef<std::vector<int64_t>> shapes) {
  auto formatSize = [](int64_t size) {
    return ShapedType::isDynamic(size) ? "?" : std::to_string(size);
  };
  SmallVector<std::string> texts;
  for (const std::vector<int64_t> &shape : shapes)
    texts.push_back(shape.empty()
                        ? "scalar"
                        : llvm::join(llvm::map_range(shape, formatSize), "x"));
  return llvm::join(texts, ",");
}

std::string tosac::getPassText(const ConfigStep &step,
                               const CompileOptions &options) {
  if (step.passes)
    return *step.passes;

  SmallVector<std::string> settings;
  auto set = [&](StringRef key, StringRef value) {
    if (!value.empty())
      settings.push_back(formatPassOption(key, value));
  };
  for (const auto &[key, value] : step.options)
    set(key, llvm::toStringRef(value));
  if (step.getStage() == Stage::Import) {
    set("entry", options.entry);
    set("input-shapes", formatInputShapes(options.inputShapes));
    set("cut", llvm::join(options.cut, ","));
    set("state", llvm::join(options.state, ","));
  }
  if (step.getStage() == Stage::Lower)
    set("offload", options.offload);
  if (step.getStage() == Stage::Codegen) {
    set("name", options.name);
    set("threads", options.threads == 1 ? "" : llvm::utostr(options.threads));
    set("profile", options.profile ? "true" : "");
    set("print-kernels", options.printKernels ? "true" : "");
  }
  std::string text = "tosac-" + step.name;
  return settings.empty() ? text : text + "{" + llvm::join(settings, " ") + "}";
}

LogicalResult tosac::runPassText(ModuleOp module, StringRef text,
                                 PassManager &pm) {
  std::string errors;
  llvm::raw_string_ostream errorStream(errors);
  if (failed(parsePassPipeline(text, pm, errorStream)))
    return emitError(module.getLoc()) << "cannot build the pipeline '" << text
                                      << "': " << StringRef(errors).trim();
  return pm.empty() ? success() : pm.run(module);
}

LogicalResult tosac::compileModule(ModuleOp module, const Profile &profile,
                                   const Config &config,
                                   const CompileOptions &options, Stage last) {
  attachProfile(module, profile);
  for (const ConfigStep &step :
       ArrayRef(config.steps).take_front(config.endOf(last))) {
    auto pm = PassManager::on<ModuleOp>(module.getContext());
    if (failed(runPassText(module, getPassText(step, options), pm)))
      return failure();
  }
  return success();
}
