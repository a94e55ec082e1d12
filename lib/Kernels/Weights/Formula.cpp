#include "lib/Kernels/Weights/Formula.h"

using namespace mlir;

namespace tosac::kernel {

int64_t Strided::locate(ArrayRef<int64_t> indices) const {
  int64_t position = form.offset;
  for (auto [index, stride] : llvm::zip_equal(indices, form.strides))
    position += index * stride;
  return position;
}

float Strided::at(int64_t position) const {
  return isa<FloatType>(constant.getElementType())
             ? float(constant.getFloat(position))
             : float(constant.getInt(position));
}

bool Strided::operator==(const Strided &other) const {
  ArrayRef<char> a = constant.getStoredBytes(),
                 b = other.constant.getStoredBytes();
  return form == other.form && a.size() == b.size() &&
         constant.getElementType() == other.constant.getElementType() &&
         (a.data() == b.data() || a == b);
}

static void readRun(const Strided &source, ArrayRef<int64_t> indices,
                    MutableArrayRef<float> values) {
  int64_t first = source.locate(indices), stride = source.form.strides.back();
  if (stride == 0)
    return llvm::fill(values, source.at(first));
  const char *bytes = source.constant.getStoredBytes().data();
  bool isF32 = source.constant.getElementType().isF32();
  for (auto [index, value] : llvm::enumerate(values)) {
    int64_t position = first + int64_t(index) * stride;
    if (isF32)
      std::memcpy(&value, bytes + position * sizeof(float), sizeof(float));
    else
      value = source.at(position);
  }
}

void Formula::evaluate(ArrayRef<int64_t> indices,
                       MutableArrayRef<float> values) const {
  readRun(codes, indices, values);
  for (const Step &step : steps) {
    if (step.kind == Step::Round) {
      for (float &value : values)
        value = float(decodeFloat(step.type, encodeFloat(step.type, value)));
      continue;
    }
    std::vector<float> operands(values.size());
    readRun(*step.operand, indices, operands);
    for (auto [value, operand] : llvm::zip_equal(values, operands))
      value = step.kind == Step::Add        ? value + operand
              : step.kind == Step::Subtract ? value - operand
                                            : value * operand;
  }
}

Range findRange(const Constant &constant) {
  if (constant.getElementType().isInteger(8)) {
    int8_t least = INT8_MAX, greatest = INT8_MIN;
    for (char byte : constant.getStoredBytes()) {
      least = std::min(least, int8_t(byte));
      greatest = std::max(greatest, int8_t(byte));
    }
    return {least, greatest};
  }
  Range range{INT64_MAX, INT64_MIN};
  for (int64_t index : llvm::seq(constant.isSplat() ? 1 : constant.size())) {
    int64_t value = constant.getInt(index);
    range = range.join({value, value});
  }
  return range;
}

} // namespace tosac::kernel
