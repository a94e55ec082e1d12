#include "lib/Formats/WriteFlatbuffer.h"

#include "lib/Dialect/Attributes.h"
#include "lib/Formats/FlatbufferEncoding.h"
#include "lib/Tosa/TypeRules.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace tosac;

static bool isConstantValue(Value value) {
  return isa_and_present<tosa::ConstOp, tosa::ConstShapeOp>(
      value.getDefiningOp());
}

/// Why TOSA 1.0 has no tensor of `type`, or "".
static StringRef findUnwritableType(Type type) {
  auto tensor = dyn_cast<TensorType>(type);
  if (!tensor)
    return "is not a tensor";
  if (!tensor.hasStaticShape())
    return "is not static; pin the inputs with --input-shape";
  if (tensor.getElementType().isInteger(64) ||
      encodeType(tensor.getElementType()) == fb::DType::UNKNOWN)
    return "has elements that TOSA 1.0 lacks; export the model with 32 bits at "
           "most, or use --emit=tosa or --emit=bundle";
  if (llvm::any_of(tensor.getShape(),
                   [](int64_t n) { return n < 1 || n > INT32_MAX; }))
    return "has an extent that the file cannot hold";
  return "";
}

static LogicalResult checkWritableOp(Operation *op) {
  auto refuse = [&] {
    return emitError(op->getLoc())
           << "'" << op->getName() << "' cannot be written to a .tosa file: ";
  };
  for (Type type : op->getResultTypes())
    if (StringRef fault = findUnwritableType(type);
        !fault.empty() && !isa<tosa::shapeType>(type))
      return refuse() << type << " " << fault;
  if (isa<func::ReturnOp, tosa::YieldOp, tensor::CastOp>(op))
    return success();
  fb::Op kind = encodeOpName(op->getName());
  if (kind == fb::Op::UNKNOWN || kind > fb::Op::CONST_SHAPE)
    return refuse() << "TOSA 1.0 has no such operator; use --emit=tosa";
  if (auto violation = findTypeViolation(op, Standard::Tosa10))
    return refuse() << "in TOSA 1.0 it " << *violation
                    << "; use --emit=tosa, or --emit=bundle";
  return success();
}

static LogicalResult checkWritable(func::FuncOp function) {
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    if (StringRef fault = findUnwritableType(type); !fault.empty())
      return emitError(function.getLoc())
             << "input " << index
             << " cannot be written to a .tosa file: " << type << " " << fault;
  WalkResult walk = function.getBody().walk(
      [](Operation *op) { return WalkResult(checkWritableOp(op)); });
  return failure(walk.wasInterrupted());
}

namespace {

using Names = SmallVector<std::string>;

/// What the graphs of one file share.
struct FileBuilder {
  /// `wanted`, or that with a number if it is taken.
  std::string claimName(StringRef wanted) {
    std::string name = wanted.str();
    while (!taken.insert(name).second)
      name = wanted.str() + "_" + std::to_string(++renamed);
    return name;
  }

  flatbuffers::FlatBufferBuilder builder;
  std::vector<flatbuffers::Offset<fb::TosaRegion>> regions;
  llvm::StringSet<> taken;
  unsigned renamed = 0;
  DenseMap<Operation *, std::string> variableTensors;
  bool isTooLarge = false;
};

/// Writes one block as a graph, in a region of the same name.
class GraphWriter {
public:
  explicit GraphWriter(FileBuilder &file) : file(file), builder(file.builder) {}

  /// `captured` are values from outside that follow the block's arguments, and
  /// `passed` those that follow its results.
  void write(StringRef name, Block &block, ArrayRef<Value> captured,
             ArrayRef<Value> passed);

  /// Gives the graph's inputs and outputs the names that `function` has.
  void namePorts(func::FuncOp function);

private:
  void addTensor(StringRef name, Type type, const std::optional<Constant> &data,
                 StringRef variableName = "");
  void addOperator(fb::Op kind, const NamedAttrList &attributes,
                   const Names &inputs, const Names &outputs);
  std::string define(Value value, StringRef fallbackName);
  std::string use(Value value);
  std::string useVariable(Operation *user, StringRef name, Type type);

  void writeControlFlow(Operation *op, NamedAttrList &attributes, Names &inputs,
                        Names &outputs);
  void writeOp(Operation *op);
  auto createNames(const Names &names) {
    return builder.CreateVectorOfStrings({names.begin(), names.end()});
  }

