#include "lib/Output/Bundle.h"

#include "lib/Dialect/Interface.h"
#include "lib/Formats/WriteFlatbuffer.h"
#include "lib/Output/Description.h"
#include "lib/Output/Emit.h"
#include "lib/Output/Recognize.h"
#include "lib/Placement/Placement.h"
#include "lib/Target/Driver/Driver.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tosac;
namespace json = llvm::json;

/// Rises when a reader of an older manifest would misread a new one.
static constexpr int manifestVersion = 1;

static constexpr StringLiteral bundleObjectName = "model.o";

static std::string getRegionFileName(size_t region) {
  return "region" + std::to_string(region) + ".tosa";
}

std::set<std::string> tosac::listBundleFiles(StringRef manifest) {
  manifest.consume_front("\xef\xbb\xbf");
  std::optional<json::Value> document =
      llvm::expectedToOptional(json::parse(manifest));
  const json::Object *keys = document ? document->getAsObject() : nullptr;
  const json::Array *regions = keys ? keys->getArray("regions") : nullptr;
  if (!regions || !keys->getInteger("schema") ||
      keys->getString("object") != bundleObjectName)
    return {};
  // Names follow from the count, so an edited manifest cannot name other files.
  std::set<std::string> names{bundleManifestName.str(), bundleHeaderName.str(),
                              bundleObjectName.str()};
  for (size_t region : llvm::seq(regions->size()))
    names.insert(getRegionFileName(region));
  return names;
}

/// The types are static: the flatbuffer writer has taken them.
static json::Array describeTensors(TypeRange types) {
  return describePorts(llvm::map_to_vector(types, [](Type type) {
    return TensorPort{"", cast<RankedTensorType>(type)};
  }));
}

/// Turns each call of a region into a `tosa.custom`, which the later stages
/// carry to a call of the user's function, and erases the regions.
static void replaceRegionCalls(ModuleOp module,
                               ArrayRef<func::FuncOp> regions) {
  llvm::StringMap<size_t> numbers;
  for (auto [number, region] : llvm::enumerate(regions))
    numbers[SymbolTable::getSymbolName(region)] = number;
  module.walk([&](func::CallOp call) {
    auto found = numbers.find(call.getCallee());
    if (found == numbers.end())
      return;
    OpBuilder builder(call);
    call->replaceAllUsesWith(tosa::CustomOp::create(
        builder, call.getLoc(), call.getResultTypes(),
        std::to_string(found->second), regionDomain, "", call.getOperands()));
    call.erase();
  });
  for (func::FuncOp region : regions)
    region.erase();
}

FailureOr<std::vector<BundleFile>>
tosac::buildBundle(ModuleOp module, function_ref<LogicalResult()> compile) {
  const Profile *profile = getTargetProfile(module);
  if (!profile)
    return failure();
  std::vector<BundleFile> files;
  json::Array described;
  SmallVector<func::FuncOp> regions;
  for (const PlacedRegion &region : getPlacement(module, *profile).regions) {
    func::FuncOp function = region.function;
    FailureOr<std::string> bytes = writeFlatbuffer(function);
    if (failed(bytes))
      return failure();
    files.push_back({getRegionFileName(regions.size()), std::move(*bytes)});
    described.push_back(json::Object{
        {"region", regions.size()},
        {"file", files.back().name},
        {"unit", region.unit},
        {"inputs", describeTensors(TypeRange(function.getArgumentTypes()))},
        {"outputs", describeTensors(TypeRange(function.getResultTypes()))}});
    if (const Unit *unit = profile->findUnit(region.unit);
        unit && !getVelaFlags(*unit).empty())
      described.back().getAsObject()->insert(
          {"vela_flags", json::Array(getVelaFlags(*unit))});
    regions.push_back(function);
  }
  replaceRegionCalls(module, regions);

  BundleFile object{bundleObjectName.str()}, header{bundleHeaderName.str()},
      manifest{bundleManifestName.str()};
  llvm::raw_string_ostream objectStream(object.contents);
  llvm::raw_string_ostream headerStream(header.contents);
  if (failed(compile()) || failed(emitObject(module, objectStream)) ||
      failed(emitHeader(module, headerStream)))
    return failure();
  ModelInterface interface = *getModelInterface(module);
  json::Value contents =
      json::Object{{"schema", manifestVersion},
                   {"target", profile->name},
                   {"name", interface.name},
                   {"object", object.name},
                   {"header", header.name},
                   {"arena_bytes", interface.arenaBytes},
                   {"inputs", describePorts(interface.inputs)},
                   {"outputs", describePorts(interface.outputs)},
                   {"regions", std::move(described)}};
  manifest.contents = llvm::formatv("{0:2}\n", contents);
  files.push_back(std::move(object));
  files.push_back(std::move(header));
  files.push_back(std::move(manifest));
  return files;
}
