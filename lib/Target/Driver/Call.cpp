#include "lib/Target/Driver/Call.h"

#include "lib/Target/Driver/Tile.h"
#include "lib/Target/Legality/Operators.h"
#include "lib/Tosa/Layer.h"

#include "mlir/Dialect/Tosa/IR/TosaOps.h"

using namespace mlir;
using namespace tosac;

ArrayRef<StringRef> tosac::getCallOpNames() {
  static constexpr StringRef names[] = {"conv2d",     "depthwise_conv2d",
                                        "matmul",     "avg_pool2d",
                                        "max_pool2d", "add",
                                        "sub",        "mul",
                                        "maximum",    "minimum",
                                        "table",      "rescale",
                                        "clamp"};
  return names;
}

int64_t CallTensor::getElementBytes() const {
  return type >= CallType::I32 ? 4 : type >= CallType::I16 ? 2 : 1;
}

int64_t CallTensor::getElements() const {
  return llvm::product_of(shape, int64_t{1});
}

std::array<int64_t, 4> Call::getWeightShape(int64_t channels) const {
  return {channels, layer.kernel[0], layer.kernel[1],
          layer.op == CallOp::Depthwise ? 1 : layer.input.shape[ChannelAxis]};
}

static CallType getCallType(Value value, bool isUnsigned = false) {
  Type type = getScalarType(value);
  if (type.isInteger(8))
    return isUnsigned ? CallType::U8 : CallType::I8;
  if (type.isInteger(16))
    return isUnsigned ? CallType::U16 : CallType::I16;
  if (type.isInteger(32) && !isUnsigned)
    return CallType::I32;
  return type.isF32() ? CallType::F32 : CallType::None;
}

/// Fills or folds the leading axes, to make four.
static CallTensor describeCallTensor(Value value, bool isUnsigned = false) {
  CallTensor tensor{getCallType(value, isUnsigned), {1, 1, 1, 1}};
  ArrayRef<int64_t> extents = getExtents(value);
  for (auto [fromEnd, extent] : llvm::enumerate(llvm::reverse(extents)))
    tensor.shape[3 - std::min<size_t>(fromEnd, 3)] *= extent;
  return tensor;
}

/// `value` must be a constant. A float's is 0.
static int32_t getCallZeroPoint(Value value, bool isUnsigned = false) {
  Constant constant = *getConstant(value);
  if (isa<FloatType>(constant.getElementType()))
    return 0;
  return isUnsigned ? constant.getBits(0) : constant.getInt(0);
}

static bool hasConstantParameters(Operation *op) {
  for (auto [name, value] :
       llvm::zip(getOperandNames(getOperatorName(op)), op->getOperands()))
    if (name != "input" && name != "input2" && !getConstant(value))
      return false;
  return true;
}

static bool ignoresNan(Operation *op) {
  auto mode = op->getAttrOfType<tosa::NanPropagationModeAttr>("nan_mode");
  return mode && mode.getValue() == tosa::NanPropagationMode::IGNORE &&
         isa<FloatType>(getScalarType(op->getResult(0)));
}

static bool isStaticTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape();
}

namespace {

/// Builds a call from its head outwards.
class CallReader {
public:
  CallReader(const OpRule &rule, Operation *head) : head(head) {
    call.rule = &rule;
    if (checkHead())
      readHead();
  }

  /// Each changes nothing if it returns false.
  bool fuseInput(Operation *source);
  bool fuseResult(Operation *next);

  Call call;
  /// Without its unit.
  std::optional<FailedLimit> obstacle;

private:
  bool refuse(StringRef property, const Twine &value, StringRef bound,
              FailedLimit::Kind kind = FailedLimit::Kind::Subset) {
    obstacle = {kind,
                "",
                property.str(),
                value.str(),
                (bound + " for a call").str(),
                call.rule->pointer + "/call"};
    return false;
  }

  bool checkTensor(Value value);
  bool checkHead();
  void readHead();
  void readWindow();
  void readLayer(const Layer &source);
  void readElementwise();
  void setOutputType(CallType type);
  bool fuseBias(tosa::AddOp add);
  bool fuseRescale(tosa::RescaleOp rescale);
  bool fuseClamp(tosa::ClampOp clamp);

  Operation *head;
  CallLayer &layer = call.layer;
  bool clamps = false;
};

} // namespace

