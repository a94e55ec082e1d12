#include "lib/Runtime/Bundle.h"

#include "lib/Dialect/Interface.h"
#include "lib/Formats/WriteFlatbuffer.h"
#include "lib/Placement/Placement.h"
#include "lib/Runtime/Emit.h"
#include "lib/Target/Profile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace tosac;
namespace json = llvm::json;

/// Rises when a reader of an older manifest would misread a new one.
static constexpr int manifestVersion = 1;

static json::Value describeTensor(const TensorPort &port) {
  std::string type;
  llvm::raw_string_ostream(type) << port.type.getElementType();
  json::Object tensor{{"shape", json::Array(port.type.getShape())},
                      {"type", type},
                      {"bytes", port.getBytes()}};
  if (!port.name.empty())
    tensor["name"] =
        json::isUTF8(port.name) ? port.name : json::fixUTF8(port.name);
  return tensor;
}

static json::Array describeTensors(ArrayRef<TensorPort> ports) {
  return json::Array(llvm::map_range(ports, describeTensor));
}

/// The types are static: the flatbuffer writer has taken them.
static json::Array describeTensors(TypeRange types) {
  return json::Array(llvm::map_range(types, [](Type type) {
    return describeTensor({"", cast<RankedTensorType>(type)});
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
    files.push_back({"region" + std::to_string(regions.size()) + ".tosa",
                     std::move(*bytes)});
    described.push_back(json::Object{
        {"region", regions.size()},
        {"file", files.back().name},
        {"unit", region.unit},
        {"inputs", describeTensors(TypeRange(function.getArgumentTypes()))},
        {"outputs", describeTensors(TypeRange(function.getResultTypes()))}});
    regions.push_back(function);
  }
  replaceRegionCalls(module, regions);

  BundleFile object{"model.o"}, header{"model.h"}, manifest{"manifest.json"};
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
                   {"inputs", describeTensors(ArrayRef(interface.inputs))},
                   {"outputs", describeTensors(ArrayRef(interface.outputs))},
                   {"regions", std::move(described)}};
  manifest.contents = llvm::formatv("{0:2}\n", contents);
  files.push_back(std::move(object));
  files.push_back(std::move(header));
  files.push_back(std::move(manifest));
  return files;
}
