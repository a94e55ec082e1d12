// The module of a .tflite file: a function for each signature, with its ports.

#include "lib/Formats/Tflite/ReadTflite.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Dialect/Signature.h"
#include "lib/Formats/Readers.h"
#include "lib/Formats/Tflite/Translator.h"
#include "lib/Tosa/VerifyModel.h"

#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/Dialect/Quant/IR/QuantTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Iterators.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace tosac::tflite {

/// On a function that awaits its inputs' shapes: the whole file.
constexpr StringLiteral sourceFileAttrName = "tfl.file";

namespace {

struct EntryPoint {
  StringRef name;
  int64_t graph;
  const fb::Signature *signature;
};

} // namespace

static void refuseCompiledFile(File &file) {
  if (!file.getModel().codes())
    return;
  for (const fb::OperatorCode *code : *file.getModel().codes()) {
    StringRef name = file.read(code->custom_name());
    if (name == "ethos-u" || name == "edgetpu-custom-op")
      throw FileError{
          (Twine(name == "ethos-u" ? "Vela" : "the Edge TPU compiler") +
           " has already compiled this file, and its '" + name +
           "' operator holds commands for that chip; give the .tflite file "
           "that it was made from")
              .str()};
  }
}

static SmallVector<EntryPoint> listEntryPoints(File &file) {
  const auto *signatures = file.getModel().signatures();
  if (!signatures || signatures->size() == 0)
    return {{"main", 0, nullptr}};
  if (signatures->size() == 1)
    return {{"main", signatures->Get(0)->graph(), signatures->Get(0)}};
  SmallVector<EntryPoint> entries;
  llvm::StringSet<> names;
  for (const fb::Signature *signature : *signatures) {
    entries.push_back(
        {file.read(signature->name()), signature->graph(), signature});
    if (entries.back().name.empty() ||
        !names.insert(entries.back().name).second)
      reportDamage("a signature has no name of its own");
  }
  return entries;
}

/// A signature has the names that the model's author chose.
static SmallVector<DictionaryAttr>
recordPorts(Translator &translator, const fb::Graph &graph,
            ArrayRef<int64_t> indices,
            const flatbuffers::Vector<flatbuffers::Offset<fb::Port>> *named) {
  File &file = translator.file;
  DenseMap<int64_t, StringRef> chosen;
  if (named)
    for (const fb::Port *port : *named) {
      file.budget.spendOp();
      chosen.try_emplace(port->tensor(), file.read(port->name()));
    }
  SmallVector<DictionaryAttr> records;
  for (int64_t index : indices) {
    const fb::Tensor &declared = file.getTensor(graph, index);
    Tensor tensor = file.describe(graph, declared);
    StringRef name = chosen.lookup_or(index, file.read(declared.name()));
    NamedAttrList record;
    if (!name.empty())
      record.set(marks::portName.name, translator.b.getStringAttr(name));
    if (Type type = tensor.getDeclaredType(); type != tensor.storage)
      record.set(marks::portType.name, TypeAttr::get(type));
    records.push_back(record.getDictionary(translator.b.getContext()));
  }
  return records;
}

static void eraseUnusedOps(func::FuncOp function) {
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() > 0 && op->getNumRegions() == 0 &&
        op->use_empty() && !op->hasAttr(writesAttrName))
      op->erase();
  });
}

static void eraseUnusedVariables(ModuleOp module) {
  llvm::StringSet<> used;
  module.walk([&](tosa::VariableReadOp op) { used.insert(op.getName()); });
  module.walk([&](tosa::VariableWriteOp op) { used.insert(op.getName()); });
  for (auto variable :
       llvm::make_early_inc_range(module.getOps<tosa::VariableOp>()))
    if (!used.contains(variable.getSymName()))
      variable.erase();
}

