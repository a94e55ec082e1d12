#include "lib/Target/Legality/Operators.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace mlir;

namespace tosac {
namespace {

/// Operators that have the same operands. Both lists are separated by spaces.
struct OperatorFamily {
  StringRef names;
  StringRef operands;
};

constexpr OperatorFamily operatorFamilies[] = {
    {"conv2d conv3d depthwise_conv2d transpose_conv2d",
     "input weight bias input_zp weight_zp"},
    {"matmul", "input weight input_zp weight_zp"},
    {"avg_pool2d negate", "input input_zp output_zp"},
    {"abs argmax bitwise_not cast ceil clamp clz concat cos erf exp floor "
     "identity log logical_not max_pool2d reciprocal reduce_all reduce_any "
     "reduce_max reduce_min reduce_product reduce_sum reverse rfft2d rsqrt "
     "sigmoid sin tanh transpose",
     "input"},
    {"add arithmetic_right_shift bitwise_and bitwise_or bitwise_xor equal "
     "fft2d greater greater_equal intdiv logical_and logical_left_shift "
     "logical_or logical_right_shift logical_xor maximum minimum pow sub",
     "input input2"},
    {"mul", "input input2 shift"},
    {"table", "input table"},
    {"select", "condition input input2"},
    {"pad", "input padding pad_const"},
    {"reshape", "input shape"},
    {"slice", "input start size"},
    {"tile", "input multiples"},
    {"gather", "input indices"},
    {"scatter", "input indices updates"},
    {"resize", "input scale offset border"},
    {"rescale", "input multiplier shift input_zp output_zp"},
};

} // namespace

static const llvm::StringMap<SmallVector<StringRef>> &getOperandTable() {
  static const auto table = [] {
    llvm::StringMap<SmallVector<StringRef>> operands;
    for (const OperatorFamily &family : operatorFamilies)
      for (StringRef name : llvm::split(family.names, ' '))
        family.operands.split(operands[name], ' ');
    return operands;
  }();
  return table;
}

ArrayRef<StringRef> getOperatorNames() {
  static const auto names = [] {
    auto sorted = llvm::to_vector(getOperandTable().keys());
    llvm::sort(sorted);
    return sorted;
  }();
  return names;
}

StringRef getOperatorName(Operation *op) {
  StringRef name = op->getName().getStringRef();
  name.consume_front("tosa.");
  return name;
}

SmallVector<StringRef> getOperandNames(StringRef name) {
  return getOperandTable().lookup(name);
}

Value getNamedOperand(Operation *op, StringRef operand) {
  for (auto [name, value] :
       llvm::zip(getOperandNames(getOperatorName(op)), op->getOperands()))
    if (name == operand)
      return value;
  return {};
}

Value getMainInput(Operation *op) {
  if (Value input = getNamedOperand(op, "input"))
    return input;
  return op->getNumOperands() ? op->getOperand(0) : Value();
}

bool multipliesAndAccumulates(StringRef name) {
  return llvm::is_contained(getOperandNames(name), "weight");
}

ArrayRef<StringRef> getElementTypeNames() {
  static constexpr StringRef names[] = {"i1",  "i4",      "i8",     "i16",
                                        "i32", "i48",     "f16",    "bf16",
                                        "f32", "fp8e4m3", "fp8e5m2"};
  return names;
}

std::string getElementTypeName(Type type) {
  type = getElementTypeOrSelf(type);
  if (isa<Float8E4M3FNType>(type))
    return "fp8e4m3";
  if (isa<Float8E5M2Type>(type))
    return "fp8e5m2";
  std::string name;
  llvm::raw_string_ostream(name) << type;
  return name;
}

std::string getTypeSignature(Operation *op) {
  SmallVector<std::string> names;
  for (Value value : {getMainInput(op), getNamedOperand(op, "weight")})
    if (value)
      names.push_back(getElementTypeName(value.getType()));
  if (op->getNumResults())
    names.push_back(getElementTypeName(op->getResult(0).getType()));
  return llvm::join(names, ",");
}

} // namespace tosac