  FileBuilder &file;
  flatbuffers::FlatBufferBuilder &builder;
  DenseMap<Value, std::string> names, portNames;
  Names outputNames;
  DenseSet<Operation *> declaredVariables;
  std::vector<flatbuffers::Offset<fb::TosaOperator>> operators;
  std::vector<flatbuffers::Offset<fb::TosaTensor>> tensors;
  std::vector<flatbuffers::Offset<fb::TosaShape>> shapes;
};

} // namespace

// Arm's readers follow every field without a test, so even empty ones are
// written.

void GraphWriter::addTensor(StringRef name, Type type,
                            const std::optional<Constant> &data,
                            StringRef variableName) {
  constexpr uint64_t roomForTables = 256 << 20;
  file.isTooLarge |=
      data && builder.GetSize() + roomForTables +
                      data->size() * getElementBytes(data->getElementType()) >
                  FLATBUFFERS_MAX_BUFFER_SIZE;
  std::vector<uint8_t> bytes;
  if (data && !file.isTooLarge)
    bytes = encodeData(*data);
  if (auto shape = dyn_cast<tosa::shapeType>(type)) {
    bytes.resize(shape.getRank() * sizeof(int64_t));
    shapes.push_back(fb::CreateTosaShapeDirect(builder, name.str().c_str(),
                                               shape.getRank(), &bytes));
    return;
  }
  auto tensor = cast<RankedTensorType>(type);
  std::vector<int32_t> shape(tensor.getShape().begin(),
                             tensor.getShape().end());
  tensors.push_back(fb::CreateTosaTensorDirect(
      builder, name.str().c_str(), &shape, encodeType(tensor.getElementType()),
      &bytes, /*variable=*/!variableName.empty(), /*is_unranked=*/false,
      variableName.str().c_str()));
}

void GraphWriter::addOperator(fb::Op kind, const NamedAttrList &attributes,
                              const Names &inputs, const Names &outputs) {
  auto table = encodeAttributes(builder, kind, attributes);
  auto inputList = createNames(inputs);
  auto outputList = createNames(outputs);
  operators.push_back(fb::CreateTosaOperator(builder, kind,
                                             static_cast<fb::Attribute>(kind),
                                             table, inputList, outputList));
}

/// Declares `value` under its port's name, its layer's, or `fallbackName`.
std::string GraphWriter::define(Value value, StringRef fallbackName) {
  auto layer = value.getLoc()->findInstanceOf<NameLoc>();
  std::string name = portNames.lookup(value);
  if (name.empty())
    name = file.claimName(layer && !layer.getName().empty()
                              ? getExcerpt(layer.getName(), 200)
                              : fallbackName);
  names[value] = name;
  addTensor(name, value.getType(), getConstant(value));
  return name;
}

/// A constant is written into each graph that uses it, before its first use.
std::string GraphWriter::use(Value value) {
  if (auto found = names.find(value); found != names.end())
    return found->second;
  OperationName kind = value.getDefiningOp()->getName();
  std::string name = define(value, kind.stripDialect());
  addOperator(encodeOpName(kind), {}, {}, {name});
  return name;
}

std::string GraphWriter::useVariable(Operation *user, StringRef name,
                                     Type type) {
  auto variable = SymbolTable::lookupNearestSymbolFrom<tosa::VariableOp>(
      user, StringAttr::get(user->getContext(), name));
  auto [entry, isNew] = file.variableTensors.try_emplace(variable);
  if (isNew)
    entry->second = file.claimName(getExcerpt(name));
  if (declaredVariables.insert(variable).second)
    addTensor(entry->second, type,
              Constant::get(variable.getInitialValueAttr()), entry->second);
  return entry->second;
}

/// A graph in a file sees only its inputs, so what a region takes from outside
/// is passed in, and a loop carries it round unchanged.
void GraphWriter::writeControlFlow(Operation *op, NamedAttrList &attributes,
                                   Names &inputs, Names &outputs) {
  SetVector<Value> outside;
  getUsedValuesDefinedAbove(op->getRegions(), outside);
  outside.remove_if(isConstantValue);
  ArrayRef<Value> captured = outside.getArrayRef();
  bool isLoop = isa<tosa::WhileOp>(op);
  for (Value value : captured) {
    inputs.push_back(use(value));
    if (!isLoop)
      continue;
    outputs.push_back(file.claimName("carried"));
    addTensor(outputs.back(), value.getType(), std::nullopt);
  }
  constexpr StringLiteral roles[2][2] = {{"then_graph", "else_graph"},
                                         {"cond_graph", "body_graph"}};
  for (auto [role, region] : llvm::zip_equal(roles[isLoop], op->getRegions())) {
    std::string name = file.claimName(role);
    GraphWriter(file).write(name, region.front(), captured,
                            role == "body_graph" ? captured
                                                 : ArrayRef<Value>());
    attributes.set(role, StringAttr::get(op->getContext(), name));
  }
}