bool CallReader::checkTensor(Value value) {
  if (!isStaticTensor(value.getType()))
    return refuse("a shape", "open", "pinned by --input-shape");
  if (getCallType(value) == CallType::None)
    return refuse("an element type", getElementTypeName(value.getType()),
                  "i8, i16, i32 or f32");
  // Widening to 32 bits must leave room too.
  constexpr int64_t mostElements = INT32_MAX / 4;
  int64_t elements = getTensorType(value).getNumElements();
  if (elements == 0 || elements > mostElements)
    return refuse("a tensor's size", Twine(elements), "from 1 to 2^29 - 1");
  return true;
}

bool CallReader::checkHead() {
  if (!llvm::is_contained(getCallOpNames(), getOperatorName(head)))
    return refuse("the op", getOperatorName(head), "another");
  for (auto [name, value] :
       llvm::zip(getOperandNames(getOperatorName(head)), head->getOperands())) {
    if (!checkTensor(value))
      return false;
    bool isData = name == "input" || name == "input2" ||
                  (name == "weight" && isa<tosa::MatMulOp>(head) &&
                   !call.rule->call->repacks);
    if (!isData && !getConstant(value))
      return refuse(name, "computed at run time", "a constant",
                    FailedLimit::Kind::Constant);
  }
  for (StringRef name : {"kernel", "stride", "dilation", "pad"})
    if (auto values = head->getAttrOfType<DenseI64ArrayAttr>(name))
      for (int64_t value : values.asArrayRef())
        if (value > INT16_MAX)
          return refuse(name, Twine(value), "at most 32767");
  if (ignoresNan(head))
    return refuse("nan_mode", "IGNORE", "PROPAGATE");
  return checkTensor(head->getResult(0));
}

void CallReader::setOutputType(CallType type) {
  layer.output.type = type;
  int64_t bits = 8 * layer.output.getElementBytes();
  bool isUnsigned = type == CallType::U8 || type == CallType::U16;
  layer.min = isUnsigned ? 0 : llvm::minIntN(bits);
  layer.max = isUnsigned ? llvm::maxUIntN(bits) : llvm::maxIntN(bits);
}

void CallReader::readWindow() {
  auto copy = [&](StringRef name, auto &to) {
    if (auto values = head->getAttrOfType<DenseI64ArrayAttr>(name))
      llvm::copy(values.asArrayRef(), to.begin());
  };
  copy("kernel", layer.kernel);
  copy("stride", layer.stride);
  copy("dilation", layer.dilation);
  copy("pad", layer.pad);
}

void CallReader::readLayer(const Layer &source) {
  call.weights = source.weight;
  call.packsWeights = true;
  layer.weightType = getCallType(source.weight);
  layer.input.zeroPoint = getCallZeroPoint(source.inputZp);
  layer.weightZeroPoint = getCallZeroPoint(source.weightZp);
  if (!source.isMatmul()) {
    call.biases = {source.bias};
    for (int axis : {0, 1})
      layer.kernel[axis] = source.getKernel(axis);
    return;
  }
  for (CallTensor *tensor : {&layer.input, &layer.output})
    std::swap(tensor->shape[BatchAxis], tensor->shape[RowAxis]);
  call.packsWeights = source.getBatch() == 1 && getConstant(source.weight);
  if (call.rule->call->repacks && !call.packsWeights)
    refuse("batch", Twine(source.getBatch()), "1, with a weight_layout,");
}

void CallReader::readElementwise() {
  call.input2 = head->getOperand(1);
  layer.input2 = describeCallTensor(call.input2);
  if (auto mul = dyn_cast<tosa::MulOp>(head))
    layer.productShift = getConstant(mul.getShift())->getInt(0);
  for (const CallTensor &input : {layer.input, layer.input2})
    if (!llvm::is_contained({1, layer.output.shape[BatchAxis]},
                            input.shape[BatchAxis]))
      refuse("the broadcast", "along some of the leading axes",
             "along all or none before the last three");
}

