#include "lib/Dialect/Attributes.h"
#include "lib/Dialect/Signature.h"
#include "lib/Import/Passes.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/IR/TypeUtilities.h"

namespace tosac {
#define GEN_PASS_DEF_RECORDSIGNATUREPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// The TFLite converter lists all names in one string for `key`.
static SmallVector<StringRef> getListedNames(func::FuncOp function,
                                             StringRef key, size_t count) {
  SmallVector<StringRef> names;
  if (auto lists = function->getAttrOfType<DictionaryAttr>("tf.entry_function"))
    if (auto list = lists.getAs<StringAttr>(key))
      list.getValue().split(names, ',');
  if (names.size() != count)
    names.assign(count, "");
  return names;
}

static StringRef getPortName(DictionaryAttr attributes, StringRef listedName) {
  if (auto name = marks::portName.get(attributes))
    return name;
  // A saved model's signature has the names that its author chose.
  auto path = attributes.getAs<ArrayAttr>("tf_saved_model.index_path");
  if (path && path.size() == 1 && isa<StringAttr>(path[0]))
    return cast<StringAttr>(path[0]);
  if (auto name = attributes.getAs<StringAttr>("ml_program.identifier"))
    return name;
  return listedName;
}

static DictionaryAttr recordPort(Type type, DictionaryAttr attributes,
                                 StringRef listedName) {
  MLIRContext *context = type.getContext();
  if (!attributes)
    attributes = DictionaryAttr::get(context);
  NamedAttrList kept;
  if (StringRef name = getPortName(attributes, listedName); !name.empty())
    kept.set(marks::portName.name, StringAttr::get(context, name));

  // A model that was imported before has its record already. Callers size
  // their buffers by it, so one that does not fit the tensor is dropped.
  Type declared = getElementTypeOrSelf(type);
  Type storage = getSignlessElementType(declared);
  auto earlier = marks::portType.get(attributes);
  if (earlier && getSignlessElementType(earlier.getValue()) == declared)
    declared = earlier.getValue();
  if (declared != storage)
    kept.set(marks::portType.name, TypeAttr::get(declared));
  return kept.getDictionary(context);
}

static void dropForeignAttributes(Operation *op) {
  for (NamedAttribute attribute : llvm::to_vector(op->getDiscardableAttrs()))
    if (!attribute.getName().strref().starts_with("tosac."))
      op->removeDiscardableAttr(attribute.getName());
}

namespace {

struct RecordSignaturePass
    : tosac::impl::RecordSignaturePassBase<RecordSignaturePass> {
  void runOnOperation() override {
    dropForeignAttributes(getOperation());
    func::FuncOp entry = getEntryFunction(getOperation());
    if (!entry)
      return;
    SmallVector<DictionaryAttr> inputs, outputs;
    for (auto [i, name] : llvm::enumerate(
             getListedNames(entry, "inputs", entry.getNumArguments())))
      inputs.push_back(recordPort(entry.getArgumentTypes()[i],
                                  entry.getArgAttrDict(i), name));
    for (auto [i, name] : llvm::enumerate(
             getListedNames(entry, "outputs", entry.getNumResults())))
      outputs.push_back(recordPort(entry.getResultTypes()[i],
                                   entry.getResultAttrDict(i), name));
    entry.setAllArgAttrs(inputs);
    entry.setAllResultAttrs(outputs);
    dropForeignAttributes(entry);
  }
};

} // namespace
