#include "lib/Codegen/Interface.h"

#include "mlir/IR/Builders.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace tosac;

static constexpr StringLiteral interfaceAttrName = "tosac.interface";

int64_t tosac::getStorageBytes(Type elementType) {
  if (elementType.isIndex())
    return 8;
  return llvm::PowerOf2Ceil(
      llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8));
}

/// Each struct is a dictionary. One list of fields serves reading and writing.
static void visitFields(TensorPort &port, auto &&field) {
  field("name", port.name);
  field("type", port.type);
}

static void visitFields(CustomFunction &function, auto &&field) {
  field("symbol", function.symbol);
  field("domain", function.domain);
  field("operator", function.operatorName);
  field("inputs", function.inputs);
  field("outputs", function.outputs);
}

static void visitFields(TimedStep &step, auto &&field) {
  field("description", step.description);
  field("macs", step.macs);
  field("float", step.isFloat);
}

static void visitFields(ModelInterface &interface, auto &&field) {
  field("name", interface.name);
  field("inputs", interface.inputs);
  field("outputs", interface.outputs);
  field("arena_bytes", interface.arenaBytes);
  field("failures", interface.failures);
  field("custom_functions", interface.customFunctions);
  field("calls_regions", interface.callsRegions);
  field("steps", interface.steps);
}

namespace {

struct InterfaceWriter {
  Builder builder;

  Attribute write(std::string text) { return builder.getStringAttr(text); }
  Attribute write(int64_t number) { return builder.getI64IntegerAttr(number); }
  Attribute write(bool flag) { return builder.getBoolAttr(flag); }
  Attribute write(RankedTensorType type) { return TypeAttr::get(type); }

  template <typename T>
  Attribute write(std::vector<T> items) {
    SmallVector<Attribute> written;
    for (const T &item : items)
      written.push_back(write(item));
    return builder.getArrayAttr(written);
  }

  template <typename Struct>
  Attribute write(Struct value) {
    NamedAttrList fields;
    visitFields(value, [&](StringRef key, auto &field) {
      fields.append(key, write(field));
    });
    return fields.getDictionary(builder.getContext());
  }
};

struct InterfaceReader {
  bool damaged = false;

  template <typename Expected>
  Expected expect(Attribute attribute) {
    auto result = dyn_cast_or_null<Expected>(attribute);
    damaged |= !result;
    return result;
  }

  void read(Attribute attribute, std::string &text) {
    if (auto string = expect<StringAttr>(attribute))
      text = string.str();
  }
  void read(Attribute attribute, int64_t &number) {
    if (auto integer = expect<IntegerAttr>(attribute))
      number = integer.getValue().getLimitedValue(INT64_MAX);
  }
  void read(Attribute attribute, bool &flag) {
    if (auto boolean = expect<BoolAttr>(attribute))
      flag = boolean.getValue();
  }
  void read(Attribute attribute, RankedTensorType &type) {
    if (auto holder = expect<TypeAttr>(attribute))
      type = dyn_cast<RankedTensorType>(holder.getValue());
    damaged |= !type || !type.hasStaticShape() ||
               !type.getElementType().isIntOrIndexOrFloat();
  }

  template <typename T>
  void read(Attribute attribute, std::vector<T> &items) {
    if (auto array = expect<ArrayAttr>(attribute))
      for (Attribute item : array)
        read(item, items.emplace_back());
  }

  template <typename Struct>
  void read(Attribute attribute, Struct &value) {
    if (auto fields = expect<DictionaryAttr>(attribute))
      visitFields(value, [&](StringRef key, auto &field) {
        read(fields.get(key), field);
      });
  }
};

} // namespace

FailureOr<ModelInterface> tosac::getModelInterface(ModuleOp module) {
  ModelInterface interface;
  InterfaceReader reader;
  reader.read(module->getAttr(interfaceAttrName), interface);
  if (reader.damaged)
    return emitError(module.getLoc())
           << "the module has no valid '" << interfaceAttrName
           << "'; run the codegen stage on it first";
  return interface;
}

void tosac::setModelInterface(ModuleOp module,
                              const ModelInterface &interface) {
  InterfaceWriter writer{Builder(module.getContext())};
  module->setAttr(interfaceAttrName, writer.write(interface));
}
