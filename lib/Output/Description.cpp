#include "lib/Output/Description.h"
#include "lib/Offload/Contract.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace tosac;

/// A description has the lowest version whose readers understand it. The second
/// adds entry points and weight files.
static constexpr int plainVersion = 1, extendedVersion = 2;

std::optional<Quantisation> tosac::getPortQuantisation(Type element) {
  if (auto whole = dyn_cast_or_null<quant::UniformQuantizedType>(element))
    return Quantisation{{whole.getScale()}, {whole.getZeroPoint()}};
  if (auto sliced =
          dyn_cast_or_null<quant::UniformQuantizedPerAxisType>(element))
    return Quantisation{sliced.getScales(), sliced.getZeroPoints(),
                        sliced.getQuantizedDimension()};
  return std::nullopt;
}

static std::string toJsonText(StringRef text) {
  return llvm::json::isUTF8(text) ? text.str() : llvm::json::fixUTF8(text);
}

static llvm::json::Value describeShape(ShapedType type) {
  if (!type || !type.hasRank())
    return nullptr;
  llvm::json::Array sizes;
  for (int64_t size : type.getShape())
    sizes.push_back(ShapedType::isDynamic(size) ? llvm::json::Value(nullptr)
                                                : size);
  return sizes;
}

static llvm::json::Value describeTensor(StringRef name, ShapedType type,
                                        Type storage, Type declared) {
  std::string element;
  llvm::raw_string_ostream(element) << storage;
  llvm::json::Object tensor{{"shape", describeShape(type)}, {"type", element}};
  if (!name.empty())
    tensor["name"] = toJsonText(name);
  if (type && type.hasStaticShape() && storage.isIntOrIndexOrFloat())
    tensor["bytes"] = type.getNumElements() * getStorageBytes(storage);
  if (std::optional<Quantisation> found = getPortQuantisation(declared)) {
    if (found->axis) {
      tensor["axis"] = *found->axis;
      tensor["scale"] = found->scales;
      tensor["zero_point"] = found->zeroPoints;
    } else {
      tensor["scale"] = found->scales.front();
      tensor["zero_point"] = found->zeroPoints.front();
    }
  }
  return tensor;
}

llvm::json::Array tosac::describePorts(ArrayRef<TensorPort> ports) {
  return llvm::json::Array(llvm::map_range(ports, [](const TensorPort &port) {
    return describeTensor(port.name, port.type, port.type.getElementType(),
                          port.quantised);
  }));
}

llvm::json::Object tosac::describeSignature(const Signature &signature) {
  auto describe = [](ArrayRef<Port> ports) {
    return llvm::json::Array(llvm::map_range(ports, [](const Port &port) {
      return describeTensor(port.name, dyn_cast<ShapedType>(port.type),
                            port.storageElementType, port.declaredElementType);
    }));
  };
  return llvm::json::Object{{"schema", plainVersion},
                            {"inputs", describe(signature.inputs)},
                            {"outputs", describe(signature.outputs)}};
}

static llvm::json::Object describeRunFunction(const ModelInterface &entry,
                                              StringRef name) {
  return llvm::json::Object{{"name", toJsonText(name)},
                            {"inputs", describePorts(entry.inputs)},
                            {"outputs", describePorts(entry.outputs)},
                            {"statuses", llvm::json::Array(llvm::map_range(
                                             entry.failures, toJsonText))}};
}

llvm::json::Object tosac::describeInterface(const ModelInterface &interface,
                                            ModuleOp module) {
  llvm::json::Object description;
  if (interface.entries.empty()) {
    description = describeRunFunction(interface, interface.name);
  } else {
    llvm::json::Array entries;
    for (const ModelInterface &entry : interface.entries)
      entries.push_back(describeRunFunction(
          entry, StringRef(entry.name).substr(interface.name.size() + 1)));
    description["name"] = toJsonText(interface.name);
    description["entries"] = std::move(entries);
  }
  if (interface.weightBytes > 0)
    description["weight_bytes"] = interface.weightBytes;
  bool isPlain = interface.entries.empty() && interface.weightBytes == 0;
  description["schema"] = isPlain ? plainVersion : extendedVersion;
  description["arena_bytes"] = interface.arenaBytes;
  description["state_bytes"] = interface.stateBytes;
  IntegerAttr alignment = marks::driverAlignment.get(module);
  description["tensor_alignment"] =
      alignment ? alignment.getValue().getLimitedValue() : 1;
  return description;
}
