#include "lib/Dialect/Signature.h"

#include "lib/Dialect/Attributes.h"

#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace tosac;

func::FuncOp tosac::getEntryFunction(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (function.isPublic() && !function.isExternal())
      return function;
  return nullptr;
}

Type tosac::getStorageElementType(Type declaredElementType) {
  MLIRContext *context = declaredElementType.getContext();
  if (auto quantised = dyn_cast<quant::QuantizedType>(declaredElementType))
    return IntegerType::get(context, quantised.getStorageTypeIntegralWidth(),
                            quantised.isSigned() ? IntegerType::Signless
                                                 : IntegerType::Unsigned);
  if (declaredElementType.isSignedInteger())
    return IntegerType::get(context,
                            declaredElementType.getIntOrFloatBitWidth());
  return declaredElementType;
}

static Port getPort(Type type, DictionaryAttr attributes) {
  Port port{.type = type, .declaredElementType = getElementTypeOrSelf(type)};
  if (attributes) {
    if (auto name = marks::portName.get(attributes))
      port.name = name.str();
    if (auto declared = marks::portType.get(attributes))
      port.declaredElementType = declared.getValue();
  }
  port.storageElementType = getStorageElementType(port.declaredElementType);
  return port;
}

Signature tosac::getSignature(func::FuncOp function) {
  Signature signature;
  for (auto [i, type] : llvm::enumerate(function.getArgumentTypes()))
    signature.inputs.push_back(getPort(type, function.getArgAttrDict(i)));
  for (auto [i, type] : llvm::enumerate(function.getResultTypes()))
    signature.outputs.push_back(getPort(type, function.getResultAttrDict(i)));
  return signature;
}