static void addFunction(Translator &translator, ModuleOp module,
                        const EntryPoint &entry, ArrayRef<Extents> shapes) {
  File &file = translator.file;
  Builder &b = translator.b;
  const fb::Graph &graph = file.getGraph(entry.graph);
  b.setLoc(module.getLoc());
  b.setInsertionPointToEnd(module.getBody());
  auto function =
      func::FuncOp::create(b, entry.name, b.getFunctionType({}, {}));
  Block *body = b.createBlock(&function.getBody());

  Extents inputs = file.read(graph.inputs());
  Tensors arguments;
  for (auto [i, index] : llvm::enumerate(inputs)) {
    const fb::Tensor &declared = file.getTensor(graph, index);
    Tensor tensor = file.describe(graph, declared);
    Extents shape = i < shapes.size()
                        ? shapes[i]
                        : getOutsideShape(file.getOpenShape(declared), tensor);
    Type type = b.getCheckedType(shape, tensor.storage);
    arguments.push_back(
        fromOutside(b, body->addArgument(type, b.getLoc()), tensor));
  }
  Values results;
  for (const Tensor &result : translator.call(entry.graph, arguments))
    results.push_back(toOutside(b, result));
  func::ReturnOp::create(b, results);

  function.setType(b.getFunctionType(body->getArgumentTypes(),
                                     ValueRange(results).getTypes()));
  const fb::Signature *signature = entry.signature;
  function.setAllArgAttrs(recordPorts(
      translator, graph, inputs, signature ? signature->inputs() : nullptr));
  function.setAllResultAttrs(
      recordPorts(translator, graph, file.read(graph.outputs()),
                  signature ? signature->outputs() : nullptr));
  eraseUnusedOps(function);
  // `readTflite` puts the file here.
  if (std::exchange(b.wantsShapes, false))
    function->setAttr(sourceFileAttrName, b.getUnitAttr());
}

/// With the function `only`, if that is not empty.
static OwningOpRef<ModuleOp> translateFile(Location loc, StringRef bytes,
                                           StringRef only = "",
                                           ArrayRef<Extents> shapes = {}) {
  MLIRContext &context = *loc.getContext();
  context
      .loadDialect<func::FuncDialect, quant::QuantDialect, tosa::TosaDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  try {
    File file(context, bytes);
    refuseCompiledFile(file);
    Translator translator(file, *module);
    for (const EntryPoint &entry : listEntryPoints(file))
      if (only.empty() || entry.name == only)
        addFunction(translator, *module, entry, shapes);
  } catch (const FileError &error) {
    emitError(loc) << error.message;
    return nullptr;
  } catch (const Refusal &refusal) {
    emitError(loc) << (refusal.isLacking
                           ? "inputs and outputs are not supported "
                           : "an input or output ")
                   << refusal.reason << "; export the model with plain tensors";
    return nullptr;
  }
  eraseUnusedVariables(*module);
  if (failed(verifyModel(*module, Standard::Exported)))
    return nullptr;
  return module;
}

static SmallVector<tosa::CustomOp> findStandIns(func::FuncOp function) {
  SmallVector<tosa::CustomOp> standIns;
  function.walk([&](tosa::CustomOp op) {
    if (op.getDomainName() == lackingDomain ||
        op.getDomainName() == refusedDomain)
      standIns.push_back(op);
  });
  return standIns;
}

static bool hasOpenInputs(func::FuncOp function) {
  return llvm::any_of(function.getArgumentTypes(), [](Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    return tensor && !tensor.hasStaticShape();
  });
}

static StringRef getSourceFile(func::FuncOp entry) {
  auto file =
      entry->getAttrOfType<DenseResourceElementsAttr>(sourceFileAttrName);
  return file ? StringRef(file.getData().data(), file.getData().size()) : "";
}

bool awaitsInputShapes(func::FuncOp entry) {
  StringRef bytes = getSourceFile(entry);
  return !bytes.empty() && llvm::isAddrAligned(llvm::Align(8), bytes.data());
}

LogicalResult translateAgain(func::FuncOp entry, ArrayRef<Extents> shapes) {
  auto module = entry->getParentOfType<ModuleOp>();
  OwningOpRef<ModuleOp> pinned = translateFile(
      module.getLoc(), getSourceFile(entry), entry.getName(), shapes);
  if (!pinned)
    return failure();
  module.getBodyRegion().takeBody(pinned->getBodyRegion());
  return success();
}

bool givesFileTensor(Operation *op) {
  return op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getResult(0).getType()) &&
         op->hasAttrOfType<TypeAttr>(tensorTypeAttrName);
}

Operation *findFileTensor(Value value) {
  if (auto rescale = value.getDefiningOp<tosa::RescaleOp>();
      rescale && rescale.getOutputUnsigned())
    value = rescale.getInput();
  Operation *op = value.getDefiningOp();
  return op && givesFileTensor(op) ? op : nullptr;
}

