#include "driver/Compare.h"

#include "driver/Console.h"
#include "lib/Support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

using namespace mlir;
using namespace tosac;

/// The files' names, with as many folders as it takes to tell them apart.
static std::vector<std::string> nameModels(ArrayRef<std::string> paths) {
  size_t distinct = std::set<StringRef>(paths.begin(), paths.end()).size();
  for (size_t depth = 1;; ++depth) {
    std::vector<std::string> names;
    for (StringRef path : paths) {
      size_t slash = path.size();
      for (size_t step = 0; step < depth && slash != StringRef::npos; ++step)
        slash = path.rfind('/', slash);
      names.push_back(path.substr(slash + 1).str());
    }
    if (std::set<StringRef>(names.begin(), names.end()).size() == distinct)
      return names;
  }
}

// What MLIR's flags print would be mixed up by a second worker.
Comparer::Comparer(const Request &request, OutputFiles &files)
    : request(request), files(files), workers(request.showsProgress ? 0 : 1) {
  sweep.models = nameModels(request.models);
  sweep.axes = request.axes;
  size_t combinations = 1;
  for (const SweepAxis &axis : sweep.axes)
    combinations *= axis.values.size();
  pointsPerModel = request.compare.size() * combinations;

  // The last axis changes fastest.
  for (size_t index : llvm::seq(sweep.models.size() * pointsPerModel)) {
    Sweep::Point &point = sweep.points.emplace_back();
    point.model = index / pointsPerModel;
    point.target = index % pointsPerModel / combinations;
    size_t stride = combinations;
    for (const SweepAxis &axis : sweep.axes) {
      stride /= axis.values.size();
      point.values.push_back(index / stride % axis.values.size());
    }
  }
}

llvm::Expected<Profile> Comparer::getProfile(const Sweep::Point &point) const {
  const Profile &target = targets[point.target];
  llvm::Expected<Profile> profile =
      applySettings(target, sweep.getSettings(point));
  if (profile && profile->pipeline != target.pipeline)
    if (llvm::Error error = loadConfig(profile->pipeline).takeError())
      return error;
  return profile;
}

LogicalResult Comparer::loadTargets() {
  for (const std::string &path : request.models)
    if (path != "-" && !llvm::sys::fs::exists(path))
      return refuse(readFile(path, 0).takeError());
  for (const std::string &target : request.compare) {
    FailureOr<Profile> profile =
        loadRequestedProfile(Request{.target = target}, files);
    if (failed(profile))
      return failure();
    sweep.targets.push_back(profile->name);
    targets.push_back(std::move(*profile));
  }
  for (const Sweep::Point &point :
       ArrayRef(sweep.points).take_front(pointsPerModel))
    if (llvm::expectedToOptional(getProfile(point)))
      return success();
  return refuse(getProfile(sweep.points.front()).takeError());
}

void Comparer::endPoint(size_t index, PointSummary summary) {
  sweep.points[index].summary = std::move(summary);
  setActivity("comparing (" + Twine(++ended) + " of " +
              Twine(sweep.points.size()) + " points done)");
}

LogicalResult Comparer::startPoint(size_t index, Compilation &compilation,
                                   const Profile &profile) {
  auto compile = [&] {
    Sweep::Point &point = sweep.points[index];
    DiagnosticKeeper kept(*compilation.module.getContext());
    bool isPlaced = succeeded(compilation.attach(profile, files)) &&
                    succeeded(compilation.runThrough(Stage::Place));
    point.summary.warnings = kept.warnings;
    point.summary.refusal = kept.error;
    if (isPlaced)
      sweep.summarize(point, *compilation.report, request.reportFormat);
    return isPlaced || !kept.error.empty() ? point.summary.encode() : "";
  };
  return workers.start(compile, [this, index](StringRef result) {
    endPoint(index, PointSummary::decode(result).value_or(PointSummary{
                        .refusal = "the compiler stopped with no result; "
                                   "compile this point alone to see why"}));
  });
}

namespace {

/// A model, imported for the points that share a target and a config.
struct ImportedModel {
  Request request;
  OwningOpRef<ModuleOp> module;
  std::optional<Compilation> compilation;
};

} // namespace

LogicalResult Comparer::addModel(size_t index, ModuleOp module,
                                 TimingScope &timing) {
  std::map<std::pair<size_t, std::string>, ImportedModel> imports;
  for (; started < (index + 1) * pointsPerModel; ++started) {
    const Sweep::Point &point = sweep.points[started];
    llvm::Expected<Profile> profile = getProfile(point);
    if (!profile) {
      endPoint(started, {.refusal = llvm::toString(profile.takeError())});
      continue;
    }
    files.protect("a profile that was read", profile->files);

    ImportedModel &imported = imports[{point.target, profile->pipeline}];
    if (!imported.compilation) {
      imported.request = request;
      imported.request.model = request.models[index];
      imported.request.target = request.compare[point.target];
      imported.request.settings = sweep.getSettings(point);
      imported.module = module.clone();
      FailureOr<Compilation> compilation =
          Compilation::start(imported.request, *imported.module, timing, files);
      // What import refuses is the model's fault, whatever the target.
      if (failed(compilation) || failed(compilation->runImport()))
        return failure();
      imported.compilation.emplace(std::move(*compilation));
    }
    if (failed(startPoint(started, *imported.compilation, *profile)))
      return failure();
  }
  hasModel = true;
  return success();
}

void Comparer::refuseModel(size_t index, StringRef refusal) {
  for (; started < (index + 1) * pointsPerModel; ++started)
    endPoint(started, {.refusal = refusal.empty() ? "refused" : refusal.str()});
}

LogicalResult Comparer::addTable() {
  if (!hasModel)
    return failure();
  if (llvm::Error error = files.checkClaims())
    return refuse(std::move(error));
  workers.finish();
  std::string text;
  llvm::raw_string_ostream os(text);
  printSweep(sweep, request.reportFormat, os);
  files.add(request.report, std::move(text));
  return success();
}
