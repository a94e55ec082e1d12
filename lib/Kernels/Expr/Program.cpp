#include "lib/Kernels/Expr/Program.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace tosac::kernel {

int64_t costOf(const Expr &node) {
  switch (node.kind) {
  case Kind::Constant:
  case Kind::Accumulator:
    return 0;
  case Kind::Load:
    return node.operands.empty() ? 0 : 20;
  case Kind::Scale:
    return 10;
  case Kind::FloatScale:
  case Kind::MulHigh:
  case Kind::MulHighUnsigned:
    return 5;
  case Kind::Opaque:
    return isa<math::MathDialect>(node.prototype->getDialect()) ? 16 : 1;
  default:
    return node.type.isInteger(64) ? 4 : 1;
  }
}

std::vector<const Expr *> Program::nodes() const {
  SmallVector<const Expr *> roots;
  for (const Check &check : checks)
    roots.push_back(check.condition);
  for (const Output &output : outputs) {
    roots.push_back(output.value);
    if (output.accumulator)
      roots.append({output.initial, output.result});
  }
  return postOrder(roots);
}

SmallVector<Form> Program::readForms() const {
  SmallVector<Form> all;
  for (const Expr *node : nodes())
    if (node->kind == Kind::Load || node->kind == Kind::Index)
      all.push_back(node->form);
  return all;
}

SmallVector<Form> Program::forms() const {
  SmallVector<Form> all = readForms();
  for (const Output &output : outputs)
    all.push_back(output.form);
  return all;
}

int64_t Program::cost() const {
  int64_t total = 0;
  for (const Expr *node : nodes())
    total += costOf(*node);
  return total;
}

/// The elements that `form` reaches, at most.
static int64_t countReached(const Form &form, ArrayRef<int64_t> extents) {
  int64_t count = 1;
  for (auto [stride, extent] : llvm::zip_equal(form.strides, extents))
    count *= stride ? extent : 1;
  return count;
}

static int64_t countBytesOfPart(Value tensor, int64_t elements) {
  auto type = cast<ShapedType>(tensor.getType());
  return std::min(elements, type.getNumElements()) *
         ceilDiv(type.getElementTypeBitWidth(), 8);
}

int64_t Program::countBytesRead() const {
  DenseMap<Value, int64_t> elements;
  for (const Expr *node : nodes())
    if (node->buffer && node->buffer->tensor)
      elements[node->buffer->tensor] += node->operands.empty()
                                            ? countReached(node->form, extents)
                                            : llvm::product_of(extents);
  int64_t bytes = 0;
  for (auto [tensor, count] : elements)
    bytes += countBytesOfPart(tensor, count);
  return bytes;
}

int64_t Program::countBytesWritten() const {
  int64_t bytes = 0;
  for (const Output &output : outputs)
    if (output.tensor)
      bytes +=
          countBytesOfPart(output.tensor, countReached(output.form, extents));
  return bytes;
}

void Program::addToOutput(int64_t offset) {
  const Expr *&value = outputs.front().value;
  if (offset)
    value = graph.binary(Kind::Add, value, graph.constant(offset));
}

void Program::rewrite(function_ref<const Expr *(const Expr *)> replace) {
  DenseMap<const Expr *, const Expr *> replaced;
  for (const Expr *node : nodes()) {
    SmallVector<const Expr *, 3> operands;
    for (const Expr *operand : node->operands)
      operands.push_back(replaced.at(operand));
    const Expr *replacement = replace(graph.withOperands(node, operands));
    replaced[node] = replacement;
  }
  for (Check &check : checks)
    check.condition = replaced.at(check.condition);
  for (Output &output : outputs) {
    output.value = replaced.at(output.value);
    output.initial = replaced.lookup(output.initial);
    output.result = replaced.lookup(output.result);
  }
}

void optimize(Program &program) {
  packArgMax(program);
  fitByteFunctions(program);
  expandScales(program);
}

} // namespace tosac::kernel
