#include "lib/Output/Description.h"
#include "lib/Offload/Contract.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"

using namespace mlir;
using namespace tosac;

/// Rises when a reader of an older description would misread a new one.
static constexpr int descriptionVersion = 1;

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
  return llvm::json::Object{{"schema", descriptionVersion},
                            {"inputs", describe(signature.inputs)},
                            {"outputs", describe(signature.outputs)}};
}

llvm::json::Object tosac::describeInterface(const ModelInterface &interface,
                                            ModuleOp module) {
  IntegerAttr alignment = marks::driverAlignment.get(module);
  return llvm::json::Object{
      {"schema", descriptionVersion},
      {"name", toJsonText(interface.name)},
      {"inputs", describePorts(interface.inputs)},
      {"outputs", describePorts(interface.outputs)},
      {"arena_bytes", interface.arenaBytes},
      {"state_bytes", interface.stateBytes},
      {"tensor_alignment",
       alignment ? alignment.getValue().getLimitedValue() : 1},
      {"statuses",
       llvm::json::Array(llvm::map_range(interface.failures, toJsonText))}};
}
