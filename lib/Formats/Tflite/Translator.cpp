#include "lib/Formats/Tflite/Translator.h"

#include "lib/Formats/Tflite/GraphFacts.h"
#include "lib/Support/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tosac::tflite {

static const Operator &findOperator(Code code) {
  for (ArrayRef<Operator> table :
       {getActivationOperators(), getArithmeticOperators(),
        getControlOperators(), getConversionOperators(),
        getConvolutionOperators(), getIndexingOperators(), getLayoutOperators(),
        getNormalizationOperators(), getRecurrentOperators(),
        getReductionOperators(), getResizeOperators(), getSlicingOperators()})
    for (const Operator &entry : table)
      if (entry.code == code)
        return entry;
  lack("");
}

static bool isComplexInput(const std::optional<Tensor> &input) {
  return input && input->imaginary;
}

static void applyOperator(const Operator &entry, Layer &layer) {
  if (Value first = entry.translate(layer))
    layer.out().value = first;
}

static void applyToEachPart(const Operator &entry, Layer &layer) {
  for (Value Tensor::*part : {&Tensor::value, &Tensor::imaginary}) {
    Layer half = layer;
    for (std::optional<Tensor> &input : half.inputs)
      if (isComplexInput(input))
        input = Tensor{.value = *input.*part, .storage = input->storage};
    applyOperator(entry, half);
    for (auto [output, done] : llvm::zip_equal(layer.outputs, half.outputs))
      output.*part = done.value;
  }
}

static void checkBinding(const Tensor &tensor) {
  if (tensor.is(fb::TensorType::RESOURCE) && !tensor.variable.empty())
    return;
  require(tensor.value && getScalarType(tensor.value) == tensor.storage &&
              tensor.is(fb::TensorType::COMPLEX64) == bool(tensor.imaginary),
          "gives another type than its output has");
}

static void translateLayer(Layer &layer) {
  const Operator &entry = findOperator(layer.file.getCode(layer.op));
  if (!(entry.traits & Open))
    for (const std::optional<Tensor> &input : layer.inputs)
      if (input && input->value)
        getFixed(countElements(input->getShape()));
  if ((entry.traits & Moves) && llvm::any_of(layer.inputs, isComplexInput))
    applyToEachPart(entry, layer);
  else
    applyOperator(entry, layer);
  llvm::for_each(layer.outputs, checkBinding);
}

Operation *Translator::getCheckpoint() {
  Block *block = b.getInsertionBlock();
  return block->empty() ? nullptr : &block->back();
}

void Translator::rollBack(Operation *checkpoint) {
  while (getCheckpoint() != checkpoint)
    getCheckpoint()->erase();
}

Location Translator::getLoc(const fb::Tensor &tensor) {
  StringRef name = file.read(tensor.name());
  if (name.empty())
    return module.getLoc();
  return NameLoc::get(b.getStringAttr(name), module.getLoc());
}

std::string Translator::getVariableName(StringRef key) {
  auto entry = variableNumbers.try_emplace(key, variableNumbers.size()).first;
  return "state" + std::to_string(entry->second);
}

tosa::VariableOp Translator::getVariable(StringRef key, ArrayRef<int64_t> shape,
                                         Type elementType, int64_t initial) {
  if (tosa::VariableOp known = findVariable(key))
    return known;
  require(getFixed(countElements(shape)) > 0, "has an empty variable");
  RankedTensorType type = b.getCheckedType(shape, elementType);
  Constant contents = isa<FloatType>(elementType)
                          ? Constant::fromFloats(type, 0.0)
                          : Constant::fromInts(type, initial);
  auto top = OpBuilder::atBlockBegin(module.getBody());
  auto variable = tosa::VariableOp::create(
      top, b.getLoc(), getVariableName(key), b.getIndexTensorAttr(shape),
      elementType, contents.getDenseAttribute());
  return variables[key] = variable;
}

static std::string getStateKey(const fb::Tensor &variable) {
  return "tensor " + llvm::utostr(uintptr_t(&variable));
}