void CallReader::readHead() {
  layer.op =
      static_cast<CallOp>(llvm::find(getCallOpNames(), getOperatorName(head)) -
                          getCallOpNames().begin());
  call.input = head->getOperand(0);
  call.result = head->getResult(0);
  layer.input = describeCallTensor(call.input);
  layer.output = describeCallTensor(call.result);
  setOutputType(layer.output.type);
  readWindow();

  if (std::optional<Layer> source = Layer::get(head)) {
    readLayer(*source);
  } else if (auto pool = dyn_cast<tosa::AvgPool2dOp>(head)) {
    layer.input.zeroPoint = getCallZeroPoint(pool.getInputZp());
    layer.output.zeroPoint = getCallZeroPoint(pool.getOutputZp());
  } else if (auto table = dyn_cast<tosa::TableOp>(head)) {
    call.weights = table.getTable();
    call.packsWeights = true;
    layer.weightType = CallType::I8;
    if (layer.input.type != CallType::I8 ||
        getTensorType(call.weights).getNumElements() != 256)
      refuse("the table", "interpolated", "256 values of i8");
  } else if (auto rescale = dyn_cast<tosa::RescaleOp>(head)) {
    layer.input.type = getCallType(call.input, rescale.getInputUnsigned());
    layer.input.zeroPoint =
        getCallZeroPoint(rescale.getInputZp(), rescale.getInputUnsigned());
    if (layer.input.type == CallType::None || !fuseRescale(rescale))
      refuse("the rescale", "inexact, or of unsigned 32 bits", "neither");
  } else if (auto clamp = dyn_cast<tosa::ClampOp>(head)) {
    fuseClamp(clamp);
  } else if (!isa<tosa::MaxPool2dOp>(head)) {
    readElementwise();
  }
}

bool CallReader::fuseInput(Operation *source) {
  auto rescale = dyn_cast<tosa::RescaleOp>(source);
  if (obstacle || !call.input2 || !rescale || rescale.getPerChannel() ||
      rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND ||
      !hasConstantParameters(rescale) ||
      !isStaticTensor(rescale.getInput().getType()) ||
      getCallType(rescale, rescale.getOutputUnsigned()) != CallType::I32)
    return false;
  CallTensor tensor =
      describeCallTensor(rescale.getInput(), rescale.getInputUnsigned());
  tensor.zeroPoint =
      getCallZeroPoint(rescale.getInputZp(), rescale.getInputUnsigned());
  CallScale scale{
      static_cast<int32_t>(getConstant(rescale.getMultiplier())->getInt(0)),
      static_cast<int32_t>(getConstant(rescale.getShift())->getInt(0)),
      rescale.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND};
  if (tensor.type == CallType::None || scale.shift == 0)
    return false;
  bool isFirst = call.input == rescale.getResult();
  (isFirst ? call.input : call.input2) = rescale.getInput();
  (isFirst ? layer.input : layer.input2) = tensor;
  (isFirst ? layer.inputScale : layer.input2Scale) = scale;
  return true;
}

bool CallReader::fuseBias(tosa::AddOp add) {
  Value other = add->getOperand(add->getOperand(0) == call.result ? 1 : 0);
  std::optional<Constant> bias = getConstant(other);
  // Float sums must not be regrouped.
  bool mayJoin = call.biases.empty() || layer.output.type != CallType::F32;
  if (!call.multiplies() || layer.rescales || clamps || !mayJoin || !bias ||
      add.getType() != call.result.getType())
    return false;
  int64_t channels = layer.output.shape[ChannelAxis];
  if (bias->size() != 1 &&
      (bias->size() != channels || bias->getShape().back() != channels))
    return false;
  call.biases.push_back(other);
  return true;
}

bool CallReader::fuseRescale(tosa::RescaleOp rescale) {
  CallType type = getCallType(rescale, rescale.getOutputUnsigned());
  if (layer.rescales || clamps || layer.op == CallOp::AvgPool ||
      type == CallType::None || !hasConstantParameters(rescale) ||
      rescale.getRoundingMode() == tosa::RoundingMode::INEXACT_ROUND)
    return false;
  if (rescale != head && (rescale.getInputUnsigned() ||
                          getCallZeroPoint(rescale.getInputZp()) != 0))
    return false;
  if (rescale.getPerChannel() &&
      describeCallTensor(rescale).shape[ChannelAxis] !=
          layer.output.shape[ChannelAxis])
    return false;
  call.multipliers = rescale.getMultiplier();
  call.shifts = rescale.getShift();
  layer.rescales = true;
  layer.doubleRound =
      rescale.getRoundingMode() == tosa::RoundingMode::DOUBLE_ROUND;
  layer.output.zeroPoint =
      getCallZeroPoint(rescale.getOutputZp(), rescale.getOutputUnsigned());
  setOutputType(type);
  return true;
}

