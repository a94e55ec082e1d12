// Operators that call graphs, keep variables, or call the user's code.

#include "lib/Formats/Tflite/Translator.h"

#include "flatbuffers/flexbuffers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace tosac::tflite {

static Tensors getArguments(const Layer &layer, size_t first = 0) {
  Tensors arguments;
  for (size_t index = first; index < layer.inputs.size(); ++index)
    arguments.push_back(layer.getAnyInput(index));
  return arguments;
}

static Value setOutputs(Layer &layer, ArrayRef<Tensor> results) {
  require(results.size() == layer.outputs.size(),
          "calls a graph with the wrong number of outputs");
  for (auto [output, result] : llvm::zip_equal(layer.outputs, results)) {
    output.value = result.value;
    output.imaginary = result.imaginary;
    output.variable = result.variable;
  }
  return {};
}

static Value getCarriedValue(const Tensor &tensor) {
  if (!tensor.value || tensor.imaginary)
    tensor.lackType();
  return tensor.value;
}

static Value getCondition(Builder &b, ArrayRef<Tensor> tensors) {
  require(tensors.size() == 1 && tensors.front().is(fb::TensorType::BOOL),
          "needs one boolean for its condition");
  return b.reshape(getCarriedValue(tensors.front()), 1);
}

static Value translateIf(Layer &layer) {
  Builder &b = layer.b;
  const auto &options = layer.getOptions<fb::IfOptions>();
  Value condition = getCondition(b, layer.in(0));
  Tensors arguments = getArguments(layer, 1);
  if (std::optional<Constant> known = getConstant(condition))
    return setOutputs(layer, layer.translator.call(known->getInt(0)
                                                       ? options.then_graph()
                                                       : options.else_graph(),
                                                   arguments));
  Region branches[2];
  Values yielded[2];
  for (int i : {0, 1})
    yielded[i] = b.fillRegion(branches[i], {}, [&](ArrayRef<Value>) {
      int64_t graph = i == 0 ? options.then_graph() : options.else_graph();
      return llvm::map_to_vector<6>(layer.translator.call(graph, arguments),
                                    getCarriedValue);
    });
  SmallVector<Type> types(ValueRange(yielded[0]).getTypes());
  require(llvm::equal(types, ValueRange(yielded[1]).getTypes()) &&
              types.size() == layer.outputs.size(),
          "has branches that give different shapes");
  auto op = tosa::IfOp::create(b, types, condition, ValueRange());
  op.getThenGraph().takeBody(branches[0]);
  op.getElseGraph().takeBody(branches[1]);
  for (auto [output, result] : llvm::zip_equal(layer.outputs, op.getResults()))
    output.value = result;
  return {};
}

/// What the body passes through unchanged is not carried, so that weights stay
/// constants.
static Tensors buildWhileLoop(Layer &layer, const fb::WhileOptions &options) {
  Tensors state = getArguments(layer);
  const fb::Graph &body = layer.file.getGraph(options.body());
  Extents inputs = layer.file.read(body.inputs());
  Extents outputs = layer.file.read(body.outputs());
  require(inputs.size() == state.size() && outputs.size() == state.size(),
          "has a body with the wrong number of tensors");
  SmallVector<size_t> carried;
  for (size_t i = 0; i < state.size(); ++i)
    if (inputs[i] != outputs[i] && state[i].variable.empty())
      carried.push_back(i);
  require(!carried.empty(), "has a body that changes no tensor");

  auto getCarried = [&](ArrayRef<Tensor> tensors) {
    Values values;
    for (size_t i : carried)
      values.push_back(getCarriedValue(tensors[i]));
    return values;
  };
  auto withCarried = [&](ArrayRef<Value> values) {
    Tensors tensors = state;
    for (auto [i, value] : llvm::zip_equal(carried, values))
      tensors[i].value = value;
    return tensors;
  };
  Translator &translator = layer.translator;
  return withCarried(layer.b.loop(
      getCarried(state),
      [&](ArrayRef<Value> now) {
        return Values{getCondition(
            layer.b, translator.call(options.condition(), withCarried(now)))};
      },
      [&](ArrayRef<Value> now) {
        Tensors next = translator.call(options.body(), withCarried(now));
        for (auto [before, after] : llvm::zip_equal(state, next))
          require(before.variable == after.variable,
                  "changes which variable a handle names");
        return getCarried(next);
      }));
}