Tensor Translator::lookUp(const fb::Graph &graph, int64_t index,
                          const Scope &scope) {
  const fb::Tensor &declared = file.getTensor(graph, index);
  if (auto found = scope.find(index); found != scope.end()) {
    file.budget.spendBytes(found->second.scales.size() +
                           found->second.variable.size());
    return found->second;
  }
  Tensor tensor = file.describe(graph, declared);
  if (declared.is_variable()) {
    // LiteRT clears the bytes, except that int8 starts at its zero point.
    int64_t initial = tensor.is(fb::TensorType::INT8)    ? tensor.getZeroPoint()
                      : tensor.is(fb::TensorType::UINT8) ? -128
                                                         : 0;
    Extents shape = file.getSavedShape(declared);
    tosa::VariableOp variable =
        getVariable(getStateKey(declared), shape, tensor.storage, initial);
    return tensor.with(tosa::VariableReadOp::create(
        b, b.getCheckedType(shape, tensor.storage), variable.getSymName()));
  }
  DenseElementsAttr data = file.getData(declared);
  require(data != nullptr,
          "uses tensor " + Twine(index) + " before it has a value");
  return tensor.with(b.dense(data));
}

void Translator::recordWrites(const Layer &layer, Operation *standIn) {
  Code code = file.getCode(layer.op);
  if (code == Code::READ_VARIABLE)
    return;
  SmallVector<Attribute> names;
  for (auto [index, input] :
       llvm::zip(file.read(layer.op.inputs()), layer.inputs)) {
    if (!input)
      continue;
    const fb::Tensor &declared = file.getTensor(layer.graph, index);
    if (declared.is_variable())
      names.push_back(b.getStringAttr(getVariableName(getStateKey(declared))));
    else if (!input->variable.empty())
      names.push_back(b.getStringAttr(getVariableName(input->variable)));
  }
  if ((code == Code::ASSIGN_VARIABLE && names.empty()) ||
      callsGraphThatWrites(file, layer.op))
    standIn->setAttr(writesAttrName, b.getArrayAttr({}));
  else if (!names.empty())
    standIn->setAttr(writesAttrName, b.getArrayAttr(names));
}

void Translator::standIn(Layer &layer, const Refusal &refusal) {
  ++refusals;
  Values operands;
  for (const std::optional<Tensor> &input : layer.inputs)
    if (input && input->value && !llvm::is_contained(input->getShape(), 0))
      operands.push_back(input->value);
  SmallVector<Type> types;
  layer.outputs.clear();
  for (int64_t index : file.read(layer.op.outputs())) {
    const fb::Tensor &declared = file.getTensor(layer.graph, index);
    Tensor tensor{.type = declared.type(), .storage = b.getI8Type()};
    try {
      tensor = file.describe(layer.graph, declared);
    } catch (const Refusal &) {
      // The operator is refused already.
    }
    Extents shape = file.getOpenShape(declared);
    llvm::replace(shape, int64_t{0}, openExtent);
    types.push_back(RankedTensorType::get(shape, tensor.storage));
    layer.outputs.push_back(tensor);
  }
  auto op =
      tosa::CustomOp::create(b, types, file.getName(layer.op),
                             refusal.isLacking ? lackingDomain : refusedDomain,
                             refusal.reason, operands);
  recordWrites(layer, op);
  for (auto [output, result] :
       llvm::zip_equal(layer.outputs, op.getResults())) {
    output.value = result;
    if (output.is(fb::TensorType::COMPLEX64))
      output.imaginary = result;
  }
}

/// Gives each output an op of its own with its name, where a model can be cut.
void Translator::nameOutputs(Layer &layer, Operation *checkpoint) {
  for (auto [i, output] : llvm::enumerate(layer.outputs)) {
    if (!output.value || output.imaginary ||
        output.value.getDefiningOp<tosa::ConstOp>())
      continue;
    Location loc =
        getLoc(file.getTensor(layer.graph, layer.op.outputs()->Get(i)));
    Operation *op = output.value.getDefiningOp();
    if (op != getCheckpoint() || op == checkpoint || !op ||
        op->getNumResults() != 1 || op->hasAttr(tensorTypeAttrName)) {
      op = tosa::IdentityOp::create(b, output.value.getType(), output.value);
      output.value = op->getResult(0);
    }
    op->setLoc(loc);
    op->setAttr(tensorTypeAttrName, TypeAttr::get(output.getDeclaredType()));
  }
}

