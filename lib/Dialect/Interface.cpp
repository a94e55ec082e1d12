#include "lib/Dialect/Interface.h"

#include "lib/Dialect/Dialect.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace tosac;

int64_t tosac::getStorageBytes(Type elementType) {
  if (elementType.isIndex())
    return 8;
  return llvm::PowerOf2Ceil(
      llvm::divideCeil(elementType.getIntOrFloatBitWidth(), 8));
}

static SmallVector<PortAttr> encodePorts(MLIRContext *context,
                                         ArrayRef<TensorPort> ports) {
  return llvm::map_to_vector(ports, [&](const TensorPort &port) {
    return PortAttr::get(context, port.name, port.type, port.quantised,
                         port.arenaOffset);
  });
}

static std::vector<TensorPort> decodePorts(ArrayRef<PortAttr> records) {
  std::vector<TensorPort> ports;
  for (PortAttr port : records)
    ports.push_back({port.getName().str(), port.getTensor(),
                     port.getQuantised(), port.getArenaOffset()});
  return ports;
}

static ModelInterface decodeInterface(InterfaceAttr record) {
  ModelInterface interface{.name = record.getName().str(),
                           .inputs = decodePorts(record.getInputs()),
                           .outputs = decodePorts(record.getOutputs()),
                           .arenaBytes = record.getArenaBytes(),
                           .callsRegions = record.getCallsRegions(),
                           .stateBytes = record.getStateBytes(),
                           .weightBytes = record.getWeightBytes()};
  for (StringAttr failure : record.getFailures())
    interface.failures.push_back(failure.str());
  for (CustomFunctionAttr function : record.getCustomFunctions())
    interface.customFunctions.push_back(
        {function.getSymbol().str(), function.getDomain().str(),
         function.getOperatorName().str(), decodePorts(function.getInputs()),
         decodePorts(function.getOutputs())});
  for (StepAttr step : record.getSteps())
    interface.steps.push_back({step.getDescription().str(), step.getMacs(),
                               step.getIsFloat(), step.getBytes(),
                               step.getLayer().str()});
  return interface;
}

FailureOr<ModelInterface> tosac::getModelInterface(ModuleOp module) {
  auto record = getRecord<InterfaceAttr>(module);
  if (!record)
    return emitError(module.getLoc())
           << "the module has no valid '" << InterfaceAttr::name
           << "'; run the codegen stage on it first";
  ModelInterface interface = decodeInterface(record);
  for (Attribute entry : record.getEntries())
    interface.entries.push_back(decodeInterface(cast<InterfaceAttr>(entry)));
  return interface;
}

static InterfaceAttr encodeInterface(MLIRContext *context,
                                     const ModelInterface &interface,
                                     ArrayRef<Attribute> entries) {
  SmallVector<StringAttr> failures;
  for (const std::string &failure : interface.failures)
    failures.push_back(StringAttr::get(context, failure));
  SmallVector<CustomFunctionAttr> functions;
  for (const CustomFunction &function : interface.customFunctions)
    functions.push_back(CustomFunctionAttr::get(
        context, function.symbol, function.domain, function.operatorName,
        encodePorts(context, function.inputs),
        encodePorts(context, function.outputs)));
  SmallVector<StepAttr> steps;
  for (const TimedStep &step : interface.steps)
    steps.push_back(StepAttr::get(context, step.description, step.macs,
                                  step.isFloat, step.bytes, step.layer));
  return InterfaceAttr::get(
      context, interface.name, encodePorts(context, interface.inputs),
      encodePorts(context, interface.outputs), interface.arenaBytes, failures,
      functions, interface.callsRegions, steps, interface.stateBytes,
      interface.weightBytes, entries);
}

void tosac::setModelInterface(ModuleOp module,
                              const ModelInterface &interface) {
  MLIRContext *context = module.getContext();
  context->getOrLoadDialect<TosacDialect>();
  SmallVector<Attribute> entries;
  for (const ModelInterface &entry : interface.entries)
    entries.push_back(encodeInterface(context, entry, {}));
  setRecord(module, encodeInterface(context, interface, entries));
}
