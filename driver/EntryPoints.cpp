#include "driver/EntryPoints.h"

#include "driver/Console.h"
#include "driver/ModelFile.h"
#include "driver/Outputs.h"
#include "lib/Import/ShareVariables.h"
#include "lib/Output/EntryPoints.h"
#include "lib/Support/Files.h"
#include "lib/Support/Resources.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/xxhash.h"

#include <list>

using namespace mlir;
using namespace tosac;

namespace {

/// A model as it was read. Entry points of one file are copies of it, and so
/// share its weights.
struct SharedModel {
  uint64_t hash;
  ModelSource source;
  OwningOpRef<ModuleOp> module;
};

struct EntryPoint {
  Request request;
  ModelSource *source = nullptr;
  OwningOpRef<ModuleOp> module;
  std::optional<Compilation> compilation;
};

class EntryCompiler {
public:
  EntryCompiler(const Request &request, OutputFiles &files)
      : request(request), files(files), context(createContext(request)),
        prefix(request.options.name.empty() ? "model" : request.options.name),
        linker(prefix) {
    applyDefaultTimingManagerCLOptions(timingManager);
    timing = timingManager.getRootScope();
  }

  LogicalResult run();

private:
  SharedModel *read(const Request &own);
  LogicalResult import(const EntryRequest &wanted);
  LogicalResult compile(EntryPoint &entry);
  SmallVector<ModuleOp> getModules() const;
  DiagnosticPrinter printFor(ModelSource &source) {
    return {*context, source.sources, source.path};
  }

  const Request &request;
  OutputFiles &files;
  DefaultTimingManager timingManager;
  TimingScope timing;
  std::unique_ptr<MLIRContext> context;
  std::string prefix;
  std::list<SharedModel> models;
  std::list<EntryPoint> entries;
  EntryLinker linker;
};

} // namespace

SharedModel *EntryCompiler::read(const Request &own) {
  // A stream can be read only once.
  for (const EntryPoint &earlier : entries)
    if (isStream(own.model) && earlier.request.model == own.model)
      for (SharedModel &model : models)
        if (&model.source == earlier.source)
          return &model;
  setActivity("reading the model");
  auto bytes = readModelFile(own, files);
  if (failed(bytes))
    return nullptr;
  // By content, since a converter's result depends on the shapes.
  uint64_t hash = llvm::xxh3_64bits((*bytes)->getBuffer());
  for (SharedModel &model : models)
    if (model.hash == hash)
      return &model;
  models.push_back({hash, ModelSource(own, std::move(*bytes)), nullptr});
  SharedModel &model = models.back();
  DiagnosticPrinter printer = printFor(model.source);
  model.module = model.source.read(*context);
  return model.module ? &model : nullptr;
}

LogicalResult EntryCompiler::import(const EntryRequest &wanted) {
  EntryPoint &entry = entries.emplace_back();
  Request &own = entry.request = request;
  own.model = wanted.model;
  own.options = wanted.options;
  own.options.name = prefix + "_" + wanted.name;
  SharedModel *model = read(own);
  if (!model)
    return failure();
  entry.source = &model->source;
  entry.module = model->module->clone();
  if (own.options.entry.empty() &&
      entry.module->lookupSymbol<func::FuncOp>(wanted.name))
    own.options.entry = wanted.name;

  DiagnosticPrinter printer = printFor(*entry.source);
  FailureOr<Compilation> compilation =
      Compilation::start(own, *entry.module, timing, files);
  if (failed(compilation))
    return failure();
  if (compilation->hasRun(Stage::Import))
    return refuse(own.model +
                  ": --export cannot resume a dump; start from the model");
  return entry.compilation.emplace(std::move(*compilation)).runImport();
}

SmallVector<ModuleOp> EntryCompiler::getModules() const {
  SmallVector<ModuleOp> modules;
  for (const EntryPoint &entry : entries)
    modules.push_back(*entry.module);
  if (ModuleOp library = linker.getLibrary())
    modules.push_back(library);
  return modules;
}

LogicalResult EntryCompiler::compile(EntryPoint &entry) {
  releaseUnusedResources(getModules());
  DiagnosticPrinter printer = printFor(*entry.source);
  Compilation &compilation = *entry.compilation;
  return success(succeeded(compilation.runThrough(Stage::Codegen)) &&
                 succeeded(linker.add(compilation.module)));
}

LogicalResult EntryCompiler::run() {
  for (const EntryRequest &wanted : request.entries)
    if (failed(import(wanted)))
      return failure();
  for (SharedModel &model : models)
    model.module = nullptr;

  EntryPoint &first = entries.front();
  DiagnosticPrinter printer = printFor(*first.source);
  if (failed(shareVariables(getModules())))
    return failure();
  for (EntryPoint &entry : entries)
    if (failed(compile(entry)))
      return failure();
  // All have the same profile and config, so the first stands for the library.
  first.compilation->module = linker.getLibrary();
  return addCompiledOutput(*first.compilation, files);
}

LogicalResult tosac::compileEntryPoints(const Request &request,
                                        OutputFiles &files) {
  return EntryCompiler(request, files).run();
}