std::pair<Value, Type> exposeFileTensor(Operation *op) {
  Type declared = op->getAttrOfType<TypeAttr>(tensorTypeAttrName).getValue();
  Value value = op->getResult(0);
  if (!getStorageElementType(declared).isUnsignedInteger(8))
    return {value, declared};
  Tensor tensor{.value = value, .type = fb::TensorType::UINT8};
  if (auto quantized = dyn_cast<quant::UniformQuantizedType>(declared))
    tensor.zeroPoints = {quantized.getZeroPoint() - 128};
  Budget budget(0);
  Builder b(op->getLoc(), budget);
  b.setInsertionPointAfter(op);
  try {
    return {toOutside(b, tensor), declared};
  } catch (const Refusal &) {
    // Only MLIR text with a forged record gets here.
    return {value, getScalarType(value)};
  }
}

std::optional<SmallVector<StringRef>> findRefusedWrites(Operation *op) {
  auto list = op->getAttrOfType<ArrayAttr>(writesAttrName);
  if (!list)
    return std::nullopt;
  SmallVector<StringRef> names;
  for (Attribute entry : list)
    if (auto name = dyn_cast<StringAttr>(entry))
      names.push_back(name);
  return names;
}

/// The names of the file's tensors that `op` takes, for --cut.
static std::string listTensorsBefore(Operation *op) {
  SmallVector<std::string> names;
  for (Value operand : op->getOperands())
    if (Operation *source = operand.getDefiningOp();
        source && givesFileTensor(source))
      if (auto name = dyn_cast<NameLoc>(source->getLoc()))
        names.push_back(getExcerpt(name.getName(), 400));
  return names.empty() || names.size() > 8 ? "NAME" : llvm::join(names, ",");
}

static LogicalResult reportStandIns(func::FuncOp entry,
                                    ArrayRef<tosa::CustomOp> standIns) {
  auto describe = [](tosa::CustomOp op) {
    return getExcerpt(
        StringRef(
            (op.getOperatorName() + " " + op.getImplementationAttrs()).str())
            .rtrim(),
        300);
  };
  // An operator that we lack often makes those after it fail too.
  SetVector<StringAttr> lacking;
  tosa::CustomOp first;
  for (tosa::CustomOp op : standIns)
    if (op.getDomainName() == lackingDomain) {
      lacking.insert(StringAttr::get(op.getContext(), describe(op)));
      first = first ? first : op;
    }
  if (!first) {
    first = standIns.front();
    return emitError(first.getLoc())
           << describe(first) << "; "
           << (hasOpenInputs(entry)
                   ? "the inputs have open extents, so pin them with "
                     "--input-shape"
                   : "check the inputs' shapes, export the model again with "
                     "fixed sizes, or stop before this layer with --cut=" +
                         listTensorsBefore(first));
  }
  InFlightDiagnostic error =
      emitError(first.getLoc())
      << "the model has operators that are not supported: ";
  llvm::interleaveComma(lacking, error,
                        [&](StringAttr form) { error << form.strref(); });
  return error << "; replace those layers, or stop before them with --cut="
               << listTensorsBefore(first);
}

LogicalResult finishTranslation(func::FuncOp entry) {
  if (SmallVector<tosa::CustomOp> left = findStandIns(entry); !left.empty())
    return reportStandIns(entry, left);
  bool isFromFile = false;
  entry.walk([&](Operation *op) {
    isFromFile |= op->removeAttr(tensorTypeAttrName) != nullptr;
  });
  // Those of the other signatures.
  if (isFromFile)
    eraseUnusedVariables(entry->getParentOfType<ModuleOp>());
  return success();
}

} // namespace tosac::tflite

OwningOpRef<ModuleOp> tosac::readTflite(const ModelFile &file) {
  using namespace tflite;
  AsmResourceBlob copy;
  StringRef bytes = file.bytes;
  auto makeCopy = [&] {
    return HeapAsmResourceBlob::allocateAndCopyWithAlign(
        ArrayRef(bytes.data(), bytes.size()), 8);
  };
  if (!llvm::isAddrAligned(llvm::Align(8), bytes.data())) {
    copy = makeCopy();
    bytes = {copy.getData().data(), bytes.size()};
  }
  OwningOpRef<ModuleOp> module = translateFile(file.getLoc(), bytes);
  if (!module)
    return nullptr;
  Attribute source;
  for (auto function : module->getOps<func::FuncOp>()) {
    bool wantsShapes = function->removeAttr(sourceFileAttrName) ||
                       !findStandIns(function).empty();
    if (!wantsShapes || !hasOpenInputs(function))
      continue;
    if (!source)
      source = DenseResourceElementsAttr::get(
          RankedTensorType::get(bytes.size(),
                                IntegerType::get(&file.context, 8)),
          "tflite", makeCopy());
    function->setAttr(sourceFileAttrName, source);
  }
  return module;
}