void GraphWriter::writeOp(Operation *op) {
  if (op->getNumResults() == 1 && isConstantValue(op->getResult(0)))
    return;
  Names inputs, outputs;
  for (Value operand : op->getOperands())
    inputs.push_back(use(operand));
  for (Value result : op->getResults())
    outputs.push_back(define(result, op->getName().stripDialect()));

  // A variable is a tensor that is copied to and from, and a cast between two
  // static shapes changes nothing.
  fb::Op kind =
      isa<tosa::VariableReadOp, tosa::VariableWriteOp, tensor::CastOp>(op)
          ? fb::Op::IDENTITY
          : encodeOpName(op->getName());
  if (auto read = dyn_cast<tosa::VariableReadOp>(op))
    inputs = {useVariable(op, read.getName(), read.getType())};
  if (auto write = dyn_cast<tosa::VariableWriteOp>(op))
    outputs = {useVariable(op, write.getName(), write.getInput1().getType())};

  NamedAttrList attributes;
  op->getName().populateInherentAttrs(op, attributes);
  if (op->getNumRegions() != 0)
    writeControlFlow(op, attributes, inputs, outputs);
  addOperator(kind, attributes, inputs, outputs);
}

void GraphWriter::write(StringRef name, Block &block, ArrayRef<Value> captured,
                        ArrayRef<Value> passed) {
  Names inputs, outputs;
  for (Value argument : block.getArguments())
    inputs.push_back(define(argument, "input"));
  for (Value value : captured)
    inputs.push_back(define(value, "captured"));
  for (Operation &op : block.without_terminator())
    writeOp(&op);

  // Each output is a tensor of its own, which an operator computes.
  llvm::StringSet<> ports(llvm::from_range, inputs);
  SmallVector<Value> results(block.back().getOperands());
  llvm::append_range(results, passed);
  for (auto [i, value] : llvm::enumerate(results)) {
    std::string tensor = use(value);
    if (ports.insert(tensor).second && !isConstantValue(value)) {
      outputs.push_back(tensor);
      continue;
    }
    outputs.push_back(outputNames.empty() ? file.claimName("output")
                                          : outputNames[i]);
    addTensor(outputs.back(), value.getType(), std::nullopt);
    addOperator(fb::Op::IDENTITY, {}, {tensor}, {outputs.back()});
  }

  auto label = builder.CreateString(name.str());
  auto operatorList = builder.CreateVector(operators);
  auto tensorList = builder.CreateVector(tensors);
  auto inputList = createNames(inputs);
  auto outputList = createNames(outputs);
  auto shapeList = builder.CreateVector(shapes);
  auto graph =
      fb::CreateTosaBasicBlock(builder, label, operatorList, tensorList,
                               inputList, outputList, shapeList);
  file.regions.push_back(
      fb::CreateTosaRegion(builder, label, builder.CreateVector(&graph, 1)));
}

void GraphWriter::namePorts(func::FuncOp function) {
  auto claim = [&](Attribute declared, StringRef kind, size_t index) {
    auto name = dyn_cast_if_present<StringAttr>(declared);
    return file.claimName(name && !name.empty()
                              ? getExcerpt(name, 200)
                              : kind.str() + std::to_string(index));
  };
  for (auto [i, argument] : llvm::enumerate(function.getArguments()))
    portNames[argument] =
        claim(function.getArgAttr(i, marks::portName.name), "input", i);
  for (auto [i, result] :
       llvm::enumerate(function.front().back().getOperands())) {
    outputNames.push_back(
        claim(function.getResultAttr(i, marks::portName.name), "output", i));
    if (!isConstantValue(result))
      portNames.try_emplace(result, outputNames.back());
  }
}

FailureOr<std::string> tosac::writeFlatbuffer(func::FuncOp function) {
  if (failed(checkWritable(function)))
    return failure();
  FileBuilder file;
  GraphWriter main(file);
  main.namePorts(function);
  main.write("main", function.front(), {}, {});
  if (file.isTooLarge)
    return emitError(function.getLoc())
           << "the weights do not fit the 2 GiB of a .tosa file; split the "
              "model, or use --emit=tosa";

  // Readers expect `main` first, and it was finished last.
  std::reverse(file.regions.begin(), file.regions.end());
  auto version = fb::CreateVersion(file.builder, 1, 0, 0, /*_draft=*/false);
  fb::FinishTosaGraphBuffer(
      file.builder,
      fb::CreateTosaGraphDirect(file.builder, version, &file.regions));
  return std::string(
      reinterpret_cast<const char *>(file.builder.GetBufferPointer()),
      file.builder.GetSize());
}
