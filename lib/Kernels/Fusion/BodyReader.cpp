#include "lib/Kernels/Fusion/BodyReader.h"

#include "lib/Support/Constants.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tosac::kernel {

/// Larger constants are data rather than parameters, and stay where they are.
static constexpr int64_t kMaxKnownElements = 1 << 16;

static unsigned bitsOf(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

const Expr *readElement(ExprGraph &graph, Value tensor, const Form &form,
                        const Expr *offset) {
  tensor = skipReshapes(tensor);
  std::optional<Constant> constant = getConstant(tensor);
  if (!constant)
    return graph.load(tensor, form, offset);
  Type type = constant->getElementType();
  if (constant->isSplat() || (!offset && form.isConstant()))
    return graph.constant(
        type, constant->getBits(constant->isSplat() ? 0 : form.offset));
  if (!type.isInteger() || type.isInteger(1) ||
      constant->size() > kMaxKnownElements)
    return graph.load(tensor, form, offset);
  SmallVector<int64_t> values = constant->getInts();
  return graph.known({values.begin(), values.end()}, form, offset);
}

SmallVector<const Expr *> BodyReader::readBody(Block &body) {
  for (auto check : body.getOps<cf::AssertOp>())
    if (const Expr *condition = read(check.getArg()); !condition->is(1))
      program.checks.push_back({condition, check.getMsg()});
  return llvm::map_to_vector(body.getTerminator()->getOperands(),
                             [&](Value value) { return read(value); });
}

const Expr *BodyReader::read(Value scalar) {
  if (const Expr *node = nodes.lookup(scalar))
    return node;
  const Expr *node = readResult(cast<OpResult>(scalar));
  return nodes[scalar] = node;
}

const Expr *BodyReader::readResult(OpResult result) {
  Operation *op = result.getOwner();
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    auto real = dyn_cast<FloatAttr>(constant.getValue());
    APInt bits = real ? real.getValue().bitcastToAPInt()
                      : cast<IntegerAttr>(constant.getValue()).getValue();
    return graph.constant(result.getType(), bits.getZExtValue());
  }
  if (auto index = dyn_cast<linalg::IndexOp>(op))
    return graph.index(indices[index.getDim()], program.extents);
  if (auto extract = dyn_cast<tensor::ExtractOp>(op))
    return readExtract(extract.getTensor(), extract.getIndices());

  auto x = llvm::map_to_vector(op->getOperands(),
                               [&](Value operand) { return read(operand); });
  if (isa<arith::SelectOp>(op))
    return graph.select(x[0], x[1], x[2]);
  if (isa<arith::AndIOp>(op) && result.getType().isInteger(1) &&
      (x[0]->is(1) || x[1]->is(1)))
    return x[0]->is(1) ? x[1] : x[0];
  const Expr *node = nullptr;
  if (x.size() == 1 && result.getType().isIntOrIndex() &&
      !result.getType().isInteger(1))
    node = readConversion(op, x[0]);
  else if (llvm::all_of(x, std::mem_fn(&Expr::isInteger)))
    node = readIntegerOp(result, x);
  return node ? node : graph.opaque(op, x);
}

/// Subscripts that are linear go into the form, so that a run of them is one
/// vector load.
const Expr *BodyReader::readExtract(Value tensor, ValueRange subscripts) {
  Form dense = Form::rowMajor(cast<ShapedType>(tensor.getType()).getShape());
  Form form = Form::zero(program.extents.size());
  const Expr *offset = nullptr;
  for (auto [subscript, stride] : llvm::zip_equal(subscripts, dense.strides)) {
    const Expr *node = read(subscript);
    if (node->kind == Kind::Index) {
      form.addScaled(node->form, stride);
    } else if (stride != 0) {
      node = graph.binary(Kind::Mul, node, graph.constant(stride), 64);
      offset = offset ? graph.binary(Kind::Add, offset, node, 64) : node;
    }
  }
  // A constant subscript may be out of range behind a check that always fails.
  if (offset && offset->kind == Kind::Constant && offset->value >= 0 &&
      offset->value <
          cast<ShapedType>(tensor.getType()).getNumElements() - form.offset)
    form.offset += std::exchange(offset, nullptr)->value;
  return readElement(graph, tensor, form, offset);
}

const Expr *BodyReader::readConversion(Operation *op, const Expr *x) {
  bool isSigned = isa<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>(op);
  if (!isSigned && !isa<arith::ExtUIOp, arith::IndexCastUIOp>(op))
    return nullptr;
  unsigned from = bitsOf(op->getOperand(0).getType()),
           to = bitsOf(op->getResult(0).getType());
  if (from == 1)
    return graph.select(x, graph.constant(isSigned ? -1 : 1),
                        graph.constant(0));
  return isSigned || to <= from ? graph.wrap(x, to) : graph.zeroExtend(x, from);
}

const Expr *BodyReader::readIntegerOp(OpResult result,
                                      ArrayRef<const Expr *> x) {
  Operation *op = result.getOwner();
  if (auto compare = dyn_cast<arith::CmpIOp>(op))
    return graph.compare(compare.getPredicate(), x[0], x[1]);
  if (auto scale = dyn_cast<tosa::ApplyScaleOp>(op))
    return graph.wrap(graph.scale(x[0], x[1], x[2],
                                  scale.getRoundingMode() ==
                                      tosa::RoundingMode::DOUBLE_ROUND),
                      bitsOf(result.getType()));

  using MaybeKind = std::optional<Kind>;
  auto always = [](Kind kind) { return [kind](auto) { return kind; }; };
  auto ifPositive = [&](Kind kind) {
    return [&, kind](auto) {
      return x[0]->range.min >= 0 && x[1]->range.min >= 0 ? MaybeKind(kind)
                                                          : std::nullopt;
    };
  };
  bool isHigh = result.getResultNumber() == 1;
  MaybeKind kind = TypeSwitch<Operation *, MaybeKind>(op)
                       .Case<arith::AddIOp>(always(Kind::Add))
                       .Case<arith::SubIOp>(always(Kind::Sub))
                       .Case<arith::MulIOp>(always(Kind::Mul))
                       .Case<arith::MulSIExtendedOp>(
                           always(isHigh ? Kind::MulHigh : Kind::Mul))
                       .Case<arith::MulUIExtendedOp>(
                           always(isHigh ? Kind::MulHighUnsigned : Kind::Mul))
                       .Case<arith::ShLIOp>(always(Kind::ShiftLeft))
                       .Case<arith::ShRSIOp>(always(Kind::ShiftRight))
                       .Case<arith::ShRUIOp>(ifPositive(Kind::ShiftRight))
                       .Case<arith::AndIOp>(always(Kind::And))
                       .Case<arith::MinSIOp>(always(Kind::Min))
                       .Case<arith::MaxSIOp>(always(Kind::Max))
                       .Case<arith::MinUIOp>(ifPositive(Kind::Min))
                       .Case<arith::MaxUIOp>(ifPositive(Kind::Max))
                       .Default(std::nullopt);
  return kind ? graph.binary(*kind, x[0], x[1], bitsOf(result.getType()))
              : nullptr;
}

} // namespace tosac::kernel
