// What each kind of node computes, at compile time.

#include "lib/Kernels/Expr/Expr.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;

namespace tosac::kernel {

/// The ops of f32 that IEEE 754 defines to the bit, on and to bits, and the
/// logic of their comparisons.
static std::optional<Wide> evaluateOpaque(Operation *op, ArrayRef<int64_t> x) {
  using Result = std::optional<Wide>;
  Type from = op->getOperand(0).getType(), to = op->getResult(0).getType();
  auto bits = [](float value) { return llvm::bit_cast<uint32_t>(value); };
  if (from.isInteger(1) && isa<arith::XOrIOp>(op))
    return x[0] ^ x[1];
  if (to.isF32() && isa<arith::SIToFPOp>(op) && !from.isInteger(1))
    return bits(float(x[0]));
  if (!from.isF32())
    return std::nullopt;
  auto a = llvm::bit_cast<float>(uint32_t(x.front())),
       b = llvm::bit_cast<float>(uint32_t(x.back()));
  return TypeSwitch<Operation *, Result>(op)
      .Case([&](arith::AddFOp) { return bits(a + b); })
      .Case([&](arith::SubFOp) { return bits(a - b); })
      .Case([&](arith::MulFOp) { return bits(a * b); })
      .Case([&](arith::DivFOp) { return bits(a / b); })
      .Case([&](math::RsqrtOp) { return bits(1 / std::sqrt(a)); })
      .Case([&](math::RoundEvenOp) { return bits(std::rint(a)); })
      .Case([&](arith::CmpFOp compare) {
        return arith::applyCmpPredicate(compare.getPredicate(), APFloat(a),
                                        APFloat(b));
      })
      .Case([&](arith::FPToSIOp) {
        return to.isInteger(32) && a >= -0x1p31f && a < 0x1p31f
                   ? Result(int32_t(a))
                   : std::nullopt;
      })
      .Default(std::nullopt);
}

static std::optional<Wide> evaluateExactly(const Expr &node,
                                           ArrayRef<int64_t> operands) {
  if (operands.empty())
    return node.kind == Kind::Constant ? std::optional<Wide>(node.value)
                                       : std::nullopt;
  const int64_t *x = operands.data();
  Wide a = x[0];
  switch (node.kind) {
  case Kind::Add:
    return a + x[1];
  case Kind::Sub:
    return a - x[1];
  case Kind::Mul:
    return a * x[1];
  case Kind::MulHigh:
    return a * x[1] >> 32;
  case Kind::MulHighUnsigned:
    return Wide(uint32_t(x[0])) * uint32_t(x[1]) >> 32;
  case Kind::ShiftLeft:
  case Kind::ShiftRight:
    if (x[1] < 0 || x[1] > 63)
      return std::nullopt;
    return node.kind == Kind::ShiftLeft ? a << x[1] : a >> x[1];
  case Kind::And:
    return a & x[1];
  case Kind::Min:
    return std::min(x[0], x[1]);
  case Kind::Max:
    return std::max(x[0], x[1]);
  case Kind::Clamp:
    return std::clamp(x[0], node.range.min, node.range.max);
  case Kind::Wrap:
    return llvm::SignExtend64(x[0], node.value);
  case Kind::Scale:
    if (x[2] < 1 || x[2] > 63)
      return std::nullopt;
    return applyScale(x[0], x[1], x[2], node.value);
  case Kind::Compare:
    return arith::applyCmpPredicate(arith::CmpIPredicate(node.value),
                                    APInt(64, x[0], true),
                                    APInt(64, x[1], true));
  case Kind::Select:
    return x[0] ? x[1] : x[2];
  case Kind::Opaque:
    return evaluateOpaque(node.prototype, operands);
  case Kind::Load:
    a += node.form.offset;
    if (!node.form.isConstant() || a < 0 ||
        a >= Wide(node.buffer->values.size()))
      return std::nullopt;
    return node.buffer->values[size_t(a)];
  default:
    return std::nullopt;
  }
}

std::optional<int64_t> evaluate(const Expr &node, ArrayRef<int64_t> operands) {
  std::optional<Wide> exact = evaluateExactly(node, operands);
  if (!exact)
    return std::nullopt;
  bool staysInRange = node.range.contains(*exact, *exact);
  return staysInRange || !node.type.isInteger(32) ? int64_t(*exact)
                                                  : int32_t(*exact);
}

std::vector<const Expr *> postOrder(ArrayRef<const Expr *> roots) {
  std::vector<const Expr *> order;
  DenseSet<const Expr *> seen;
  SmallVector<std::pair<const Expr *, size_t>> stack;
  auto visit = [&](const Expr *node) {
    if (seen.insert(node).second)
      stack.emplace_back(node, 0);
  };
  for (const Expr *root : roots) {
    visit(root);
    while (!stack.empty()) {
      auto &[node, next] = stack.back();
      if (next < node->operands.size())
        visit(node->operands[next++]);
      else
        order.push_back(stack.pop_back_val().first);
    }
  }
  return order;
}

bool dependsOnAccumulator(const Expr *node) {
  return llvm::any_of(postOrder(node), [](const Expr *e) {
    return e->kind == Kind::Accumulator;
  });
}

std::optional<KnownLayout> commonLayout(ArrayRef<const Expr *> nodes) {
  KnownLayout layout;
  bool varies = false;
  for (const Expr *node : nodes) {
    if (!node->isKnown())
      return std::nullopt;
    if (node->kind == Kind::Constant)
      continue;
    if (varies && layout.form != node->form)
      return std::nullopt;
    size_t size = node->buffer->values.size();
    layout = {node->form, varies ? std::min(layout.size, size) : size};
    varies = true;
  }
  return layout;
}

} // namespace tosac::kernel
