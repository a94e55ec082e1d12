#include "lib/Kernels/Expr/Form.h"

#include "llvm/ADT/STLExtras.h"

using namespace mlir;

namespace tosac::kernel {

Form Form::rowMajor(ArrayRef<int64_t> shape) {
  Form form = zero(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis])
    form.strides[axis] = shape[axis] == 1 ? 0 : stride;
  return form;
}

Form Form::ofLoop(ArrayRef<int64_t> extents, size_t loop) {
  Form form = zero(extents.size());
  form.strides[loop] = extents[loop] != 1;
  return form;
}

void Form::addScaled(const Form &other, int64_t factor) {
  offset += other.offset * factor;
  for (auto [stride, added] : llvm::zip_equal(strides, other.strides))
    stride += added * factor;
}

Form Form::compose(ArrayRef<Form> subscripts, size_t loops) const {
  Form result{offset, Shape(loops, 0)};
  for (auto [subscript, stride] : llvm::zip_equal(subscripts, strides))
    result.addScaled(subscript, stride);
  return result;
}

bool Form::isConstant() const {
  return llvm::all_of(strides, [](int64_t stride) { return stride == 0; });
}

std::optional<SmallVector<Form>> splitForm(const Form &flat,
                                           ArrayRef<int64_t> extents,
                                           ArrayRef<int64_t> shape) {
  SmallVector<Form> subscripts;
  Form rest = flat;
  Form dense = Form::rowMajor(shape);
  for (auto [size, step] : llvm::zip_equal(shape, dense.strides)) {
    Form &subscript = subscripts.emplace_back(Form::zero(extents.size()));
    if (size == 1)
      continue;
    int64_t largest = subscript.offset = rest.offset / step;
    for (auto [loop, extent] : llvm::enumerate(extents)) {
      if (rest.strides[loop] < 0)
        return std::nullopt;
      subscript.strides[loop] = rest.strides[loop] / step;
      largest += subscript.strides[loop] * (extent - 1);
    }
    if (largest >= size)
      return std::nullopt;
    rest.addScaled(subscript, -step);
  }
  return subscripts;
}

void coalesceLoops(MutableArrayRef<int64_t> extents, ArrayRef<int> order,
                   ArrayRef<Form> forms) {
  int inner = -1;
  for (int loop : llvm::reverse(order)) {
    if (extents[loop] == 1)
      continue;
    auto continues = [&](const Form &form) {
      return form.strides[loop] == form.strides[inner] * extents[inner];
    };
    if (inner >= 0 && llvm::all_of(forms, continues))
      extents[inner] *= std::exchange(extents[loop], 1);
    else
      inner = loop;
  }
}

SmallVector<int> loopsByStride(const Form &form, ArrayRef<int64_t> extents) {
  SmallVector<int> loops;
  for (auto [loop, extent] : llvm::enumerate(extents))
    if (extent > 1 && form.strides[loop] != 0)
      loops.push_back(loop);
  llvm::sort(loops,
             [&](int a, int b) { return form.strides[a] > form.strides[b]; });
  return loops;
}

} // namespace tosac::kernel
