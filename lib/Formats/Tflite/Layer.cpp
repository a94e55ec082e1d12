#include "lib/Formats/Tflite/Layer.h"

#include "lib/Formats/Tflite/Translator.h"

#include "llvm/ADT/SetVector.h"

using namespace mlir;

namespace tosac::tflite {

const Tensor &Layer::getAnyInput(size_t index) const {
  require(has(index), "has no input " + Twine(index));
  return *inputs[index];
}

const Tensor &Layer::in(size_t index) const {
  const Tensor &input = getAnyInput(index);
  if (!input.value || input.imaginary ||
      !getStorageType(input.type, b.getContext()))
    input.lackType();
  return input;
}

Tensor &Layer::out(size_t index) {
  require(index < outputs.size(), "has no output " + Twine(index));
  return outputs[index];
}

Values Layer::getValues() const {
  Values values;
  for (size_t index = 0; index < inputs.size(); ++index)
    values.push_back(in(index).value);
  return values;
}

bool Layer::needsLastBit() const {
  return in().is(fb::TensorType::FLOAT32) &&
         (isRoundedLater || llvm::all_of(getValues(), [](Value value) {
            return getConstant(value).has_value();
          }));
}

Extents Layer::getInts(size_t index, StringRef what) const {
  return getKnownInts(in(index).value, what);
}

int64_t Layer::getInt(size_t index, StringRef what) const {
  Extents values = getInts(index, what);
  require(values.size() == 1, "needs one number for its " + what);
  return values.front();
}

/// Whether `value` is computed from constants and tensors' sizes alone.
static bool followsFromSizes(Value value, Budget &budget) {
  SetVector<Operation *> sources;
  sources.insert(value.getDefiningOp());
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next];
    if (!op || op->getNumRegions() > 0 || isa<tosa::VariableReadOp>(op))
      return false;
    if (auto custom = dyn_cast<tosa::CustomOp>(op)) {
      if (custom.getDomainName() != refusedDomain)
        return false;
      if (custom.getOperatorName() == "SHAPE")
        continue;
    }
    budget.spendBytes(op->getNumOperands(), sizeof(Value));
    for (Value operand : op->getOperands())
      sources.insert(operand.getDefiningOp());
  }
  return true;
}

Extents Layer::getResultShape(size_t index) const {
  const Tensor &shape = in(index);
  if (outputs.size() == 1 && !getConstant(shape.value) &&
      shape.getShape() != ArrayRef<int64_t>{0}) {
    Extents declared =
        file.getOpenShape(file.getTensor(graph, op.outputs()->Get(0)));
    if (shape.getShape() == ArrayRef(std::ssize(declared)) &&
        canReshapeTo(declared) && followsFromSizes(shape.value, file.budget)) {
      b.wantsShapes = true;
      return declared;
    }
  }
  Extents extents = getInts(index, "shape");
  llvm::replace(extents, int64_t{-1}, openExtent);
  return extents;
}

void Layer::setState(size_t index, Value value) {
  Value before = in(index).value;
  auto read = before.getDefiningOp<tosa::VariableReadOp>();
  require(read != nullptr, "needs a variable tensor for its state");
  require(getScalarType(value) == getScalarType(before),
          "has a state of the wrong type");
  tosa::VariableWriteOp::create(b, read.getName(),
                                b.reshape(value, getExtents(before)));
}

} // namespace tosac::tflite