void Translator::translate(const fb::Graph &graph, const fb::Operator &op,
                           Scope &scope, bool isRoundedLater) {
  file.budget.spendOp();
  Extents inputs = file.read(op.inputs()), outputs = file.read(op.outputs());
  file.budget.spendBytes(inputs.size() + outputs.size(), 16);
  b.setLoc(outputs.empty() ? module.getLoc()
                           : getLoc(file.getTensor(graph, outputs.front())));
  Layer layer{*this, file, b, graph, op};
  layer.isRoundedLater = isRoundedLater;
  Operation *start = getCheckpoint(), *checkpoint = start;
  Location loc = b.getLoc();
  try {
    for (int64_t index : inputs) {
      layer.inputs.push_back(index == -1 ? std::optional<Tensor>()
                                         : lookUp(graph, index, scope));
      checkpoint = getCheckpoint();
    }
    for (int64_t index : outputs)
      layer.outputs.push_back(
          file.describe(graph, file.getTensor(graph, index)));
    translateLayer(layer);
  } catch (const Refusal &refusal) {
    rollBack(checkpoint);
    b.setLoc(loc);
    standIn(layer, refusal);
  }
  nameOutputs(layer, start);
  for (auto [index, output] : llvm::zip_equal(outputs, layer.outputs))
    scope[index] = std::move(output);
}

Tensors Translator::call(int64_t index, ArrayRef<Tensor> arguments) {
  llvm::SaveAndRestore nested(depth, depth + 1);
  // A level of ours can be two of TOSA's.
  if (2 * depth > maxModelNesting)
    throw FileError{"graphs call themselves, or are nested deeper than the "
                    "limit of " +
                    std::to_string(maxModelNesting / 2) +
                    "; export the model with less nesting"};
  file.budget.spendOp();
  const fb::Graph &graph = file.getGraph(index);
  Extents inputs = file.read(graph.inputs());
  require(inputs.size() == arguments.size(),
          "calls a graph with the wrong number of inputs");
  Scope scope;
  for (auto [input, argument] : llvm::zip_equal(inputs, arguments)) {
    Tensor tensor = file.describe(graph, file.getTensor(graph, input));
    require(tensor.type == argument.type, "calls a graph with the wrong types");
    tensor.value = argument.value;
    tensor.imaginary = argument.imaginary;
    tensor.variable = argument.variable;
    scope[input] = std::move(tensor);
  }

  Location loc = b.getLoc();
  if (graph.operators()) {
    BitVector rounded = findOperatorsRoundedLater(file, graph);
    for (unsigned i = 0; i < rounded.size(); ++i)
      translate(graph, *graph.operators()->Get(i), scope, rounded[i]);
  }
  b.setLoc(loc);
  Tensors results;
  for (int64_t output : file.read(graph.outputs())) {
    file.budget.spendOp();
    results.push_back(lookUp(graph, output, scope));
  }
  return results;
}

/// The zero points are the tensor's own, which a unit expects of an input.
static Value changeSignedness(Builder &b, Value x, const Tensor &tensor,
                              bool toUnsigned) {
  int64_t inside = tensor.zeroPoints.size() > 1 ? -128 : tensor.getZeroPoint();
  int64_t outside = inside + 128;
  Values operands{b.scalar(b.getI32Type(), 1 << 30),
                  b.scalar(b.getI8Type(), 30),
                  b.scalar(b.getI8Type(), toUnsigned ? inside : outside),
                  b.scalar(b.getI8Type(), toUnsigned ? outside : inside)};
  return b.unary<tosa::RescaleOp>(
      x, operands[0], operands[1], operands[2], operands[3], true,
      tosa::RoundingMode::SINGLE_ROUND, false, !toUnsigned, toUnsigned);
}

Extents getOutsideShape(Extents shape, const Tensor &declared) {
  if (declared.is(fb::TensorType::COMPLEX64))
    shape.push_back(2);
  return shape;
}

Value toOutside(Builder &b, const Tensor &tensor) {
  if (!tensor.value)
    tensor.lackType();
  if (tensor.imaginary) {
    Extents shape = joinShapes(tensor.getShape(), 1);
    return b.concat(
        {b.reshape(tensor.value, shape), b.reshape(tensor.imaginary, shape)},
        -1);
  }
  if (!tensor.is(fb::TensorType::UINT8))
    return tensor.value;
  return changeSignedness(b, tensor.value, tensor, /*toUnsigned=*/true);
}

Tensor fromOutside(Builder &b, Value value, Tensor declared) {
  declared.value = value;
  if (declared.is(fb::TensorType::UINT8))
    declared.value = changeSignedness(b, value, declared, /*toUnsigned=*/false);
  if (declared.is(fb::TensorType::COMPLEX64)) {
    ArrayRef<int64_t> shape = getExtents(value).drop_back();
    declared.value = b.reshape(b.sliceAxis(value, -1, 0, 1), shape);
    declared.imaginary = b.reshape(b.sliceAxis(value, -1, 1, 1), shape);
  }
  return declared;
}

} // namespace tosac::tflite