bool CallReader::fuseClamp(tosa::ClampOp clamp) {
  // A clamp would read unsigned results as signed.
  if (clamps || ignoresNan(clamp) || getCallType(clamp) != layer.output.type)
    return false;
  clamps = true;
  if (layer.output.type == CallType::F32) {
    layer.floatMin = cast<FloatAttr>(clamp.getMinVal()).getValueAsDouble();
    layer.floatMax = cast<FloatAttr>(clamp.getMaxVal()).getValueAsDouble();
  } else {
    layer.min = cast<IntegerAttr>(clamp.getMinVal()).getValue().getSExtValue();
    layer.max = cast<IntegerAttr>(clamp.getMaxVal()).getValue().getSExtValue();
  }
  return true;
}

bool CallReader::fuseResult(Operation *next) {
  if (obstacle || !isStaticTensor(next->getResult(0).getType()))
    return false;
  bool fuses = isa<tosa::ReshapeOp>(next);
  if (auto add = dyn_cast<tosa::AddOp>(next))
    fuses = fuseBias(add);
  else if (auto rescale = dyn_cast<tosa::RescaleOp>(next))
    fuses = fuseRescale(rescale);
  else if (auto clamp = dyn_cast<tosa::ClampOp>(next))
    fuses = fuseClamp(clamp);
  if (fuses)
    call.result = next->getResult(0);
  return fuses;
}

std::optional<Call> tosac::getCall(const FusedGroup &group,
                                   const OpRule &rule) {
  CallReader reader(rule, group.head);
  bool isAfter = false;
  for (Operation *op : group.ops) {
    if (op == group.head)
      isAfter = true;
    else if (isAfter ? !reader.fuseResult(op) : !reader.fuseInput(op))
      return std::nullopt;
  }
  return reader.obstacle ? std::nullopt : std::optional(reader.call);
}

size_t tosac::countCallable(const OpRule &rule, Operation *head,
                            ArrayRef<Operation *> chain) {
  CallReader reader(rule, head);
  size_t count = 0;
  while (count < chain.size() && reader.fuseResult(chain[count]))
    ++count;
  return count;
}

bool tosac::isCallableInput(const OpRule &rule, Operation *head,
                            Operation *source) {
  return CallReader(rule, head).fuseInput(source);
}

std::optional<FailedLimit>
tosac::findCallObstacle(const Unit &unit, const OpRule &rule, Operation *op) {
  auto fail = [&](StringRef property, const Twine &value, const Twine &bound,
                  const Twine &pointer) {
    return FailedLimit{FailedLimit::Kind::Subset,
                       unit.name,
                       property.str(),
                       value.str(),
                       bound.str(),
                       pointer.str()};
  };
  CallReader reader(rule, op);
  if (reader.obstacle) {
    reader.obstacle->unit = unit.name;
    return reader.obstacle;
  }
  SmallVector<Operation *> chain = getFusedOps(rule, op);
  if (chain.empty() && !rule.followedBy.empty())
    return fail("the next op", "one that a call cannot describe",
                "one that it can", rule.pointer + "/followed_by");

  // Placement may stop anywhere along the chain. Fused inputs only get smaller.
  auto measure = [&] {
    const Call &call = reader.call;
    return unit.driver->scratchpad
               ? TileGeometry(call, unit).getLeastBytes()
               : std::max(call.getScratchBytes(call.layer.input.getElements(),
                                               call.layer.output.getElements()),
                          ConstantsLayout(call, unit).bytes);
  };
  int64_t needed = rule.followedBy.empty() ? measure() : 0;
  for (Operation *next : chain) {
    reader.fuseResult(next);
    needed = std::max(needed, measure());
  }
  if (const auto &pad = unit.driver->scratchpad; pad && needed > pad->bytes)
    return fail("its smallest tile", Twine(needed) + " bytes",
                "at most " + Twine(pad->bytes),
                "/memories/" + Twine(pad->memory) + "/bytes");
  if (needed > INT32_MAX)
    return fail("its scratch or its weights", Twine(needed) + " bytes",
                "under 2 GiB for a call", rule.pointer + "/call");
  return std::nullopt;
}