/// Nothing unless the condition is constant in every round.
static std::optional<Tensors> unrollWhileLoop(Layer &layer,
                                              const fb::WhileOptions &options) {
  constexpr int maxRounds = 4096;
  Translator &translator = layer.translator;
  Tensors state = getArguments(layer);
  for (int round = 0; round <= maxRounds; ++round) {
    std::optional<Constant> goesOn = getConstant(
        getCondition(layer.b, translator.call(options.condition(), state)));
    if (!goesOn)
      break;
    if (!goesOn->getInt(0))
      return state;
    state = translator.call(options.body(), state);
  }
  return std::nullopt;
}

/// Keras fills a sequence by slices whose sizes follow the counter. Those are
/// constant only in an unrolled loop.
static Value translateWhile(Layer &layer) {
  const auto &options = layer.getOptions<fb::WhileOptions>();
  Translator &translator = layer.translator;
  Operation *checkpoint = translator.getCheckpoint();
  size_t refusals = translator.refusals;
  std::optional<Tensors> looped;
  std::optional<Refusal> refusal;
  try {
    looped = buildWhileLoop(layer, options);
    if (translator.refusals == refusals)
      return setOutputs(layer, *looped);
  } catch (const Refusal &caught) {
    refusal = caught;
    translator.rollBack(checkpoint);
  }
  Operation *loop = translator.getCheckpoint();
  if (std::optional<Tensors> unrolled = unrollWhileLoop(layer, options)) {
    if (looped)
      loop->erase();
    return setOutputs(layer, *unrolled);
  }
  translator.rollBack(loop);
  if (refusal)
    throw *refusal;
  return setOutputs(layer, *looped);
}

static Value translateComposite(Layer &layer) {
  const auto *options = layer.op.more_options_as_CompositeOptions();
  require(options != nullptr, "has no graph");
  return setOutputs(
      layer, layer.translator.call(options->graph(), getArguments(layer)));
}

static Value translateCallOnce(Layer &layer) {
  Translator &translator = layer.translator;
  llvm::SaveAndRestore initializing(translator.isInitializing, true);
  llvm::SaveAndRestore foldsAll(layer.b.foldLimit, INT64_MAX);
  Operation *checkpoint = translator.getCheckpoint();
  size_t refusals = translator.refusals;
  translator.call(layer.getOptions<fb::CallOnceOptions>().graph(), {});
  // What was refused stays, to be reported.
  if (translator.refusals == refusals)
    translator.rollBack(checkpoint);
  return {};
}

static Value translateVarHandle(Layer &layer) {
  const auto &options = layer.getOptions<fb::VarHandleOptions>();
  StringRef container = layer.file.read(options.container());
  layer.out().variable = (Twine(container.size()) + " " + container +
                          layer.file.read(options.name()))
                             .str();
  return {};
}

static StringRef getVariableKey(const Layer &layer) {
  StringRef key = layer.getAnyInput(0).variable;
  require(!key.empty(), "needs a handle that VAR_HANDLE gave");
  return key;
}

static Value translateReadVariable(Layer &layer) {
  Translator &translator = layer.translator;
  const Tensor &result = layer.out();
  tosa::VariableOp variable = translator.findVariable(getVariableKey(layer));
  if (!variable)
    variable =
        translator.getVariable(getVariableKey(layer),
                               layer.file.getSavedShape(layer.file.getTensor(
                                   layer.graph, layer.op.outputs()->Get(0))),
                               result.storage, result.getZeroPoint());
  if (translator.isInitializing)
    return layer.b.dense(
        cast<DenseElementsAttr>(variable.getInitialValueAttr()));
  return tosa::VariableReadOp::create(layer.b, tosa::getVariableType(variable),
                                      variable.getSymName());
}

