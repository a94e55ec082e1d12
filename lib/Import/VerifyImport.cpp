#include "lib/Dialect/Signature.h"
#include "lib/Import/Passes.h"
#include "lib/Tosa/VerifyModel.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace tosac {
#define GEN_PASS_DEF_VERIFYIMPORTPASS
#include "lib/Import/Passes.h.inc"
} // namespace tosac

using namespace mlir;
using namespace tosac;

/// Why later stages cannot take `type`, or "".
static StringRef findTypeFault(Type type) {
  if (isa<UnrankedTensorType>(type))
    return "its rank is not known; give its shape with --input-shape, or in "
           "the model";
  if (auto tensor = dyn_cast<RankedTensorType>(type);
      tensor && tensor.getEncoding())
    return "tensor encodings are not supported; export dense tensors";
  Type element = getElementTypeOrSelf(type);
  if (element != getSignlessElementType(element))
    return "it is not signless; run tosac-convert-to-signless first";
  if (isa<TensorType>(type) && !element.isIndex() &&
      !isSupportedElementType(element))
    return "its elements are not supported; use the types of TOSA 1.0, i64 or "
           "f64";
  return "";
}

static LogicalResult verifyImportedOp(Operation *op) {
  auto refuse = [&] {
    return emitError(op->getLoc()) << "'" << op->getName() << "' ";
  };
  if (isa<CallOpInterface>(op))
    return refuse() << "cannot be inlined; call the function with 'func.call'";
  if (isa_and_present<quant::QuantDialect>(op->getDialect()))
    return refuse() << "is not TOSA; write it with 'tosa.cast', 'tosa.mul' "
                       "and 'tosa.add'";
  if (!isa<tosa::TosaOp>(op))
    return success();
  if (op->getName().stripDialect().ends_with("block_scaled"))
    return refuse() << "is from the TOSA 1.1 draft and is not supported; "
                       "export the model as TOSA 1.0";
  for (Type type : op->getResultTypes())
    if (StringRef fault = findTypeFault(type); !fault.empty())
      return refuse() << "gives " << type << ": " << fault;
  return success();
}

static LogicalResult verifyImportedModule(ModuleOp module) {
  func::FuncOp entry = getEntryFunction(module);
  if (!entry || !llvm::hasSingleElement(module.getOps<func::FuncOp>()))
    return emitError(module.getLoc())
           << "import must leave one public function; run tosac-select-entry";
  for (auto [index, type] : llvm::enumerate(entry.getArgumentTypes()))
    if (StringRef fault = findTypeFault(type); !fault.empty())
      return emitError(entry.getLoc())
             << "input " << index << " is " << type << ": " << fault;
  WalkResult walk = module.walk(
      [](Operation *op) { return WalkResult(verifyImportedOp(op)); });
  if (walk.wasInterrupted())
    return failure();
  return verifyModel(module, Standard::Exported);
}

namespace {

struct VerifyImportPass : tosac::impl::VerifyImportPassBase<VerifyImportPass> {
  void runOnOperation() override {
    if (failed(verifyImportedModule(getOperation())))
      return signalPassFailure();
    markAllAnalysesPreserved();
  }
};

} // namespace