static Value translateAssignVariable(Layer &layer) {
  const Tensor &input = layer.in(1);
  tosa::VariableOp variable =
      layer.translator.getVariable(getVariableKey(layer), input.getShape(),
                                   input.storage, input.getZeroPoint());
  if (tosa::getVariableType(variable) != input.value.getType())
    lack("that changes a variable's shape");
  if (!layer.translator.isInitializing) {
    tosa::VariableWriteOp::create(layer.b, variable.getSymName(), input.value);
    return {};
  }
  std::optional<Constant> initial = getConstant(input.value);
  if (!initial)
    lack("with a first value that is not constant");
  variable.setInitialValueAttr(initial->getDenseAttribute());
  return {};
}

/// Files leave out the shapes of this operator's boxes, classes, scores and
/// count, which follow from its options.
static SmallVector<Extents> getDetectionShapes(StringRef options) {
  std::vector<uint8_t> aligned(options.bytes_begin(), options.bytes_end()),
      seen;
  require(aligned.size() >= 3 &&
              flexbuffers::VerifyBuffer(aligned.data(), aligned.size(), &seen),
          "has damaged options");
  flexbuffers::Map map = flexbuffers::GetRoot(aligned).AsMap();
  int64_t count = countElements({map["max_detections"].AsInt32(),
                                 map["max_classes_per_detection"].AsInt32()});
  require(count > 0, "gives no detections");
  return {{1, count, 4}, {1, count}, {1, count}, {1}};
}

static Value translateCustom(Layer &layer) {
  Builder &b = layer.b;
  std::string name = layer.file.getName(layer.op);
  StringRef options = layer.file.getCustomOptions(layer.op);
  SmallVector<Extents> shapes;
  for (int64_t index : layer.file.read(layer.op.outputs()))
    shapes.push_back(
        layer.file.getOpenShape(layer.file.getTensor(layer.graph, index)));
  if (name == "TFLite_Detection_PostProcess" && shapes.size() == 4)
    shapes = getDetectionShapes(options);

  Values operands;
  SmallVector<Type> types;
  auto check = [&](const Tensor &tensor, ArrayRef<int64_t> shape) {
    if (!getStorageType(tensor.type, b.getContext()))
      tensor.lackType();
    if (llvm::is_contained(shape, 0))
      lack("on tensors with no elements");
  };
  for (const std::optional<Tensor> &input : layer.inputs)
    if (input) {
      operands.push_back(toOutside(b, *input));
      check(*input, input->getShape());
    }
  for (auto [output, shape] : llvm::zip_equal(layer.outputs, shapes)) {
    check(output, shape);
    types.push_back(
        b.getCheckedType(getOutsideShape(shape, output), output.storage));
  }
  auto op = tosa::CustomOp::create(b, types, name, "TFL", options, operands);
  for (auto [output, result] : llvm::zip_equal(layer.outputs, op.getResults()))
    output = fromOutside(b, result, output);
  return {};
}

ArrayRef<Operator> getControlOperators() {
  static const Operator table[] = {
      {Code::ASSIGN_VARIABLE, translateAssignVariable},
      {Code::CALL_ONCE, translateCallOnce},
      {Code::CUSTOM, translateCustom, Open},
      {Code::IF, translateIf, Open},
      {Code::READ_VARIABLE, translateReadVariable},
      {Code::STABLEHLO_COMPOSITE, translateComposite, Open},
      {Code::VAR_HANDLE, translateVarHandle},
      {Code::WHILE, translateWhile, Open},
  };
  return table;
}

} // namespace tosac::tflite
